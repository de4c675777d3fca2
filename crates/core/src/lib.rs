//! Hopwell's types, its rules, and the ports that storage implements. Nothing here does I/O.
//!
//! This crate is internal: its interface may change in any release.

mod account;
mod agent;
mod alias;
mod appearance;
mod arrival;
pub mod calendar;
pub mod campaign;
mod canonical;
mod click;
mod code;
mod destination;
mod domain;
mod edit;
mod id;
mod labels;
mod link;
mod listing;
mod login;
pub mod mint;
mod moderation;
mod pattern;
mod place;
pub mod ports;
mod public_url;
mod rate;
pub mod reach;
mod safety;
mod sketch;
mod stored;
mod submission;
pub mod tally;
mod text;
pub mod time;

pub use account::{ApiKey, Email, Issuers, KeyHash, KeySecret, Role, User};
pub use agent::{Agent, Device};
pub use alias::{Alias, InvalidAlias};
pub use appearance::ShownHost;
pub use arrival::{Arrival, FormerHost, RetiredCode};
pub use campaign::Campaign;
pub use canonical::{Canonical, CanonicalHost};
pub use click::{Click, ClickBatch, ClickTotals, Dimension, LinkRef, Traits, Visitor};
pub use code::{Code, LinkKey, is_our_route};
pub use destination::{Destination, InvalidDestination, fits_a_header};
pub use domain::{Domain, Site};
pub use edit::{Change, FieldChange, Patch};
pub use id::{BatchId, EntryId, KeyId, LinkId, NodeId, PurgeId, ReportId, UserId};
pub use labels::{Label, TagUse, Tags};
pub use link::{
    DamagedLink, Entry, Fate, Import, Link, LinkSettings, Origin, RedirectStatus, Status, Tombstone,
};
pub use listing::{LinkFilter, LinkQuery, MAX_PAGE_BYTES, Owners, Page, PageBuilder, Position};
pub use login::{Login, NewPassword, Pass, Password, PasswordHash, Token, TokenHash};
pub use moderation::{AbuseReport, BlocklistEntry, Offence, Strike};
pub use pattern::Pattern;
pub use place::{Country, Place};
pub use public_url::PublicUrl;
pub use rate::Rate;
pub use safety::{Disguise, Effect, Restriction, Safety};
pub use sketch::Sketch;
pub use submission::Submission;

/// A value that cannot be accepted, with a message that says what would be.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidValue(pub String);

impl InvalidValue {
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}
