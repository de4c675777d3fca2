use std::{ops::Range, sync::Arc};

use async_trait::async_trait;
use hopwell_core::ports::{IdCoordinator, StoreResult};

use crate::database::Database;

pub(crate) struct SqliteIds(pub Arc<Database>);

#[async_trait]
impl IdCoordinator for SqliteIds {
    async fn advance(&self, count: u64) -> StoreResult<Range<u64>> {
        let sql = "UPDATE high_water_mark SET mark = mark + ? RETURNING mark";
        let end: u64 = self.0.write(move |db| db.query_one(sql, [count], |row| row.get(0))).await?;
        Ok(end - count..end)
    }

    async fn high_water_mark(&self) -> StoreResult<u64> {
        let sql = "SELECT mark FROM high_water_mark";
        self.0.lookups.read(|db| db.query_one(sql, [], |row| row.get(0))).await
    }
}
