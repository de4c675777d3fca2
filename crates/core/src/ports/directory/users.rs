use async_trait::async_trait;
use jiff::Timestamp;

use crate::{
    ApiKey, Email, Role, User, UserId,
    ports::{StoreResult, Write},
};

#[async_trait]
pub trait Users: Send + Sync {
    /// Adds a user together with a key. Conflicts if there is any user already.
    async fn add_first_user(&self, user: &User, key: &ApiKey) -> StoreResult<Write>;

    /// Conflicts if another user has the email address.
    async fn add_user(&self, user: &User) -> StoreResult<Write>;

    async fn user(&self, id: UserId) -> StoreResult<Option<User>>;

    /// Returns every user, oldest first.
    async fn users(&self) -> StoreResult<Vec<User>>;

    /// Conflicts if the user is missing or retired, or if another user has the address.
    async fn set_email(&self, id: UserId, email: &Email) -> StoreResult<Write>;

    /// Conflicts if the user is missing, retired or suspended, or is
    /// [the last administrator](Retirement::LastAdministrator). Demoting an administrator cancels
    /// their invitations and revokes the keys that they issued for other users.
    async fn set_role(&self, id: UserId, role: Role) -> StoreResult<Write>;

    /// Conflicts if the user is missing, retired or an administrator. A user who is suspended
    /// already keeps the earlier time.
    async fn set_suspension(&self, id: UserId, since: Option<Timestamp>) -> StoreResult<Write>;

    /// Marks a user as retired, unless they are the last administrator. It removes their password
    /// and sessions, and the invitations and keys that they hold or issued.
    async fn retire_user(&self, id: UserId) -> StoreResult<Retirement>;

    /// Does nothing unless the user is retired.
    async fn remove_user(&self, id: UserId) -> StoreResult<()>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retirement {
    /// The user is retired now, or was already.
    Retired,
    /// No other administrator could take over. An administrator with a password always can. If the
    /// leaving one has no password, a writable key that they did not issue is enough. If the leaving
    /// one has neither a password nor a writable key, any other administrator can.
    LastAdministrator,
    NoSuchUser,
}
