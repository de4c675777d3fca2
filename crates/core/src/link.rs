//! A link, and what is left of it afterwards.

pub(crate) mod alias;
pub(crate) mod arrival;
pub mod campaign;
pub(crate) mod code;
pub(crate) mod destination;
pub(crate) mod domain;
pub(crate) mod edit;
pub(crate) mod extra;
pub(crate) mod labels;
pub(crate) mod listing;
pub mod mint;
pub(crate) mod public_url;
pub(crate) mod stored;
pub(crate) mod submission;

use std::str::FromStr;

use jiff::Timestamp;

use crate::{
    Campaign, Destination, Effect, ExtraFields, InvalidValue, Label, LinkId, LinkKey, Safety, Tags,
    UserId,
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
    /// `None` for a link made without an account.
    pub owner: Option<UserId>,
    pub settings: LinkSettings,
    pub safety: Safety,
    /// The people let through while it had a click limit. Only the store raises this, and without
    /// a new version.
    pub clicks_taken: u64,
    pub import: Option<Import>,
}

impl Link {
    pub fn status(&self, now: Timestamp) -> Status {
        match self.safety.effect() {
            Effect::Block => Status::Blocked,
            Effect::Quarantine => Status::Quarantined,
            _ => Status::of(self.settings.paused, self.settings.expires_at, now).under(
                &self.settings.campaign,
                self.clicks_taken,
                now,
            ),
        }
    }

    /// When its retention begins. A link that arrives long expired gets the whole of it too.
    pub fn retained_from(&self) -> Option<Timestamp> {
        let expiry = self.settings.expires_at?;
        Some(self.import.map_or(expiry, |import| import.at.max(expiry)))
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

    /// Roughly the memory that its texts take.
    pub fn bytes(&self) -> usize {
        let texts = self.tags.as_slice().iter().map(String::as_str);
        let texts = texts.chain(self.title.iter().map(Label::as_str));
        let own = texts.chain([self.destination.as_str()]).map(|text| 32 + text.len());
        own.sum::<usize>() + self.campaign.bytes() + self.extra.bytes()
    }

    /// Everywhere that the link can lead. Each is checked against the lists.
    pub fn destinations(&self) -> impl Iterator<Item = &Destination> + Send {
        std::iter::once(&self.destination).chain(self.campaign.destinations())
    }
}

/// How a link came by its code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Minted from an id, and answering to its exact spelling only.
    Generated,
    /// Chosen, and holding every letter case of its spelling.
    Alias,
    /// Given by an import, and answering to its exact spelling only.
    Imported,
}

/// What an import decided about a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Import {
    /// In whole seconds.
    pub at: Timestamp,
    /// The total that it came with, so that a repeat can finish telling analytics.
    pub clicks: u64,
}

/// What a store holds under a key. A key that has an entry has one for ever.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "nearly every entry is live")]
pub enum Entry {
    Live(Link),
    Tombstone(LinkKey, Fate),
    Damaged(DamagedLink),
}

impl Entry {
    pub fn key(&self) -> &LinkKey {
        match self {
            Self::Live(Link { key, .. })
            | Self::Tombstone(key, _)
            | Self::Damaged(DamagedLink { key, .. }) => key,
        }
    }

    pub fn into_link(self) -> Option<Link> {
        match self {
            Self::Live(link) => Some(link),
            Self::Tombstone(..) | Self::Damaged(_) => None,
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
    /// `None` also if that cannot be read, which leaves the link to administrators.
    pub owner: Option<UserId>,
}

impl DamagedLink {
    pub fn error(&self) -> StoreError {
        StoreError::Damaged(format!(
            "the link `{}` cannot be read; delete it, or restore a backup",
            self.key.name()
        ))
    }
}

/// All that is kept of a link that is gone, so that its code is never used again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tombstone {
    pub key: LinkKey,
    pub origin: Origin,
    pub fate: Fate,
}

impl Tombstone {
    /// With its key, a tombstone does its job whatever else of it is damaged.
    pub fn from_stored(key: LinkKey, origin: Option<u8>, fate: Option<u8>) -> Self {
        let origin = origin.and_then(|it| Origin::from_stored(it).ok()).unwrap_or(Origin::Imported);
        let fate = fate.and_then(|it| Fate::from_stored(it).ok()).unwrap_or(Fate::Deleted);
        Self { key, origin, fate }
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
    /// It had a password that an import could not bring along.
    NeedsPassword,
    Expired,
    UsedUp,
    Quarantined,
    Blocked,
}

impl Status {
    pub const ALL: [Self; 8] = [
        Self::Active,
        Self::Scheduled,
        Self::Paused,
        Self::NeedsPassword,
        Self::Expired,
        Self::UsedUp,
        Self::Quarantined,
        Self::Blocked,
    ];

    /// Of a plain link.
    pub fn of(paused: bool, expires_at: Option<Timestamp>, now: Timestamp) -> Self {
        match expires_at {
            Some(expiry) if expiry <= now => Self::Expired,
            _ if paused => Self::Paused,
            _ => Self::Active,
        }
    }

    /// What a campaign makes of the status of a plain link.
    pub fn under(self, campaign: &Campaign, clicks_taken: u64, now: Timestamp) -> Self {
        match self {
            Self::Expired => self,
            _ if campaign.max_clicks.is_some_and(|most| clicks_taken >= most.get()) => Self::UsedUp,
            Self::Active if campaign.needs_password() => Self::NeedsPassword,
            Self::Active if campaign.starts_at.is_some_and(|start| now < start) => Self::Scheduled,
            _ => self,
        }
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
    /// The answer to a form. After a 307 a browser would send the form on to the destination.
    pub const SEE_OTHER: Self = Self(303);

    pub fn number(self) -> u16 {
        self.0
    }

    pub fn is_permanent(self) -> bool {
        matches!(self.0, 301 | 308)
    }

    /// The like of it that no browser remembers.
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
