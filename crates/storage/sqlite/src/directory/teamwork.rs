use std::time::Duration;

use async_trait::async_trait;
use hopwell_core::{
    NodeId, PurgeId,
    ports::{Generations, Purge, StoreResult, Teamwork, Write},
    time,
};
use jiff::Timestamp;
use rusqlite::params;

use super::SqliteDirectory;
use crate::columns::{Statements, link_key, timestamp};

#[async_trait]
impl Teamwork for SqliteDirectory {
    async fn hold_lease(&self, name: &str, node: NodeId, lifetime: Duration) -> StoreResult<Write> {
        let sql = "INSERT INTO leases VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE
                   SET node = ?2, ends_at = ?3 WHERE node = ?2 OR ends_at <= ?4";
        let name = name.to_owned();
        let held = self.0.write(move |db| {
            let now = Timestamp::now();
            let ends_at = time::after(now, lifetime).as_microsecond();
            db.run(sql, params![name, node.to_bytes(), ends_at, now.as_microsecond()])
        });
        Ok(Write::applied_if(held.await? == 1))
    }

    async fn generations(&self) -> StoreResult<Generations> {
        let generations =
            |row: &rusqlite::Row| Ok(Generations { sites: row.get(0)?, lists: row.get(1)? });
        let sql = "SELECT sites, lists FROM editions";
        self.0.lookups.read(move |db| db.query_one(sql, [], generations)).await
    }

    async fn put_purges(&self, purges: Vec<Purge>) -> StoreResult<()> {
        let put = self.0.write(move |db| {
            purges.iter().try_for_each(|Purge { id, edge, key, due_at }| {
                let (domain, code) = (key.domain.as_stored(), key.code.as_str());
                let row = (id.to_bytes(), edge, domain, code, due_at.as_microsecond());
                db.run("REPLACE INTO purges VALUES (?, ?, ?, ?, ?)", row).map(drop)
            })
        });
        put.await
    }

    async fn due_purges(
        &self,
        edge: &str,
        now: Timestamp,
        limit: usize,
    ) -> StoreResult<Vec<Purge>> {
        let sql = "SELECT id, edge, domain, code, due_at FROM purges
                   WHERE edge = ? AND due_at <= ? ORDER BY due_at LIMIT ?";
        let edge = edge.to_owned();
        let due = self.0.lookups.read(move |db| {
            db.all(sql, params![edge, now.as_microsecond(), limit], |row| {
                Ok(Purge {
                    id: PurgeId::from_bytes(row.get(0)?),
                    edge: row.get(1)?,
                    key: link_key(row, 2)?,
                    due_at: timestamp(row.get(4)?)?,
                })
            })
        });
        due.await
    }

    async fn remove_purges(&self, purges: Vec<Purge>) -> StoreResult<()> {
        let remove = self.0.write(move |db| {
            purges.iter().try_for_each(|purge| {
                let row = (purge.id.to_bytes(), purge.due_at.as_microsecond());
                db.run("DELETE FROM purges WHERE id = ? AND due_at = ?", row).map(drop)
            })
        });
        remove.await
    }

    async fn drop_purges(&self, cutoff: Timestamp) -> StoreResult<u64> {
        let sql = "DELETE FROM purges WHERE due_at <= ?";
        Ok(self.0.write(move |db| db.run(sql, [cutoff.as_microsecond()])).await? as u64)
    }

    async fn purges_waiting(&self) -> StoreResult<u64> {
        let sql = "SELECT count(*) FROM purges";
        self.0.queries.read(move |db| db.query_one(sql, [], |row| row.get(0))).await
    }
}
