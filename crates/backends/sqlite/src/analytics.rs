//! Clicks, counted per link and per minute.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use async_trait::async_trait;
use hopwell_core::{
    ClickBatch, ClickTotals, LinkId, LinkKey,
    ports::{Analytics, ClickSink, StoreResult},
};
use jiff::Timestamp;
use rusqlite::{Connection, Result, Row, params};

use crate::{
    columns::{Statements, link_key},
    database::Database,
};

const MINUTES_THAT_BATCHES_ARE_KNOWN: i64 = 2 * 24 * 60;

pub(crate) struct SqliteAnalytics(pub Database);

#[async_trait]
impl ClickSink for SqliteAnalytics {
    async fn accept(&self, batch: Arc<ClickBatch>) -> StoreResult<()> {
        self.0.write(move |db| add(db, &batch)).await
    }
}

#[async_trait]
impl Analytics for SqliteAnalytics {
    async fn lifetime_totals(&self, links: &[LinkId]) -> StoreResult<Vec<ClickTotals>> {
        let sql = "SELECT people, bots FROM link_totals WHERE id = ?";
        let links = links.to_vec();
        let read = self.0.lookups.read(move |db| {
            let _snapshot = db.unchecked_transaction()?;
            (links.iter())
                .map(|id| Ok(db.first(sql, [id.to_bytes()], totals)?.unwrap_or_default()))
                .collect()
        });
        read.await
    }

    async fn totals(&self, links: &[LinkId], period: Range<Timestamp>) -> StoreResult<ClickTotals> {
        let sql = "SELECT coalesce(sum(people), 0), coalesce(sum(bots), 0) FROM link_minutes
                   WHERE id = ? AND minute BETWEEN ? AND ?";
        let links = links.to_vec();
        let first = minute(period.start);
        let last = (period.end.as_microsecond() - 1).div_euclid(60_000_000);
        let read = self.0.queries.read(move |db| {
            let _snapshot = db.unchecked_transaction()?;
            let mut sum = ClickTotals::default();
            for id in links {
                sum += db.first(sql, (id.to_bytes(), first, last), totals)?.unwrap_or_default();
            }
            Ok(sum)
        });
        read.await
    }

    async fn top_links(&self, since: Timestamp, limit: usize) -> StoreResult<Vec<LinkKey>> {
        let sql = "SELECT domain, code FROM link_totals WHERE last_minute >= ?
                   ORDER BY people + bots DESC LIMIT ?";
        let values = (minute(since), limit);
        self.0.queries.read(move |db| db.all(sql, values, |row| link_key(row, 0))).await
    }

    async fn forget(&self, links: &[LinkId]) -> StoreResult<()> {
        let links = links.to_vec();
        let forget = self.0.write(move |db| {
            for id in links {
                db.run("DELETE FROM link_totals WHERE id = ?", [id.to_bytes()])?;
                db.run("DELETE FROM link_minutes WHERE id = ?", [id.to_bytes()])?;
            }
            Ok(())
        });
        forget.await
    }
}

fn add(db: &Connection, batch: &ClickBatch) -> Result<()> {
    let made = minute(batch.made_at);
    if db.run("INSERT OR IGNORE INTO batches VALUES (?, ?)", (made, batch.id.to_bytes()))? == 0 {
        return Ok(());
    }
    db.run("DELETE FROM batches WHERE minute < ?", [made - MINUTES_THAT_BATCHES_ARE_KNOWN])?;

    // In the order of the tables' keys, so that each page is visited once.
    let mut rollup = BTreeMap::new();
    for click in &batch.clicks {
        let (_, totals) = rollup
            .entry((click.link.id, minute(click.at)))
            .or_insert((&click.link.key, ClickTotals::default()));
        totals.count(click.visitor);
    }
    let mut add_to_lifetime = db.prepare_cached(
        "INSERT INTO link_totals (id, last_minute, people, bots, domain, code)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
         SET last_minute = max(last_minute, ?2), people = people + ?3, bots = bots + ?4",
    )?;
    let mut add_to_minute = db.prepare_cached(
        "INSERT INTO link_minutes (id, minute, people, bots) VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT DO UPDATE SET people = people + ?3, bots = bots + ?4",
    )?;
    for ((id, minute), (key, ClickTotals { people, bots })) in rollup {
        let (id, domain, code) = (id.to_bytes(), key.domain.as_stored(), key.code.as_str());
        add_to_lifetime.execute(params![id, minute, people, bots, domain, code])?;
        add_to_minute.execute(params![id, minute, people, bots])?;
    }
    Ok(())
}

fn minute(time: Timestamp) -> i64 {
    time.as_second().div_euclid(60)
}

fn totals(row: &Row) -> Result<ClickTotals> {
    Ok(ClickTotals { people: row.get(0)?, bots: row.get(1)? })
}
