use std::ops::Range;

use async_trait::async_trait;
use hopwell_core::ports::{IdCoordinator, StoreResult};

use crate::{Lane, Row, SqlDirectory, driver::sql, missing_row};

#[async_trait]
impl IdCoordinator for SqlDirectory {
    async fn advance(&self, count: u64) -> StoreResult<Range<u64>> {
        let advance = sql("UPDATE high_water_mark SET mark = mark + $1 RETURNING mark", &[&count]);
        let mut marks = self.write_and_read(None, [advance], Row::take::<u64>).await?;
        let end = marks.pop().ok_or_else(missing_row)?;
        Ok(end - count..end)
    }

    async fn high_water_mark(&self) -> StoreResult<u64> {
        self.one(Lane::Lookup, sql("SELECT mark FROM high_water_mark", &[]), Row::take).await
    }
}
