//! Finishes the writes whose intents are still there.
//!
//! It need not know whether a write was applied. It reads what each key holds now, and makes the
//! lists and the feed agree with that.

use std::{
    collections::HashSet,
    ops::Range,
    time::{Duration, Instant},
};

use hopwell_core::{
    LinkKey, Origin,
    ports::{StoreError, StoreResult},
};
use parking_lot::Mutex;
use scylla::statement::SerialConsistency::Serial;

use super::{Intent, SHARDS, Subject};
use crate::{
    clock::SECOND,
    db::{Db, damaged},
    links::{Row, Written, follow_up, key_from},
    pace::{DEADLINE, together},
    schema::{fact, raise_fact},
    store::Store,
};

/// The age in seconds at which an intent is first looked at. Its writer may still be at work.
const FIRST_LOOK: i64 = 5;
/// The age at which its writer has surely given up, if no two servers' clocks are a minute apart.
const LAST_LOOK: i64 = DEADLINE.as_secs() as i64 + 10 + 60;
const SECONDS_PER_STEP: i64 = 120;
const INTENTS_PER_READ: usize = 64;
const MAX_LOOK: Duration = Duration::from_secs(2);
/// The fact below whose second no intent is left.
const HEALED_UNTIL: &str = "healed_until";

#[derive(Default)]
pub(crate) struct Healer {
    /// The last look makes up for what the first one misses, so this is not stored.
    next_for_first_look: Mutex<Intent>,
    /// Kept over a step that fails.
    changed: Mutex<HashSet<LinkKey>>,
}

pub(crate) async fn begin_at(db: &Db, now: i64) -> StoreResult<()> {
    raise_fact(db, HEALED_UNTIL, now / SECOND - LAST_LOOK).await
}

impl Healer {
    /// Gives the keys of the edits and burials that it has finished, if need be a step later.
    pub async fn step(&self, store: &Store) -> StoreResult<Vec<LinkKey>> {
        let now = store.now().await? / SECOND;
        self.look_first(store, now).await?;
        self.look_last(store, now).await?;
        Ok(std::mem::take(&mut *self.changed.lock()).into_iter().collect())
    }

    async fn look_first(&self, store: &Store, now: i64) -> StoreResult<()> {
        let next = *self.next_for_first_look.lock();
        let until = now - FIRST_LOOK;
        let (left, _) = left_in(&store.db, next.second.max(now - LAST_LOOK)..until).await?;
        let began = Instant::now();
        for (intent, subjects) in left.into_iter().filter(|(intent, _)| *intent >= next) {
            *self.next_for_first_look.lock() = intent;
            if began.elapsed() > MAX_LOOK {
                return Ok(());
            }
            self.finish(store, &subjects).await?;
        }
        *self.next_for_first_look.lock() = Intent { second: until, shard: 0, id: i64::MIN };
        Ok(())
    }

    async fn look_last(&self, store: &Store, now: i64) -> StoreResult<()> {
        let db = &*store.db;
        let from = fact(db, HEALED_UNTIL).await?.ok_or_else(|| damaged("the mark of healing"))?;
        let until = (now - LAST_LOOK).min(from + SECONDS_PER_STEP);
        let (left, mut read_until) = left_in(db, from..until).await?;
        let began = Instant::now();
        for (intent, subjects) in left {
            if began.elapsed() > MAX_LOOK {
                read_until = read_until.min(intent.second);
                break;
            }
            self.finish(store, &subjects).await?;
            intent.delete(db).await?;
        }
        if read_until > from { raise_fact(db, HEALED_UNTIL, read_until).await } else { Ok(()) }
    }

    async fn finish(&self, store: &Store, stored: &[u8]) -> StoreResult<()> {
        let subjects: Vec<Subject> = postcard::from_bytes(stored).unwrap_or_else(|_| {
            tracing::error!("an intent cannot be read, and a link may be missing from lists");
            vec![]
        });
        let reads = subjects.into_iter().map(|subject| outcome(&store.db, subject));
        let written: Vec<_> = together(reads.collect()).await?.into_iter().flatten().collect();
        follow_up(store, &written).await?;
        let news = written.iter().map(|one| &one.row).filter(|row| is_news(row));
        store.teller.tell(news.map(Row::notice).collect()).await?;
        let edited =
            written.iter().filter(|one| one.row.link().is_none_or(|link| link.version > 1));
        self.changed.lock().extend(edited.map(|one| one.row.key().clone()));
        Ok(())
    }
}

/// Some of the intents of these seconds, oldest first, and the second below which that is all.
async fn left_in(db: &Db, seconds: Range<i64>) -> StoreResult<(Vec<(Intent, Vec<u8>)>, i64)> {
    let cql = "SELECT id, subjects FROM $.intents WHERE second = ? AND shard = ? LIMIT ?";
    let (mut left, mut read_until) = (Vec::new(), seconds.end);
    let partitions: Vec<_> = seconds.flat_map(|at| (0..SHARDS).map(move |n| (at, n))).collect();
    let reads = partitions.iter().map(|&(at, n)| db.read(cql, (at, n, INTENTS_PER_READ as i32)));
    let pages: Vec<Vec<(i64, Vec<u8>)>> = together(reads.collect()).await?;
    for ((second, shard), page) in partitions.into_iter().zip(pages) {
        if page.len() == INTENTS_PER_READ {
            read_until = read_until.min(second);
        }
        left.extend(page.into_iter().map(|(id, stored)| (Intent { second, shard, id }, stored)));
    }
    Ok((left, read_until))
}

async fn outcome(db: &Db, subject: Subject) -> StoreResult<Option<Written>> {
    match Row::read_serially(db, Serial, &key_from(&subject.domain, &subject.code)).await {
        // It would hold up every intent after it.
        Err(error @ StoreError::Damaged(_)) => {
            tracing::error!(%error, "a write cannot be finished");
            Ok(None)
        }
        row => Ok(row?.map(|row| Written { row, former: subject.former })),
    }
}

fn is_news(row: &Row) -> bool {
    row.origin != Origin::Generated
        || row.link().is_none_or(|link| link.version > 1 || link.clicks_taken > 0)
}
