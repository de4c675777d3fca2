//! Links, their statuses, and the tombstones of deleted links.

pub(crate) mod alias;
pub(crate) mod app_files;
pub(crate) mod authors;
pub mod campaign;
pub(crate) mod card;
pub(crate) mod code;
pub(crate) mod destination;
pub(crate) mod domain;
pub(crate) mod edit;
pub(crate) mod extra;
pub(crate) mod extra_path;
pub(crate) mod imported;
pub(crate) mod labels;
pub(crate) mod listing;
pub mod mint;
pub(crate) mod public_url;
pub(crate) mod scheme;
pub(crate) mod searchable;
pub(crate) mod stored;
pub(crate) mod submission;
pub(crate) mod utm;

use std::str::FromStr;

use jiff::Timestamp;

use crate::{
    Campaign, Code, Destination, Effect, ExtraFields, InvalidValue, Label, LinkId, LinkKey,
    OwnerId, PathTemplate, Safety, Tags,
    ports::{StoreError, StoreResult},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    pub id: LinkId,
    pub key: LinkKey,
    pub origin: Origin,
    /// Starts at 1 and rises by one with each change.
    pub version: u32,
    /// In whole seconds. The id orders the links of one second.
    pub created_at: Timestamp,
    /// The link's workspace, or `None` for a link made without an account.
    pub owner: Option<OwnerId>,
    pub settings: LinkSettings,
    pub safety: Safety,
    /// How many clicks have counted against the click limit. Only the store increments this, and it
    /// makes no new version for that.
    pub clicks_taken: u64,
    pub import: Option<Import>,
}

impl Link {
    pub fn status(&self, now: Timestamp) -> Status {
        let LinkSettings { paused, expires_at, campaign, .. } = &self.settings;
        match self.safety.effect() {
            _ if self.is_binned() => Status::InBin,
            Effect::Block => Status::Blocked,
            Effect::Quarantine => Status::Quarantined,
            _ => Status::of(*paused, *expires_at, now).under(campaign, self.clicks_taken, now),
        }
    }

    /// A link in the bin answers as a deleted one does, but can still be restored.
    pub fn is_binned(&self) -> bool {
        self.settings.extra.binned_at.is_some()
    }

    /// Returns the start of the retention period for expired links. A link that was already expired
    /// when it was imported gets the full period from its import.
    pub fn retained_from(&self) -> Option<Timestamp> {
        let expiry = self.settings.expires_at?;
        Some(self.import.map_or(expiry, |import| import.at.max(expiry)))
    }

    /// Returns when the link was last changed, or else when it came to this server.
    pub fn updated_at(&self) -> Timestamp {
        let arrived_at = self.import.map_or(self.created_at, |import| import.at);
        self.settings.extra.updated_at.unwrap_or(arrived_at)
    }

    /// Whether only the history has the time of the last change, because the first release made it.
    pub fn lacks_update_time(&self) -> bool {
        self.version > 1 && self.settings.extra.updated_at.is_none()
    }

    /// `None` without a click limit.
    pub fn clicks_left(&self) -> Option<u64> {
        Some(self.settings.campaign.max_clicks?.get().saturating_sub(self.clicks_taken))
    }
}

/// What an owner may edit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkSettings {
    pub destination: Destination,
    pub title: Option<Label>,
    pub tags: Tags,
    pub expires_at: Option<Timestamp>,
    pub paused: bool,
    pub redirect_status: RedirectStatus,
    pub campaign: Campaign,
    pub extra: ExtraFields,
}

impl LinkSettings {
    pub fn leading_to(destination: Destination) -> Self {
        Self {
            destination,
            title: None,
            tags: Tags::default(),
            expires_at: None,
            paused: false,
            redirect_status: RedirectStatus::default(),
            campaign: Campaign::default(),
            extra: ExtraFields::default(),
        }
    }

    /// Whether every visitor simply goes to the destination.
    pub fn is_plain(&self) -> bool {
        let ExtraFields { fallback_url, card, track_conversions, .. } = &self.extra;
        !self.paused
            && self.campaign.is_plain()
            && fallback_url.is_none()
            && card.is_none()
            && !track_conversions
            && !self.extra.takes_paths()
    }

    /// Estimates the memory that the settings' texts take.
    pub fn bytes(&self) -> usize {
        let texts = self.tags.as_slice().iter().map(String::as_str);
        let texts = texts.chain(self.title.iter().map(Label::as_str));
        let own = texts.chain([self.destination.as_str()]).map(|text| 32 + text.len());
        own.sum::<usize>() + self.campaign.bytes() + self.extra.bytes()
    }

    /// Returns every destination that the link can lead to. Each is checked against the blocklists.
    pub fn destinations(&self) -> impl Iterator<Item = &Destination> + Send {
        std::iter::once(&self.destination).chain(self.other_destinations())
    }

    /// Returns the destinations of the rules and the split, the fallback, and the path template.
    pub fn other_destinations(&self) -> impl Iterator<Item = &Destination> + Send {
        let template = self.extra.path_template.as_ref().map(PathTemplate::as_destination);
        self.campaign.destinations().chain(&self.extra.fallback_url).chain(template)
    }
}

/// How a link got its code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Generated from an id. It matches only its exact spelling.
    Generated,
    /// Chosen by a user. It matches, and reserves, every letter case of its spelling.
    Alias,
    /// Taken from an import. It matches only its exact spelling.
    Imported,
}

/// When and with how many clicks a link was imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Import {
    /// In whole seconds.
    pub at: Timestamp,
    /// The imported click total, kept so that a repeated import can finish adding it to analytics.
    pub clicks: u64,
}

/// What a store holds under a key. An entry is never removed: a deleted link leaves a tombstone.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "nearly every entry is live")]
pub enum Entry {
    Live(Link),
    Tombstone(LinkKey, Fate),
    /// A [further alias](FurtherAlias), with the code of its link.
    Alias(LinkKey, Code),
    Damaged(DamagedLink),
}

impl Entry {
    pub fn key(&self) -> &LinkKey {
        match self {
            Self::Live(Link { key, .. })
            | Self::Tombstone(key, _)
            | Self::Alias(key, _)
            | Self::Damaged(DamagedLink { key, .. }) => key,
        }
    }

    pub fn into_link(self) -> Option<Link> {
        match self {
            Self::Live(link) => Some(link),
            Self::Tombstone(..) | Self::Alias(..) | Self::Damaged(_) => None,
        }
    }

    /// Turns a damaged entry into an error that names it.
    pub fn readable(self) -> StoreResult<Self> {
        match self {
            Self::Damaged(damaged) => Err(damaged.error()),
            entry => Ok(entry),
        }
    }
}

/// What is still known of a link whose row cannot be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DamagedLink {
    pub key: LinkKey,
    pub id: Option<LinkId>,
    /// Also `None` if the owner cannot be read. Only administrators can then delete the link.
    pub owner: Option<OwnerId>,
}

impl DamagedLink {
    pub fn error(&self) -> StoreError {
        StoreError::Damaged(format!(
            "the link `{}` cannot be read; delete it, or restore a backup",
            self.key.name()
        ))
    }
}

/// An entry that points to a link on the same domain. It never changes, and so keeps its name for
/// ever. It answers only while that link lists it in [`ExtraFields::aliases`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FurtherAlias {
    pub key: LinkKey,
    pub origin: Origin,
    pub of: Code,
}

impl FurtherAlias {
    pub const MAX_PER_LINK: usize = 100;
    /// Stores keep this in place of a tombstone's fate.
    pub const STORED_FATE: u8 = 3;

    pub fn entry(&self) -> Entry {
        Entry::Alias(self.key.clone(), self.of.clone())
    }
}

/// What is kept of a deleted or erased link, so that its code is never used again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tombstone {
    pub key: LinkKey,
    pub origin: Origin,
    pub fate: Fate,
}

impl Tombstone {
    /// Substitutes defaults for a damaged origin or fate, since the key alone keeps the code taken.
    pub fn from_stored(key: LinkKey, origin: Option<u8>, fate: Option<u8>) -> Self {
        let origin = origin.and_then(|it| Origin::from_stored(it).ok()).unwrap_or(Origin::Imported);
        let fate = fate.and_then(|it| Fate::from_stored(it).ok()).unwrap_or(Fate::Deleted);
        Self { key, origin, fate }
    }

    pub fn entry(&self) -> Entry {
        Entry::Tombstone(self.key.clone(), self.fate)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Deleted,
    Expired,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Active,
    Scheduled,
    Paused,
    /// The link had a password that an import could not carry over.
    NeedsPassword,
    Expired,
    UsedUp,
    Quarantined,
    Blocked,
    InBin,
}

impl Status {
    pub const ALL: [Self; 9] = [
        Self::Active,
        Self::Scheduled,
        Self::Paused,
        Self::NeedsPassword,
        Self::Expired,
        Self::UsedUp,
        Self::Quarantined,
        Self::Blocked,
        Self::InBin,
    ];

    /// Returns the status of a link that has no campaign controls or restrictions.
    pub fn of(paused: bool, expires_at: Option<Timestamp>, now: Timestamp) -> Self {
        match expires_at {
            Some(expiry) if expiry <= now => Self::Expired,
            _ if paused => Self::Paused,
            _ => Self::Active,
        }
    }

    /// Applies a campaign's controls to the status from [`Self::of`].
    pub fn under(self, campaign: &Campaign, clicks_taken: u64, now: Timestamp) -> Self {
        match self {
            Self::Expired => self,
            _ if campaign.max_clicks.is_some_and(|limit| clicks_taken >= limit.get()) => {
                Self::UsedUp
            }
            Self::Active if campaign.needs_password() => Self::NeedsPassword,
            Self::Active if campaign.starts_at.is_some_and(|start| now < start) => Self::Scheduled,
            _ => self,
        }
    }

    /// Whether visitors get the link's fallback.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Expired | Self::UsedUp)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Scheduled => "scheduled",
            Self::Paused => "paused",
            Self::NeedsPassword => "needs_password",
            Self::UsedUp => "used_up",
            Self::Expired => "expired",
            Self::Quarantined => "quarantined",
            Self::Blocked => "blocked",
            Self::InBin => "in_bin",
        }
    }
}

impl FromStr for Status {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let named = Self::ALL.into_iter().find(|status| status.name().eq_ignore_ascii_case(text));
        let names = || Self::ALL.map(Self::name).join(", ");
        named.ok_or_else(|| InvalidValue(format!("A status is one of {}.", names())))
    }
}

/// The kind of redirect that an owner asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RedirectStatus(u16);

impl RedirectStatus {
    /// Used in answer to a form, because after a 307 a browser would post the form to the
    /// destination.
    pub const SEE_OTHER: Self = Self(303);

    pub fn number(self) -> u16 {
        self.0
    }

    pub fn is_permanent(self) -> bool {
        matches!(self.0, 301 | 308)
    }

    /// Whether a client repeats its method and its body at the destination.
    pub fn keeps_method(self) -> bool {
        matches!(self.0, 307 | 308)
    }

    /// Returns the temporary equivalent, which browsers do not cache.
    pub fn temporary(self) -> Self {
        Self(if self.0 < 307 { 302 } else { 307 })
    }
}

impl Default for RedirectStatus {
    fn default() -> Self {
        Self(302)
    }
}

impl TryFrom<u16> for RedirectStatus {
    type Error = InvalidValue;

    fn try_from(number: u16) -> Result<Self, InvalidValue> {
        match number {
            301 | 302 | 307 | 308 => Ok(Self(number)),
            _ => Err(InvalidValue::new("`redirect_status` is 301, 302, 307 or 308.")),
        }
    }
}
