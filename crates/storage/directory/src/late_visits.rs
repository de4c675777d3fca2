use std::collections::HashMap;

use async_trait::async_trait;
use hopwell_core::{
    BatchId, LinkId,
    ports::{LateVisits, StoreResult},
};

use crate::{Lane, Row, SqlDirectory, driver::sql, link_lists::among};

#[async_trait]
impl LateVisits for SqlDirectory {
    async fn add_late_visits(&self, batch: BatchId, counts: &[(LinkId, u64)]) -> StoreResult<()> {
        let upsert = "INSERT INTO late_visits VALUES ($1, $2, $3) ON CONFLICT (link) DO UPDATE
                      SET people = late_visits.people + $2, last_batch = $3
                      WHERE late_visits.last_batch <> $3";
        let steps = counts.iter().map(|(link, people)| sql(upsert, &[link, people, &batch]));
        self.0.write(Lane::Bulk, Some("late visits"), steps.collect()).await.map(drop)
    }

    async fn late_visits(&self, links: &[LinkId]) -> StoreResult<HashMap<LinkId, u64>> {
        let mut counts = HashMap::new();
        for query in among("SELECT link, people FROM late_visits WHERE link IN {links}", &[], links)
        {
            counts.extend(
                self.all(Lane::Lookup, query, |row: &mut Row| {
                    Ok((row.take::<LinkId>()?, row.take::<u64>()?))
                })
                .await?,
            );
        }
        Ok(counts)
    }

    async fn forget_late_visits(&self, links: &[LinkId]) -> StoreResult<()> {
        let steps = among("DELETE FROM late_visits WHERE link IN {links}", &[], links);
        self.0.write(Lane::Bulk, Some("late visits"), steps).await.map(drop)
    }
}
