use async_trait::async_trait;

use crate::{
    OwnerId,
    ports::{StoreResult, Write},
};

/// The small things that a workspace saves by name, such as UTM templates and the colours of tags.
/// They are removed with their workspace. Each value is JSON, in the stored format of its kind.
#[async_trait]
pub trait Presets: Send + Sync {
    /// Returns the names and values of one kind, in the order of the names.
    async fn presets(&self, owner: OwnerId, kind: &str) -> StoreResult<Vec<(String, String)>>;

    async fn preset(&self, owner: OwnerId, kind: &str, name: &str) -> StoreResult<Option<String>>;

    /// Adds or replaces a value. Conflicts if the workspace has `max` others of this kind.
    async fn put_preset(
        &self,
        owner: OwnerId,
        kind: &str,
        name: &str,
        value: &str,
        max: usize,
    ) -> StoreResult<Write>;

    /// Conflicts if there is no such value.
    async fn remove_preset(&self, owner: OwnerId, kind: &str, name: &str) -> StoreResult<Write>;
}
