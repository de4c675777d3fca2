//! Hopwell's types, its rules, and the ports that storage implements. Nothing here does I/O.
//!
//! This crate is internal: its interface may change in any release.

mod account;
mod audit;
mod backoff;
mod brand;
pub mod certificate;
mod click;
pub mod conversion;
pub mod health;
mod id;
mod link;
pub mod ports;
mod safety;
mod share;
pub mod slices;
mod text;
pub mod time;
pub mod webhook;

pub use account::email::Email;
pub use account::key::{ApiKey, Issuers, KeyHash, KeySecret};
pub use account::login::{
    Challenge, ChallengeKind, Identity, Login, NewPassword, Pass, Password, PasswordHash,
    SignInMethod, Token, TokenHash,
};
pub use account::workspace::{Member, Membership, Workspace, WorkspaceRole};
pub use account::{Role, SingleSignOn, User};
pub use audit::{AuditAction, AuditEvent, AuditFilter, AuditPosition};
pub use backoff::Backoff;
pub use brand::{Brand, QrStyle, TagColor, color::Color, image::Image};
pub use click::agent::{Agent, Device};
pub use click::dimension::{Dimension, Traits};
pub use click::place::{Country, Place};
pub use click::site;
pub use click::sketch::Sketch;
pub use click::{Click, ClickBatch, ClickTotals, LinkRef, Visitor};
pub use click::{calendar, tally};
pub use id::{
    AbuseReportId, AuditEventId, BatchId, EntryId, IconId, ImageId, JobId, KeyId, LinkId, NodeId,
    OwnerId, ShareId, UserId, WebhookId,
};
pub use link::alias::{Alias, InvalidAlias};
pub use link::app_files::{AppFile, AppFileText};
pub use link::authors::Authors;
pub use link::campaign::Campaign;
pub use link::card::{Card, CardPatch};
pub use link::code::{Code, LinkKey, is_our_route};
pub use link::destination::{Destination, InvalidDestination, fits_a_header};
pub use link::domain::{Domain, DomainSettings};
pub use link::edit::{Change, FieldChange, Patch};
pub use link::extra::{ExtraFields, UnknownFields};
pub use link::extra_path::{ExtraPath, PathTemplate};
pub use link::imported::{FormerHost, ImportedLink, RetiredCode};
pub use link::labels::{Label, TagUse, Tags};
pub use link::listing::{
    BEFORE_ALL_TAGS, LinkFilter, LinkQuery, MAX_PAGE_BYTES, Owners, Page, PageBuilder, Position,
};
pub use link::public_url::PublicUrl;
pub use link::scheme::Scheme;
pub use link::searchable::Facet;
pub use link::submission::Submission;
pub use link::utm::Utm;
pub use link::{
    DamagedLink, Entry, Fate, FurtherAlias, Import, Link, LinkSettings, Origin, RedirectStatus,
    Status, Tombstone,
};
pub use link::{campaign, mint};
pub use safety::appearance::ShownHost;
pub use safety::canonical::{Canonical, CanonicalHost};
pub use safety::moderation::{AbuseReport, BlocklistEntry, Offence, Strike};
pub use safety::pattern::Pattern;
pub use safety::rate::Rate;
pub use safety::reach;
pub use safety::{Disguise, Effect, List, Restriction, Safety};
pub use share::{Share, Shared};
pub use text::with_commas;

/// Invalid input, with a message that says what would be accepted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidValue(pub String);

impl InvalidValue {
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}
