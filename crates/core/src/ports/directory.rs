use async_trait::async_trait;
use jiff::Timestamp;

use super::{Moderation, SentForms, StoreResult, Teamwork, Write};
use crate::{
    ApiKey, Domain, DomainSettings, Email, KeyHash, KeyId, Login, Pass, PasswordHash, Role,
    TokenHash, User, UserId,
};

/// The small, relational part of a deployment. No redirect waits for it.
#[async_trait]
pub trait Directory: Logins + Moderation + SentForms + Teamwork {
    /// The secret of this name, which becomes `candidate` if there is none yet.
    async fn secret(&self, name: &str, candidate: [u8; 16]) -> StoreResult<[u8; 16]>;

    /// The key of the visitors' hash for each of these days, which becomes its candidate if there is
    /// none yet. The keys of all other days are destroyed. No backup may hold any of them.
    async fn visitor_keys(&self, candidates: Vec<VisitorKey>) -> StoreResult<Vec<VisitorKey>>;

    /// `None` until ids are first claimed.
    async fn issuance(&self) -> StoreResult<Option<Issuance>>;

    /// Takes the ids from `first` up to the new floor, and keeps the shorter length. It conflicts
    /// if the floor is above `first` already.
    async fn record_issuance(&self, first: u64, issuance: Issuance) -> StoreResult<Write>;

    /// Adds a user together with a key, if there are no users.
    async fn add_first_user(&self, user: &User, key: &ApiKey) -> StoreResult<Write>;

    /// Adds a user, unless another has the email address.
    async fn add_user(&self, user: &User) -> StoreResult<Write>;

    async fn user(&self, id: UserId) -> StoreResult<Option<User>>;

    /// Every user, oldest first.
    async fn users(&self) -> StoreResult<Vec<User>>;

    /// Conflicts if the user is missing or retired, or if another has the address.
    async fn set_email(&self, id: UserId, email: &Email) -> StoreResult<Write>;

    /// Conflicts if the user is missing, retired or suspended, or is [the last administrator](Retirement::LastAdministrator).
    /// Making somebody a member revokes the keys that they issued for others.
    async fn set_role(&self, id: UserId, role: Role) -> StoreResult<Write>;

    /// Marks a user as retired and removes their password, sessions and invitation, unless
    /// they are the last administrator. It revokes their keys, and those that they issued.
    async fn retire_user(&self, id: UserId) -> StoreResult<Retirement>;

    /// Removes a user who is retired.
    async fn remove_user(&self, id: UserId) -> StoreResult<()>;

    /// Adds a key, or replaces the one with its id. It conflicts if its user is missing or retired,
    /// if another key has its hash, or if an issuer other than its user is no longer an administrator.
    async fn put_key(&self, key: &ApiKey) -> StoreResult<Write>;

    async fn key(&self, id: KeyId) -> StoreResult<Option<ApiKey>>;

    async fn key_with_hash(&self, hash: KeyHash) -> StoreResult<Option<(ApiKey, User)>>;

    /// One user's keys, or with `None` everybody's, oldest first.
    async fn keys(&self, user: Option<UserId>) -> StoreResult<Vec<ApiKey>>;

    /// Revokes a key.
    async fn remove_key(&self, id: KeyId) -> StoreResult<()>;

    /// Whether an administrator had a key with this hash, and it was revoked.
    async fn was_revoked(&self, hash: KeyHash) -> StoreResult<bool>;

    /// In no order.
    async fn sites(&self) -> StoreResult<Vec<DomainSettings>>;

    /// Adds a site, or replaces the one of its domain.
    async fn put_site(&self, site: &DomainSettings) -> StoreResult<()>;

    /// Conflicts unless it is retired.
    async fn remove_site(&self, domain: &Domain) -> StoreResult<Write>;
}

/// The part of the directory that signs people in. Each operation is atomic, and the conditions are
/// checked in the store, so that nodes need not know of each other.
#[async_trait]
pub trait Logins: Send + Sync {
    /// `None` if nobody has the address, or they have no password.
    async fn login(&self, email: &Email) -> StoreResult<Option<Login>>;

    /// Replaces the password and removes the user's sessions and invitation, if the password is
    /// still that of `old`.
    async fn replace_password(&self, old: &Login, new: &PasswordHash) -> StoreResult<Write>;

    /// Adds a session, if `verified` is still its user's password. Of the user's other sessions it
    /// keeps the `most - 1` that expire last.
    async fn add_session(
        &self,
        session: Pass,
        verified: &PasswordHash,
        most: usize,
    ) -> StoreResult<Write>;

    /// Whether or not it has expired.
    async fn session(&self, hash: TokenHash) -> StoreResult<Option<(Pass, User)>>;

    async fn remove_session(&self, hash: TokenHash) -> StoreResult<()>;

    /// Replaces the user's invitation. It conflicts if the user is missing or retired. It goes
    /// when the administrator who made it is retired or made a member.
    async fn put_invitation(&self, invitation: Pass, by: Option<UserId>) -> StoreResult<Write>;

    /// Whether or not it has expired.
    async fn invitation(&self, hash: TokenHash) -> StoreResult<Option<(Pass, User)>>;

    /// Everybody's, in no order.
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

/// It has no `Debug`, so that it cannot slip into a log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct VisitorKey {
    /// Whole days in UTC since 1970.
    pub day: u32,
    pub value: [u8; 16],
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
    /// No other administrator could take over. One with a password can. If this one has none, so
    /// can one with a key that may write and that this one did not issue. If this one has neither a
    /// password nor such a key, any can.
    LastAdministrator,
    NoSuchUser,
}
