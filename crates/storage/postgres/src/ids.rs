use std::{ops::Range, sync::Arc};

use crate::pool::Columns;
use async_trait::async_trait;
use hopwell_core::ports::{IdCoordinator, StoreResult};

use crate::{columns::bigint, database::Database};

pub(crate) struct PostgresIds(pub Arc<Database>);

#[async_trait]
impl IdCoordinator for PostgresIds {
    async fn advance(&self, count: u64) -> StoreResult<Range<u64>> {
        let sql = "UPDATE high_water_mark SET mark = mark + $1 RETURNING mark";
        let end: u64 = self.0.writes.query_one(sql, &[&bigint(count)?]).await?.number(0)?;
        Ok(end - count..end)
    }

    async fn high_water_mark(&self) -> StoreResult<u64> {
        self.0.lookups.query_one("SELECT mark FROM high_water_mark", &[]).await?.number(0)
    }
}
