//! The rules of who may do what.

use hopwell_core::{ApiKey, KeyHash, KeyId, Role, User, UserId};

use crate::Denial;

/// Somebody whose key has been verified. There is no other way to make one.
#[derive(Debug, Clone, Copy)]
pub struct Caller {
    pub(crate) user: UserId,
    pub(crate) key: KeyId,
    pub(super) key_hash: KeyHash,
    pub(super) read_only: bool,
    role: Role,
}

impl Caller {
    pub(super) fn new(key: &ApiKey, user: &User) -> Self {
        Self {
            user: user.id,
            key: key.id,
            key_hash: key.hash,
            read_only: key.read_only,
            role: user.role,
        }
    }

    pub fn must_be_admin(&self) -> Result<(), Denial> {
        if self.role == Role::Admin { Ok(()) } else { Err(Denial::NotAdministrator) }
    }

    /// An administrator counts as the owner of everything.
    pub(crate) fn must_own(&self, owner: Option<UserId>) -> Result<(), Denial> {
        let owns = owner == Some(self.user) || self.role == Role::Admin;
        if owns { Ok(()) } else { Err(Denial::NotOwner) }
    }
}
