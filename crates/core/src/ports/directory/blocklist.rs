use async_trait::async_trait;

use crate::{
    BlocklistEntry, EntryId,
    ports::{StoreResult, Write},
};

#[async_trait]
pub trait Blocklist: Send + Sync {
    /// Adds an entry unless its pattern is listed, and returns the pattern's entry either way.
    async fn add_entry(&self, entry: &BlocklistEntry) -> StoreResult<BlocklistEntry>;

    /// Returns the entries whose ids are below the cursor, newest first.
    async fn entries(
        &self,
        below: Option<EntryId>,
        limit: usize,
    ) -> StoreResult<Vec<BlocklistEntry>>;

    /// Conflicts if there is no such entry.
    async fn remove_entry(&self, id: EntryId) -> StoreResult<Write>;
}
