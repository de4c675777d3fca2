use async_trait::async_trait;

use crate::ports::StoreResult;

/// The state that background work saves under a name, in a format of its own.
#[async_trait]
pub trait Checkpoints: Send + Sync {
    async fn checkpoint(&self, name: &str) -> StoreResult<Option<Vec<u8>>>;

    async fn save_checkpoint(&self, name: &str, bytes: Vec<u8>) -> StoreResult<()>;

    /// Removes the checkpoints whose names start with `prefix`, except those in `kept`.
    async fn prune_checkpoints(&self, prefix: &str, kept: &[String]) -> StoreResult<()>;
}
