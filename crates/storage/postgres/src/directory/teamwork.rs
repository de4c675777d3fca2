//! Statements on several purges lock them in the order of their ids, so that two cannot deadlock.

use std::{collections::BTreeMap, time::Duration};

use crate::pool::{Columns, Params, all, clamped, column};
use async_trait::async_trait;
use hopwell_core::{
    NodeId, PurgeId,
    ports::{Generations, Purge, StoreResult, Teamwork, Write},
};
use jiff::Timestamp;

use super::PostgresDirectory;
use crate::columns::Values;

/// The clock is read again after any wait for the row.
const HOLD_LEASE: &str = "
    INSERT INTO leases VALUES ($1, $2, (extract(epoch FROM now()) * 1000000)::bigint + $3)
    ON CONFLICT (name) DO UPDATE SET node = $2, ends_at = excluded.ends_at
    WHERE leases.node = $2 OR leases.ends_at <= extract(epoch FROM clock_timestamp()) * 1000000";

const NOTE_OLDEST_WRITE: &str = "
    WITH departed AS (
        DELETE FROM nodes WHERE id = ANY(ARRAY(
            SELECT id FROM nodes WHERE lapses_at < now() AND id <> $1 FOR UPDATE SKIP LOCKED
        ))
    )
    INSERT INTO nodes
    VALUES ($1, now() - make_interval(secs => $2), now() + make_interval(secs => $3))
    ON CONFLICT (id) DO UPDATE SET settled_at = excluded.settled_at, lapses_at = excluded.lapses_at";

#[async_trait]
impl Teamwork for PostgresDirectory {
    async fn hold_lease(&self, name: &str, node: NodeId, lifetime: Duration) -> StoreResult<Write> {
        let lifetime = clamped(lifetime.as_micros()).min(i64::MAX / 2);
        let held = self.0.writes.execute(HOLD_LEASE, &[&name, &node.to_bytes(), &lifetime]).await?;
        Ok(Write::applied_if(held == 1))
    }

    async fn note_oldest_write(
        &self,
        node: NodeId,
        age: Duration,
        lifetime: Duration,
    ) -> StoreResult<()> {
        let params: Params = &[&node.to_bytes(), &age.as_secs_f64(), &lifetime.as_secs_f64()];
        self.0.writes.execute(NOTE_OLDEST_WRITE, params).await.map(drop)
    }

    async fn oldest_write(&self) -> StoreResult<Duration> {
        let sql = "SELECT coalesce(extract(epoch FROM now() - min(settled_at)), 0)::float8
                   FROM nodes WHERE lapses_at > now()";
        let seconds = self.0.lookups.query_one(sql, &[]).await?.at(0)?;
        Ok(Duration::try_from_secs_f64(seconds).unwrap_or_default())
    }

    async fn generations(&self) -> StoreResult<Generations> {
        let row = self.0.polls.query_one("SELECT sites, lists FROM editions", &[]).await?;
        Ok(Generations { sites: row.number(0)?, lists: row.number(1)? })
    }

    async fn put_purges(&self, purges: Vec<Purge>) -> StoreResult<()> {
        let sql = "INSERT INTO purges
                   SELECT * FROM unnest($1::bytea[], $2::text[], $3::text[], $4::text[], $5::bigint[])
                   ON CONFLICT (id) DO UPDATE SET due_at = excluded.due_at";
        let by_id: BTreeMap<_, _> = purges.iter().map(|purge| (purge.id, purge)).collect();
        let purges = Vec::from_iter(by_id.into_values());
        let params: Params = &[
            &column(&purges, |purge| purge.id.to_bytes()),
            &column(&purges, |purge| &purge.edge),
            &column(&purges, |purge| purge.key.domain.as_stored()),
            &column(&purges, |purge| purge.key.code.as_str()),
            &column(&purges, |purge| purge.due_at.as_microsecond()),
        ];
        self.0.writes.execute(sql, params).await.map(drop)
    }

    async fn due_purges(
        &self,
        edge: &str,
        now: Timestamp,
        limit: usize,
    ) -> StoreResult<Vec<Purge>> {
        let sql = "SELECT id, edge, domain, code, due_at FROM purges
                   WHERE edge = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3";
        let due =
            self.0.writes.query(sql, &[&edge, &now.as_microsecond(), &clamped(limit)]).await?;
        all(due, |row| {
            Ok(Purge {
                id: PurgeId::from_bytes(row.bytes(0)?),
                edge: row.at(1)?,
                key: row.link_key(2)?,
                due_at: row.time(4)?,
            })
        })
    }

    async fn remove_purges(&self, mut purges: Vec<Purge>) -> StoreResult<()> {
        let sql = "DELETE FROM purges WHERE id = ANY(ARRAY(
                       SELECT id FROM unnest($1::bytea[], $2::bigint[]) AS done(i, d), LATERAL (
                           SELECT id FROM purges WHERE id = i AND due_at = d FOR UPDATE
                       ) AS unchanged))";
        purges.sort_by_key(|purge| purge.id);
        let ids = column(&purges, |purge| purge.id.to_bytes());
        let times = column(&purges, |purge| purge.due_at.as_microsecond());
        self.0.writes.execute(sql, &[&ids, &times]).await.map(drop)
    }

    async fn drop_purges(&self, cutoff: Timestamp) -> StoreResult<u64> {
        let sql = "DELETE FROM purges WHERE id = ANY(ARRAY(
                       SELECT id FROM purges WHERE due_at <= $1 ORDER BY id FOR UPDATE))";
        self.0.bulk.execute(sql, &[&cutoff.as_microsecond()]).await
    }

    async fn purges_waiting(&self) -> StoreResult<u64> {
        self.0.bulk.query_one("SELECT count(*) FROM purges", &[]).await?.number(0)
    }
}
