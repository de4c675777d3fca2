//! Shared reports, which somebody without an account can read.

use jiff::Timestamp;

use crate::{LinkId, LinkKey, OwnerId, PasswordHash, ShareId, Token, UserId};

#[derive(Debug, Clone, PartialEq)]
pub struct Share {
    pub id: ShareId,
    /// The secret in the report's address. It is stored as it is, so that it can be copied again.
    pub token: Token,
    /// The report covers only links that are in this workspace when it is read.
    pub owner: OwnerId,
    pub subject: Shared,
    pub password: Option<PasswordHash>,
    pub expires_at: Option<Timestamp>,
    pub created_by: UserId,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shared {
    Link(LinkId, LinkKey),
    Tag(String),
}

impl Share {
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }
}
