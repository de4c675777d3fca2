use async_trait::async_trait;
use jiff::Timestamp;

use crate::{
    Email, Login, Pass, PasswordHash, TokenHash, User, UserId,
    ports::{StoreResult, Write},
};

/// Passwords, sessions and invitations: the ways into the dashboard.
#[async_trait]
pub trait Sessions: Send + Sync {
    /// Returns `None` if nobody has the address, or if its user has no password.
    async fn login(&self, email: &Email) -> StoreResult<Option<Login>>;

    /// Replaces the password and removes the user's sessions and invitation. Conflicts if the
    /// password is no longer the one in `old`.
    async fn replace_password(&self, old: &Login, new: &PasswordHash) -> StoreResult<Write>;

    /// Adds a session, and keeps the user's `max - 1` other sessions that expire last. Conflicts if
    /// `verified` is no longer the user's password.
    async fn add_session(
        &self,
        session: Pass,
        verified: &PasswordHash,
        max: usize,
    ) -> StoreResult<Write>;

    /// Returns a session even if it has expired.
    async fn session(&self, hash: TokenHash) -> StoreResult<Option<(Pass, User)>>;

    async fn remove_session(&self, hash: TokenHash) -> StoreResult<()>;

    /// Replaces the user's invitation. Conflicts if the user is missing or retired. The invitation
    /// is cancelled when the administrator `by` is retired or demoted.
    async fn put_invitation(&self, invitation: Pass, by: Option<UserId>) -> StoreResult<Write>;

    /// Returns an invitation even if it has expired.
    async fn invitation(&self, hash: TokenHash) -> StoreResult<Option<(Pass, User)>>;

    /// Returns all invitations, in no order.
    async fn invitations(&self) -> StoreResult<Vec<Pass>>;

    /// Uses up an invitation, gives its user this address and password, and removes their sessions.
    async fn accept_invitation(
        &self,
        hash: TokenHash,
        email: &Email,
        password: &PasswordHash,
    ) -> StoreResult<Acceptance>;

    /// Removes the sessions and invitations that expire at or before `now`.
    async fn remove_expired_passes(&self, now: Timestamp) -> StoreResult<()>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Acceptance {
    Accepted,
    /// Nothing has changed, and the invitation can still be used.
    EmailTaken,
    NoSuchInvitation,
}
