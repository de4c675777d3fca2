//! Counts each batch once, with any number of writers, in a database that has no transactions.
//!
//! A writer first puts its batches in the inbox, where a repeat does no harm. They go on to the other
//! tables in numbered *steps*:
//!
//! 1. Seeing step n closed, a writer plans n + 1 as the batches that have not been counted,
//!    whoever put them there. The plan's token is its number, so only the first plan is kept.
//! 2. It is folded into each table with that token too, so any writer may do or repeat this.
//! 3. Its batches are noted as counted, and it is closed.
//!
//! A step that was left open is finished before another is planned, so a token need only outlast
//! the statements that are running.

mod fold;

use std::time::Duration;

use clickhouse::Row;
use foldhash::HashSet;
use serde::Serialize;
use tokio::time::{Instant, sleep};

use crate::{
    db::{Db, Error, IDS_AT_ONCE, Result},
    inbox::{self, BatchKey, InboxRow},
};

/// Bounds a step, which is one block in the server's memory with about twenty rows for each click.
const MAX_CLICKS: u32 = 200_000;
/// Another writer's step is taken over after this long.
const TAKE_OVER_AFTER_MS: i64 = 5_000;
const LOOK_EVERY: Duration = Duration::from_millis(40);
const TIDY_EVERY: Duration = Duration::from_secs(300);

pub(crate) struct Writer {
    pub db: Db,
    pub id: u64,
    tidied: Option<Instant>,
}

#[derive(Row, Serialize)]
struct Step {
    version: u64,
    planner: u64,
    batches: Vec<BatchKey>,
}

impl Writer {
    pub fn new(db: Db) -> Self {
        Self { db, id: fastrand::u64(1..), tidied: None }
    }

    /// Returns once all the batches have been counted, by this call or an earlier one.
    pub async fn count(&mut self, inbox_rows: Vec<InboxRow<'_>>) -> Result<()> {
        let pending = inbox::put(&self.db, inbox_rows).await?;
        self.count_all(pending.into_iter().collect()).await?;
        self.tidy().await;
        Ok(())
    }

    /// Counts the batches that failed writers have left, which a later step would otherwise add at
    /// any time.
    pub async fn drain(&self) -> Result<()> {
        self.until_closed().await?;
        let waiting = inbox::waiting(&self.db, self.id).await?;
        self.count_all(waiting.into_iter().map(|(made, id, _)| (made, id)).collect()).await
    }

    async fn count_all(&self, mut pending: HashSet<BatchKey>) -> Result<()> {
        while !pending.is_empty() {
            let closed = self.until_closed().await?;
            let waiting = inbox::waiting(&self.db, self.id).await?;
            if !waiting.iter().any(|&(made, id, _)| pending.contains(&(made, id))) {
                // The batches may also have dropped out of view, if the server's clock jumped.
                return match self.uncounted(pending).await?.is_empty() {
                    true => Ok(()),
                    false => Err(Error::Failed("a batch has gone from ClickHouse's inbox".into())),
                };
            }
            let plan = Step { version: closed + 1, planner: self.id, batches: oldest(waiting) };
            self.write(&plan).await?;
            let (version, planner, _) = self.latest().await?;
            if version < plan.version {
                let cause = "ClickHouse has dropped a step; do all its requests reach one server?";
                return Err(Error::Failed(cause.into()));
            }
            if (version, planner) == (plan.version, self.id) {
                self.finish(version).await?;
                // The table is asked, and not `plan`, because an earlier plan of ours that seemed
                // lost may have won.
                pending = self.uncounted(pending).await?;
            }
        }
        Ok(())
    }

    /// Waits for any open step to close, finishing it if need be, and returns the latest version.
    async fn until_closed(&self) -> Result<u64> {
        loop {
            match self.latest().await? {
                (version, ..) if version % 2 == 0 => return Ok(version),
                (version, planner, age)
                    if planner == self.id || !(0..TAKE_OVER_AFTER_MS).contains(&age) =>
                {
                    self.finish(version).await?;
                }
                _ => sleep(LOOK_EVERY).await,
            }
        }
    }

    /// Returns the latest step's version, planner and age in milliseconds.
    async fn latest(&self) -> Result<(u64, u64, i64)> {
        let sql = "SELECT version, planner, dateDiff('millisecond', since, now64(3)) FROM steps
                   ORDER BY version DESC LIMIT 1";
        Ok(self.db.query(sql).fetch_optional().await?.unwrap_or_default())
    }

    async fn finish(&self, open: u64) -> Result<()> {
        fold::step(&self.db, open).await?;
        self.write(&Step { version: open + 1, planner: self.id, batches: Vec::new() }).await
    }

    async fn write(&self, step: &Step) -> Result<()> {
        self.db.once(&step.version.to_string()).insert("steps", std::slice::from_ref(step)).await
    }

    async fn uncounted(&self, mut batches: HashSet<BatchKey>) -> Result<HashSet<BatchKey>> {
        let sql = "SELECT made, id FROM batches
                   WHERE (made, id) IN {batches:Array(Tuple(UInt32, UInt128))}";
        for some in Vec::from_iter(batches.clone()).chunks(IDS_AT_ONCE) {
            for counted in self.db.query(sql).param("batches", some).fetch_all::<BatchKey>().await?
            {
                batches.remove(&counted);
            }
        }
        Ok(batches)
    }

    async fn tidy(&mut self) {
        if self.tidied.is_none_or(|then| then.elapsed() > TIDY_EVERY) {
            self.tidied = Some(Instant::now());
            if let Err(error) = inbox::drop_old(&self.db).await {
                tracing::warn!(%error, "counted clicks stay in ClickHouse's inbox for now");
            }
        }
    }
}

/// Takes the oldest batches that fit in a step, and at least one.
fn oldest(waiting: Vec<(u32, u128, u32)>) -> Vec<BatchKey> {
    let mut clicks = 0;
    let fits = |&(.., size): &(u32, u128, u32)| {
        let had_room = clicks < MAX_CLICKS;
        clicks += size;
        had_room
    };
    waiting.into_iter().take_while(fits).map(|(made, id, _)| (made, id)).collect()
}
