//! The rules of who may do what.

use std::{net::IpAddr, sync::Arc};

use hopwell_core::{
    ApiKey, KeyHash, KeyId, Membership, OwnerId, Owners, Role, TokenHash, User, UserId,
    WorkspaceRole,
};
use jiff::Timestamp;

use crate::Denial;

/// A user whose key or session has been verified. Only verification can create a `Caller`.
#[derive(Debug, Clone)]
pub struct Caller {
    pub(crate) user: UserId,
    /// `None` for a session.
    pub(crate) key: Option<KeyId>,
    pub(super) credential: Credential,
    pub(super) read_only: bool,
    /// The only workspace that the key reaches.
    pub(crate) bound_to: Option<OwnerId>,
    /// When the key expires.
    pub(super) expires_at: Option<Timestamp>,
    pub(super) is_suspended: bool,
    pub(crate) joined: Timestamp,
    pub(super) role: Role,
    pub(super) memberships: Arc<[Membership]>,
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

/// What a caller wants to do in a workspace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// See its links, reports and members.
    View,
    /// Create, change, import and delete links.
    Edit,
    /// Manage its members and keys, read its audit log, and move links out of it.
    Manage,
}

impl Caller {
    pub(super) fn with_key(key: &ApiKey, user: &User, mut memberships: Vec<Membership>) -> Self {
        memberships.retain(|one| key.workspace.is_none_or(|only| only == one.workspace.id));
        Self {
            key: Some(key.id),
            read_only: key.read_only,
            bound_to: key.workspace,
            expires_at: key.expires_at,
            ..Self::new(Credential::Key(key.hash), user, memberships)
        }
    }

    pub(super) fn new(credential: Credential, user: &User, memberships: Vec<Membership>) -> Self {
        Self {
            user: user.id,
            key: None,
            credential,
            read_only: false,
            bound_to: None,
            expires_at: None,
            is_suspended: user.suspended_at.is_some(),
            joined: user.created_at,
            role: user.role,
            memberships: memberships.into(),
            is_for_essentials: false,
            is_stale: false,
        }
    }

    pub fn user_id(&self) -> UserId {
        self.user
    }

    pub fn personal_workspace(&self) -> OwnerId {
        self.user.personal_workspace()
    }

    /// Returns the workspace of a request that names none.
    pub fn default_workspace(&self) -> OwnerId {
        self.bound_to.unwrap_or(self.personal_workspace())
    }

    /// Returns the shared workspaces that the caller is a member of and can reach, oldest first.
    pub fn memberships(&self) -> &[Membership] {
        &self.memberships
    }

    pub(crate) fn membership(&self, workspace: OwnerId) -> Option<&Membership> {
        self.memberships.iter().find(|membership| membership.workspace.id == workspace)
    }

    /// Returns the key whose rate limit is charged. All sessions of a user count as one key.
    pub(crate) fn rate_key(&self) -> KeyId {
        self.key.unwrap_or(KeyId::from_bytes(self.user.to_bytes()))
    }

    /// An administrator's bound key does not count, since it reaches only one workspace.
    pub fn must_be_admin(&self) -> Result<(), Denial> {
        if self.role == Role::Admin {
            self.must_be_unbound()
        } else {
            Err(Denial::NotAdministrator)
        }
    }

    pub(crate) fn must_be_unbound(&self) -> Result<(), Denial> {
        self.bound_to.map_or(Ok(()), |_| Err(Denial::BoundKey))
    }

    pub(crate) fn must_be_self_or_admin(&self, user: UserId) -> Result<(), Denial> {
        self.may(Action::Manage, user.personal_workspace())?;
        self.must_be_unbound()
    }

    pub(crate) fn must_be_able_to_write(&self) -> Result<(), Denial> {
        if self.read_only { Err(Denial::ReadOnlyKey) } else { Ok(()) }
    }

    /// This is the one check of rights in a workspace. `None` stands for the anonymous links.
    pub fn may(&self, action: Action, owner: impl Into<Option<OwnerId>>) -> Result<(), Denial> {
        let needed = match action {
            Action::View => WorkspaceRole::Viewer,
            Action::Edit => WorkspaceRole::Editor,
            Action::Manage => WorkspaceRole::Manager,
        };
        if self.role_in(owner.into())? >= needed { Ok(()) } else { Err(Denial::RoleTooLow(action)) }
    }

    /// Returns the links that a request is about, if the caller may see them all.
    pub fn may_list(&self, owners: Option<Owners>) -> Result<Owners, Denial> {
        let owners = owners.unwrap_or(self.default_workspace().into());
        match owners {
            Owners::All | Owners::Only(None) => self.must_be_admin(),
            Owners::Only(workspace) => self.may(Action::View, workspace),
        }
        .map(|()| owners)
    }

    /// Users manage their personal workspace, and administrators manage every workspace.
    pub(crate) fn role_in(&self, owner: Option<OwnerId>) -> Result<WorkspaceRole, Denial> {
        if self.bound_to.is_some() && self.bound_to != owner {
            return Err(Denial::BoundKey);
        }
        if self.role == Role::Admin || owner == Some(self.personal_workspace()) {
            return Ok(WorkspaceRole::Manager);
        }
        owner.and_then(|id| self.membership(id)).map(|one| one.role).ok_or(Denial::NotMember)
    }
}

/// Whoever creates or edits a link. It has no `Debug`, so that the address cannot reach a log.
#[derive(Clone)]
pub enum Author {
    User(Caller),
    Anonymous(IpAddr),
}

impl Author {
    pub(crate) fn user(&self) -> Option<UserId> {
        self.caller().map(|caller| caller.user)
    }

    pub(crate) fn caller(&self) -> Option<&Caller> {
        match self {
            Self::User(caller) => Some(caller),
            Self::Anonymous(_) => None,
        }
    }
}
