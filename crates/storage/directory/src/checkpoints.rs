use async_trait::async_trait;
use hopwell_core::ports::{Checkpoints, StoreResult};

use crate::{Lane, Row, SqlDirectory, Value, driver::sql};

#[async_trait]
impl Checkpoints for SqlDirectory {
    async fn checkpoint(&self, name: &str) -> StoreResult<Option<Vec<u8>>> {
        let query = sql("SELECT bytes FROM checkpoints WHERE name = $1", &[&name]);
        self.first(Lane::Bulk, query, Row::take).await
    }

    async fn save_checkpoint(&self, name: &str, bytes: Vec<u8>) -> StoreResult<()> {
        let upsert = "INSERT INTO checkpoints VALUES ($1, $2)
                      ON CONFLICT (name) DO UPDATE SET bytes = excluded.bytes";
        let mut upsert = sql(upsert, &[&name]);
        // A threat feed's checkpoint has many megabytes, so it is moved and not copied.
        upsert.params.push(Value::Bytes(bytes));
        self.write_bulk(upsert).await.map(drop)
    }

    async fn prune_checkpoints(&self, prefix: &str, kept: &[String]) -> StoreResult<()> {
        // Reading first lets a server start while writes are failing.
        let query = sql("SELECT name FROM checkpoints", &[]);
        for name in self.all(Lane::Bulk, query, Row::take::<String>).await? {
            if name.starts_with(prefix) && !kept.contains(&name) {
                self.write_bulk(sql("DELETE FROM checkpoints WHERE name = $1", &[&name])).await?;
            }
        }
        Ok(())
    }
}
