use async_trait::async_trait;

use crate::{
    ApiKey, KeyHash, KeyId, User, UserId,
    ports::{StoreResult, Write},
};

#[async_trait]
pub trait Keys: Send + Sync {
    /// Adds a key, or replaces the key with its id. Conflicts if its user is missing or retired, if
    /// another key has its hash, or if an issuer other than its user is no longer an administrator.
    async fn put_key(&self, key: &ApiKey) -> StoreResult<Write>;

    async fn key(&self, id: KeyId) -> StoreResult<Option<ApiKey>>;

    async fn key_with_hash(&self, hash: KeyHash) -> StoreResult<Option<(ApiKey, User)>>;

    /// Returns one user's keys, or with `None` everybody's, oldest first.
    async fn keys(&self, user: Option<UserId>) -> StoreResult<Vec<ApiKey>>;

    /// Revokes a key.
    async fn remove_key(&self, id: KeyId) -> StoreResult<()>;

    /// Says whether an administrator's key with this hash was revoked.
    async fn was_revoked(&self, hash: KeyHash) -> StoreResult<bool>;
}
