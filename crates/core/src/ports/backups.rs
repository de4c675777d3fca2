use async_trait::async_trait;
use jiff::Timestamp;

use super::StoreResult;

/// A place that keeps copies of a deployment's data.
#[async_trait]
pub trait BackupStore: Send + Sync {
    /// Copies everything that was acknowledged before `now`, without holding up writes. If it
    /// fails or is dropped, it leaves no partial copy.
    async fn take(&self, now: Timestamp) -> StoreResult<Backup>;

    /// This deployment's own, newest first. Whatever else is in the place is left out.
    async fn list(&self) -> StoreResult<Vec<Backup>>;

    async fn remove(&self, backup: &Backup) -> StoreResult<()>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Backup {
    pub name: String,
    /// When the copying began, to the millisecond.
    pub taken_at: Timestamp,
    pub bytes: u64,
}
