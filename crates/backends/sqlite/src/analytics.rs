//! Clicks, counted per link and per minute.
//!
//! A batch is appended to a journal as one row, which costs far less than updating each of its
//! links. About every ten seconds the journal is folded into the totals. A read adds the two, within
//! one snapshot, so a click shows as soon as its batch is accepted.

mod fold;
mod journal;

use std::{ops::Range, sync::Arc};

use async_trait::async_trait;
use fold::Folder;
use hopwell_core::{
    ClickBatch, ClickTotals, LinkId, LinkKey,
    ports::{Analytics, ClickSink, StoreResult},
};
use jiff::Timestamp;
use rusqlite::{Connection, Result, Row};

use crate::{
    columns::{Statements, link_key},
    database::Database,
};

const MINUTES_THAT_BATCHES_ARE_KNOWN: i64 = 2 * 24 * 60;

pub(crate) struct SqliteAnalytics {
    db: Arc<Database>,
    folder: Arc<Folder>,
}

impl SqliteAnalytics {
    pub fn new(db: Database) -> Self {
        let db = Arc::new(db);
        Self { folder: Folder::new(db.clone()), db }
    }
}

#[async_trait]
impl ClickSink for SqliteAnalytics {
    async fn accept(&self, batch: Arc<ClickBatch>) -> StoreResult<()> {
        let append = self.db.write(move |db| {
            let (made, id) = (minute(batch.made_at), batch.id.to_bytes());
            if db.run("INSERT OR IGNORE INTO batches VALUES (?, ?)", (made, id))? == 0 {
                return Ok(());
            }
            db.run(
                "DELETE FROM batches WHERE minute < ?",
                [made - MINUTES_THAT_BATCHES_ARE_KNOWN],
            )?;
            journal::append_clicks(db, &batch.clicks)
        });
        append.await.inspect(|()| self.folder.fold_soon())
    }
}

#[async_trait]
impl Analytics for SqliteAnalytics {
    async fn lifetime_totals(&self, links: &[LinkId]) -> StoreResult<Vec<ClickTotals>> {
        let sql = "SELECT people, bots FROM link_totals WHERE id = ?";
        let links = links.to_vec();
        let read = self.db.lookups.read(move |db| {
            let folded = |id: LinkId| db.first(sql, [id.to_bytes()], totals);
            with_journal(db, &links, i64::MIN..i64::MAX, folded)
        });
        read.await
    }

    async fn totals(&self, links: &[LinkId], period: Range<Timestamp>) -> StoreResult<ClickTotals> {
        let sql = "SELECT coalesce(sum(people), 0), coalesce(sum(bots), 0) FROM link_minutes
                   WHERE id = ? AND minute >= ? AND minute < ?";
        let links = links.to_vec();
        let start = minute(period.start);
        let end = (period.end.as_microsecond() - 1).div_euclid(60_000_000) + 1;
        let read = self.db.queries.read(move |db| {
            let folded = |id: LinkId| db.first(sql, (id.to_bytes(), start, end), totals);
            with_journal(db, &links, start..end, folded)
        });
        Ok(read.await?.into_iter().sum())
    }

    async fn top_links(&self, since: Timestamp, limit: usize) -> StoreResult<Vec<LinkKey>> {
        // If this fails, the ranking lacks only the last seconds.
        let _ = self.folder.fold_now().await;
        let sql = "SELECT domain, code FROM link_totals WHERE last_minute >= ?
                   ORDER BY people + bots DESC LIMIT ?";
        let values = (minute(since), limit);
        self.db.queries.read(move |db| db.all(sql, values, |row| link_key(row, 0))).await
    }

    async fn forget(&self, links: &[LinkId]) -> StoreResult<()> {
        let links = links.to_vec();
        let append = self.db.write(move |db| journal::append_forgetting(db, links));
        append.await.inspect(|()| self.folder.fold_soon())
    }
}

/// Each link's `folded` totals, brought up to date with the journal's entries in `minutes`.
fn with_journal(
    db: &Connection,
    links: &[LinkId],
    minutes: Range<i64>,
    folded: impl Fn(LinkId) -> Result<Option<ClickTotals>>,
) -> Result<Vec<ClickTotals>> {
    let _snapshot = db.unchecked_transaction()?;
    let unfolded = journal::tally(db, links)?;
    let up_to_date = |&id| {
        let link = &unfolded[&id];
        let earlier = if link.forgets_earlier { None } else { folded(id)? };
        let recent = link.minutes.iter().filter(|(minute, _)| minutes.contains(minute));
        Ok(recent.map(|(_, totals)| *totals).chain(earlier).sum())
    };
    links.iter().map(up_to_date).collect()
}

fn minute(time: Timestamp) -> i64 {
    time.as_second().div_euclid(60)
}

fn totals(row: &Row) -> Result<ClickTotals> {
    Ok(ClickTotals { people: row.get(0)?, bots: row.get(1)? })
}
