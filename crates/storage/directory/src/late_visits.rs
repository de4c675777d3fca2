use std::collections::HashMap;

use async_trait::async_trait;
use hopwell_core::{
    BatchId, LinkId,
    ports::{LateVisits, StoreResult},
};

use crate::{Lane, Row, SqlDirectory, Statement, driver::sql, value::ToValue};

/// Every list of ids has this length, so that engines prepare only one statement.
const IDS_AT_ONCE: usize = 50;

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
        for some in links.chunks(IDS_AT_ONCE) {
            let query = among("SELECT link, people", some);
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
        let steps = links.chunks(IDS_AT_ONCE).map(|some| among("DELETE", some));
        self.0.write(Lane::Bulk, Some("late visits"), steps.collect()).await.map(drop)
    }
}

fn among(verb: &str, links: &[LinkId]) -> Statement {
    let places = Vec::from_iter((1..=IDS_AT_ONCE).map(|number| format!("${number}"))).join(", ");
    let ids = links.iter().cycle().take(IDS_AT_ONCE).map(|id| id as &dyn ToValue);
    sql(format!("{verb} FROM late_visits WHERE link IN ({places})"), &Vec::from_iter(ids))
}
