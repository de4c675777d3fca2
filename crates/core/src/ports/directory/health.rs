use std::collections::HashMap;

use async_trait::async_trait;

use crate::{
    IconId, LinkId, LinkKey, Position,
    health::{Record, State},
    ports::{Job, StoreResult},
};

/// What the watchdog has found out about destinations.
#[async_trait]
pub trait HealthRecords: Send + Sync {
    /// Leaves out the links that were never checked.
    async fn health_of(&self, links: &[LinkId]) -> StoreResult<HashMap<LinkId, Record>>;

    /// Adds or replaces a record, and queues the jobs in the same transaction.
    async fn put_health(&self, record: &Record, jobs: &[Job]) -> StoreResult<()>;

    /// Returns the links of all workspaces whose record has this state, newest first.
    async fn links_in_state(
        &self,
        state: State,
        after: Position,
        limit: usize,
    ) -> StoreResult<Vec<(Position, LinkKey)>>;

    /// Returns [`Record::diverted`] for the links that have any.
    async fn diversions(&self, limit: usize) -> StoreResult<HashMap<LinkId, Vec<u32>>>;

    async fn forget_health(&self, links: &[LinkId]) -> StoreResult<()>;

    /// Does nothing if the id exists.
    async fn add_icon(&self, id: IconId, png: Vec<u8>) -> StoreResult<()>;

    async fn icon(&self, id: IconId) -> StoreResult<Option<Vec<u8>>>;

    async fn remove_unused_icons(&self) -> StoreResult<()>;
}
