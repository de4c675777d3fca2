use async_trait::async_trait;
use hopwell_core::ports::{Jobs, Purge, StoreResult};
use jiff::Timestamp;

use crate::{Lane, Row, SqlDirectory, driver::sql};

#[async_trait]
impl Jobs for SqlDirectory {
    async fn put_purges(&self, mut purges: Vec<Purge>) -> StoreResult<()> {
        let upsert = "INSERT INTO purges VALUES ($1, $2, $3, $4, $5)
                      ON CONFLICT (id) DO UPDATE SET due_at = excluded.due_at";
        purges.sort_by_key(|purge| purge.id);
        let put =
            |it: &Purge| sql(upsert, &[&it.id, &it.edge, &it.key.domain, &it.key.code, &it.due_at]);
        self.write(None, Vec::from_iter(purges.iter().map(put))).await
    }

    async fn due_purges(
        &self,
        edge: &str,
        now: Timestamp,
        limit: usize,
    ) -> StoreResult<Vec<Purge>> {
        let query = "SELECT id, edge, domain, code, due_at FROM purges
                     WHERE edge = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3";
        let purge = |row: &mut Row| {
            Ok(Purge {
                id: row.take()?,
                edge: row.take()?,
                key: row.take_link_key()?,
                due_at: row.take()?,
            })
        };
        self.all(Lane::Write, sql(query, &[&edge, &now, &limit]), purge).await
    }

    async fn remove_purges(&self, mut purges: Vec<Purge>) -> StoreResult<()> {
        purges.sort_by_key(|purge| purge.id);
        let remove = |it: &Purge| {
            sql("DELETE FROM purges WHERE id = $1 AND due_at = $2", &[&it.id, &it.due_at])
        };
        self.write(None, Vec::from_iter(purges.iter().map(remove))).await
    }

    async fn drop_purges(&self, cutoff: Timestamp) -> StoreResult<u64> {
        self.write_bulk(sql("DELETE FROM purges WHERE due_at <= $1", &[&cutoff])).await
    }

    async fn purges_waiting(&self) -> StoreResult<u64> {
        self.one(Lane::Bulk, sql("SELECT count(*) FROM purges", &[]), Row::take).await
    }
}
