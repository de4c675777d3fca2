use std::collections::HashMap;

use async_trait::async_trait;
use hopwell_core::{
    IconId, LinkId, LinkKey, Position,
    health::{Record, State},
    ports::{HealthRecords, Job, StoreResult},
};

use crate::{Lane, Row, SqlDirectory, driver::sql, jobs, link_lists::among};

#[async_trait]
impl HealthRecords for SqlDirectory {
    async fn health_of(&self, links: &[LinkId]) -> StoreResult<HashMap<LinkId, Record>> {
        let query = "SELECT link, domain, code, created_at, fingerprint, state, checked_at, detail,
                            failures, failing_since, clicks_before, diverted, icon
                     FROM link_health WHERE link IN {links}";
        let mut records = HashMap::new();
        for query in among(query, &[], links) {
            // A damaged record counts as none, and the next check replaces it.
            let found = self.all(Lane::Lookup, query, |row| Ok(record(row).ok())).await?;
            records.extend(found.into_iter().flatten().map(|record| (record.link, record)));
        }
        Ok(records)
    }

    async fn put_health(&self, record: &Record, jobs: &[Job]) -> StoreResult<()> {
        let upsert = sql(
            "INSERT INTO link_health VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
             ON CONFLICT (link) DO UPDATE
             SET fingerprint = $5, state = $6, checked_at = $7, detail = $8, failures = $9,
                 failing_since = $10, clicks_before = $11, diverted = $12, icon = $13",
            &[
                &record.link,
                &record.key.domain,
                &record.key.code,
                &record.created_at,
                &record.fingerprint,
                &record.state,
                &record.checked_at,
                &record.detail,
                &record.failures,
                &record.failing_since,
                &record.clicks_before,
                &Some(&record.diverted).filter(|hashes| !hashes.is_empty()),
                &record.icon,
            ],
        );
        self.write(None, [vec![upsert], jobs::put(jobs)].concat()).await
    }

    async fn links_in_state(
        &self,
        state: State,
        after: Position,
        limit: usize,
    ) -> StoreResult<Vec<(Position, LinkKey)>> {
        let query = "SELECT created_at, link, domain, code FROM link_health
                     WHERE state = $1 AND (created_at, link) < ($2, $3)
                     ORDER BY created_at DESC, link DESC LIMIT $4";
        let read = |row: &mut Row| {
            Ok((Position { created_at: row.take()?, id: row.take()? }, row.take_link_key()?))
        };
        self.all(Lane::Bulk, sql(query, &[&state, &after.created_at, &after.id, &limit]), read)
            .await
    }

    async fn diversions(&self, limit: usize) -> StoreResult<HashMap<LinkId, Vec<u32>>> {
        let query = "SELECT link, diverted FROM link_health WHERE diverted IS NOT NULL LIMIT $1";
        let read = |row: &mut Row| Ok((row.take()?, row.take()?));
        Ok(HashMap::from_iter(self.all(Lane::Bulk, sql(query, &[&limit]), read).await?))
    }

    async fn forget_health(&self, links: &[LinkId]) -> StoreResult<()> {
        let steps = among("DELETE FROM link_health WHERE link IN {links}", &[], links);
        self.0.write(Lane::Bulk, None, steps).await.map(drop)
    }

    async fn add_icon(&self, id: IconId, png: Vec<u8>) -> StoreResult<()> {
        let add = "INSERT INTO icons VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.write(None, [sql(add, &[&id, &png])]).await
    }

    async fn icon(&self, id: IconId) -> StoreResult<Option<Vec<u8>>> {
        self.first(Lane::Lookup, sql("SELECT png FROM icons WHERE id = $1", &[&id]), Row::take)
            .await
    }

    async fn remove_unused_icons(&self) -> StoreResult<()> {
        let remove =
            "DELETE FROM icons WHERE NOT EXISTS (SELECT 1 FROM link_health WHERE icon = id)";
        self.write_bulk(sql(remove, &[])).await.map(drop)
    }
}

fn record(row: &mut Row) -> StoreResult<Record> {
    Ok(Record {
        link: row.take()?,
        key: row.take_link_key()?,
        created_at: row.take()?,
        fingerprint: row.take()?,
        state: row.take()?,
        checked_at: row.take()?,
        detail: row.take()?,
        failures: row.take()?,
        failing_since: row.take()?,
        clicks_before: row.take()?,
        diverted: row.take::<Option<_>>()?.unwrap_or_default(),
        icon: row.take()?,
    })
}
