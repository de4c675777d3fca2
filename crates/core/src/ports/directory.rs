use async_trait::async_trait;

use super::{StoreResult, Write};
use crate::{ApiKey, KeyHash, KeyId, User, UserId};

/// The small, relational part of a deployment. No redirect waits for it.
#[async_trait]
pub trait Directory: Send + Sync {
    /// The secret of this name, which becomes `candidate` if there is none yet.
    async fn secret(&self, name: &str, candidate: [u8; 16]) -> StoreResult<[u8; 16]>;

    /// `None` until ids are first claimed.
    async fn issuance(&self) -> StoreResult<Option<Issuance>>;

    /// Keeps the higher floor and the shorter length.
    async fn record_issuance(&self, issuance: Issuance) -> StoreResult<()>;

    /// Adds a user together with a key, if there are no users.
    async fn add_first_user(&self, user: &User, key: &ApiKey) -> StoreResult<Write>;

    /// Adds a user, unless another has the email address.
    async fn add_user(&self, user: &User) -> StoreResult<Write>;

    async fn user(&self, id: UserId) -> StoreResult<Option<User>>;

    /// Every user, oldest first.
    async fn users(&self) -> StoreResult<Vec<User>>;

    /// Marks a user as retired and removes their keys, unless no administrator would be left.
    async fn retire_user(&self, id: UserId) -> StoreResult<Retirement>;

    /// Removes a user who is retired.
    async fn remove_user(&self, id: UserId) -> StoreResult<()>;

    /// Adds a key, or replaces the one with its id. It conflicts if its user is missing or retired,
    /// or if another key has its hash.
    async fn put_key(&self, key: &ApiKey) -> StoreResult<Write>;

    async fn key(&self, id: KeyId) -> StoreResult<Option<ApiKey>>;

    async fn key_with_hash(&self, hash: KeyHash) -> StoreResult<Option<(ApiKey, User)>>;

    /// One user's keys, or with `None` everybody's, oldest first.
    async fn keys(&self, user: Option<UserId>) -> StoreResult<Vec<ApiKey>>;

    async fn remove_key(&self, id: KeyId) -> StoreResult<()>;
}

/// The bounds of all codes generated so far, kept apart from the coordinator, which may be replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Issuance {
    /// No id at or above this has been used.
    pub floor: u64,
    pub shortest_length: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retirement {
    /// Now, or already.
    Retired,
    LastAdministrator,
    NoSuchUser,
}
