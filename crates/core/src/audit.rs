//! The audit log's events. An event holds ids and short codes, but no email address and nothing of
//! a link's content, so that erasing a user or a link leaves nothing here to erase.

use std::{collections::BTreeMap, fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{AuditEventId, InvalidValue, KeyId, OwnerId, UserId};

/// An event can wait in the job queue as JSON, so its shape is a stored format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditEvent {
    pub id: AuditEventId,
    /// In whole microseconds.
    pub at: Timestamp,
    /// `None` for the server itself, for `hopwell admin`, and for somebody who failed to sign in.
    pub actor: Option<UserId>,
    /// The API key that the actor used, if any.
    pub key: Option<KeyId>,
    /// The name of an [`AuditAction`], or of one that only a newer version knows.
    pub action: String,
    /// An id, a host name, or a link's name.
    pub target: String,
    /// The workspace whose managers see the event.
    pub workspace: Option<OwnerId>,
    /// The workspace that a link moved to. Its managers see the event too.
    pub to_workspace: Option<OwnerId>,
    pub details: BTreeMap<String, Value>,
}

impl AuditEvent {
    pub fn within(self, workspace: impl Into<Option<OwnerId>>) -> Self {
        Self { workspace: workspace.into(), ..self }
    }

    pub fn with(mut self, name: &str, detail: impl Serialize) -> Self {
        self.details.insert(name.to_owned(), serde_json::json!(detail));
        self
    }

    pub fn position(&self) -> AuditPosition {
        AuditPosition { at: self.at, id: self.id }
    }
}

/// An event's sort key, which also serves as a cursor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AuditPosition {
    pub at: Timestamp,
    pub id: AuditEventId,
}

impl fmt::Display for AuditPosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.id, self.at.as_microsecond())
    }
}

impl FromStr for AuditPosition {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let parse = |(id, at): (&str, &str)| {
            Some(Self {
                at: Timestamp::from_microsecond(at.parse().ok()?).ok()?,
                id: id.parse().ok()?,
            })
        };
        text.split_once('_').and_then(parse).ok_or_else(|| {
            InvalidValue::new("`cursor` must be the `next_cursor` of an earlier page, unchanged.")
        })
    }
}

/// An event must meet every condition that is set.
#[derive(Debug, Clone, Default)]
pub struct AuditFilter {
    pub workspace: Option<OwnerId>,
    pub actor: Option<UserId>,
    /// An action's name such as `link.deleted`, or its part before the dot.
    pub action: Option<String>,
    pub target: Option<String>,
    pub from: Option<Timestamp>,
    pub before: Option<Timestamp>,
}

macro_rules! actions {
    ($($variant:ident = $name:literal, $label:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum AuditAction { $($variant),* }

        impl AuditAction {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Returns the action's name in the API and in stores.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// Returns the words that the dashboard shows.
            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label),* }
            }
        }
    };
}

actions! {
    SignedIn = "user.signed_in", "Signed in";
    SignInFailed = "user.sign_in_failed", "Failed to sign in";
    UserAdded = "user.added", "Added a user";
    UserInvited = "user.invited", "Made an invitation or a password link";
    SignInLinkMade = "user.sign_in_link_made", "Made a sign-in link";
    RoleChanged = "user.role_changed", "Changed a user’s role";
    UserDisabled = "user.disabled", "Disabled a user";
    UserEnabled = "user.enabled", "Enabled a user";
    UserRemoved = "user.removed", "Removed a user";
    UserErased = "user.erased", "Erased a user’s data";
    UserExported = "user.exported", "Exported a user’s data";
    EmailChanged = "user.email_changed", "Changed an email address";
    EmailConfirmed = "user.email_confirmed", "Confirmed an email address";
    PasswordSet = "user.password_set", "Set a password";
    TwoFactorEnabled = "user.two_factor_enabled", "Set up a second factor";
    TwoFactorRemoved = "user.two_factor_removed", "Removed a second factor";
    SingleSignOnChanged = "user.single_sign_on_changed", "Changed single sign-on";
    UserSuspended = "user.suspended", "Suspended a user";
    UserReinstated = "user.reinstated", "Lifted a suspension";
    ScoreCleared = "user.score_cleared", "Cleared an abuse score";
    WorkspaceCreated = "workspace.created", "Created a workspace";
    WorkspaceRenamed = "workspace.renamed", "Renamed a workspace";
    WorkspaceDeleted = "workspace.deleted", "Deleted a workspace";
    MemberAdded = "member.added", "Added a member";
    MemberChanged = "member.changed", "Changed a member’s role";
    MemberRemoved = "member.removed", "Removed a member";
    KeyCreated = "key.created", "Created a key";
    KeyRevoked = "key.revoked", "Revoked a key";
    DomainAdded = "domain.added", "Added a domain";
    DomainChanged = "domain.changed", "Changed a domain";
    DomainRemoved = "domain.removed", "Removed a domain";
    LinkDeleted = "link.deleted", "Deleted a link";
    LinkBinned = "link.binned", "Moved a link to the bin";
    LinkRestored = "link.restored", "Restored a link from the bin";
    LinkErased = "link.erased", "Erased an expired link";
    LinkMoved = "link.moved", "Moved a link";
    LinkBlocked = "link.blocked", "Blocked a link";
    LinkReleased = "link.released", "Released a link";
    LinksImported = "links.imported", "Imported links";
    LinksExported = "links.exported", "Exported links";
    ShareCreated = "share.created", "Shared a report";
    ShareRevoked = "share.revoked", "Revoked a shared report";
    WebhookCreated = "webhook.created", "Added a webhook";
    WebhookChanged = "webhook.changed", "Changed a webhook";
    WebhookSecretReplaced = "webhook.secret_replaced", "Replaced a webhook’s secret";
    WebhookPaused = "webhook.paused", "Paused a webhook";
    WebhookRemoved = "webhook.removed", "Removed a webhook";
    ImageDeleted = "image.deleted", "Deleted an image";
    ReportsUpheld = "report.upheld", "Upheld abuse reports";
    ReportsDismissed = "report.dismissed", "Dismissed abuse reports";
    ReportRemoved = "report.removed", "Removed an abuse report";
    EntryAdded = "blocklist.added", "Added to the blocklist";
    EntryRemoved = "blocklist.removed", "Removed from the blocklist";
    FeedReleased = "blocklist.feed_released", "Released links from a threat feed";
    BackupTaken = "backup.taken", "Took a backup";
    AuditExported = "audit.exported", "Exported the audit log";
}

impl AuditAction {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|action| action.name() == name)
    }

    /// Returns the part of the name before the dot, such as `link`.
    pub fn category(self) -> &'static str {
        self.name().split('.').next().unwrap_or_default()
    }
}
