use async_trait::async_trait;
use jiff::Timestamp;

use super::StoreResult;

/// A place that keeps copies of a deployment's data.
#[async_trait]
pub trait BackupStore: Send + Sync {
    /// Copies everything that was acknowledged before `now`, without blocking writes. If the call
    /// fails or is dropped, it leaves no partial copy. It fails rather than fill a disk.
    async fn take(&self, kind: BackupKind, now: Timestamp) -> StoreResult<Backup>;

    /// How many bytes of backups would have to be removed to make room for another.
    async fn bytes_short(&self) -> StoreResult<u64> {
        Ok(0)
    }

    /// Lists this deployment's backups, newest first. Other files in the same place are left out.
    async fn list(&self) -> StoreResult<Vec<Backup>>;

    async fn remove(&self, backup: &Backup) -> StoreResult<()>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Backup {
    pub name: String,
    pub kind: BackupKind,
    /// When the copying began, to the millisecond.
    pub taken_at: Timestamp,
    pub bytes: u64,
}

/// Each kind has its own retention, so that backups of one kind never displace those of the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BackupKind {
    Scheduled,
    Manual,
}
