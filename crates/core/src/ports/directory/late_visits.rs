use std::collections::HashMap;

use async_trait::async_trait;

use crate::{BatchId, LinkId, ports::StoreResult};

/// How often people have opened each link after it had ended. These visits are not clicks.
#[async_trait]
pub trait LateVisits: Send + Sync {
    /// Adds to each link's count, unless the last batch that added to it had the same id.
    async fn add_late_visits(&self, batch: BatchId, counts: &[(LinkId, u64)]) -> StoreResult<()>;

    /// Leaves out the links that have no such visit.
    async fn late_visits(&self, links: &[LinkId]) -> StoreResult<HashMap<LinkId, u64>>;

    async fn forget_late_visits(&self, links: &[LinkId]) -> StoreResult<()>;
}
