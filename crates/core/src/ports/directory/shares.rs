use async_trait::async_trait;

use crate::{
    LinkId, OwnerId, Share, ShareId, Token,
    ports::{StoreResult, Write},
};

/// Shared reports. They are removed with their workspace.
#[async_trait]
pub trait Shares: Send + Sync {
    /// Conflicts if the workspace has `max` already.
    async fn add_share(&self, share: &Share, max: usize) -> StoreResult<Write>;

    async fn share(&self, id: ShareId) -> StoreResult<Option<Share>>;

    async fn share_by_token(&self, token: &Token) -> StoreResult<Option<Share>>;

    /// Returns a workspace's shared reports, newest first.
    async fn shares(&self, owner: OwnerId) -> StoreResult<Vec<Share>>;

    /// Conflicts if there is no such report.
    async fn remove_share(&self, id: ShareId) -> StoreResult<Write>;

    async fn remove_shares_of_links(&self, links: &[LinkId]) -> StoreResult<()>;

    /// Makes a tag's shared reports follow it to a new name, or with `None` removes them. Conflicts if it
    /// has none.
    async fn rename_shared_tag(
        &self,
        owner: OwnerId,
        old: &str,
        new: Option<&str>,
    ) -> StoreResult<Write>;
}
