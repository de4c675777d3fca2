//! The rules of who may do what.

use std::net::IpAddr;

use hopwell_core::{ApiKey, KeyHash, KeyId, Role, TokenHash, User, UserId};
use jiff::Timestamp;

use crate::Denial;

/// A user whose key or session has been verified. Only verification can create a `Caller`.
#[derive(Debug, Clone, Copy)]
pub struct Caller {
    pub(crate) user: UserId,
    /// The key whose rate limit is charged. All sessions of a user count as one key.
    pub(crate) rate_key: KeyId,
    pub(super) credential: Credential,
    pub(super) read_only: bool,
    pub(super) is_suspended: bool,
    pub(crate) joined: Timestamp,
    pub(super) role: Role,
    /// The request is one that must work while the directory is down.
    pub(super) is_for_essentials: bool,
    /// The directory is down, so this value comes from an earlier verification.
    pub(crate) is_stale: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Credential {
    Key(KeyHash),
    Session(TokenHash),
}

impl Caller {
    pub(super) fn with_key(key: &ApiKey, user: &User) -> Self {
        let caller = Self::new(Credential::Key(key.hash), user);
        Self { rate_key: key.id, read_only: key.read_only, ..caller }
    }

    pub(super) fn new(credential: Credential, user: &User) -> Self {
        Self {
            user: user.id,
            rate_key: KeyId::from_bytes(user.id.to_bytes()),
            credential,
            read_only: false,
            is_suspended: user.suspended_at.is_some(),
            joined: user.created_at,
            role: user.role,
            is_for_essentials: false,
            is_stale: false,
        }
    }

    pub fn user_id(&self) -> UserId {
        self.user
    }

    pub fn must_be_admin(&self) -> Result<(), Denial> {
        if self.role == Role::Admin { Ok(()) } else { Err(Denial::NotAdministrator) }
    }

    pub(crate) fn must_be_able_to_write(&self) -> Result<(), Denial> {
        if self.read_only { Err(Denial::ReadOnlyKey) } else { Ok(()) }
    }

    /// An administrator counts as the owner of everything.
    pub(crate) fn must_own(&self, owner: Option<UserId>) -> Result<(), Denial> {
        let owns = owner == Some(self.user) || self.role == Role::Admin;
        if owns { Ok(()) } else { Err(Denial::NotOwner) }
    }
}

/// Whoever creates or edits a link. It has no `Debug`, so that the address cannot reach a log.
#[derive(Clone, Copy)]
pub enum Author {
    User(Caller),
    Anonymous(IpAddr),
}

impl Author {
    pub(crate) fn owner(&self) -> Option<UserId> {
        match self {
            Self::User(caller) => Some(caller.user),
            Self::Anonymous(_) => None,
        }
    }
}
