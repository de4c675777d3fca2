//! A link, and what is left of it afterwards.

use std::str::FromStr;

use jiff::Timestamp;

use crate::{Destination, Effect, InvalidValue, Label, LinkId, LinkKey, Safety, Tags, UserId};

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
}

impl Link {
    pub fn status(&self, now: Timestamp) -> Status {
        match self.safety.effect() {
            Effect::Block => Status::Blocked,
            Effect::Quarantine => Status::Quarantined,
            _ => Status::of(self.settings.paused, self.settings.expires_at, now),
        }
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
        }
    }

    /// Everywhere that the link can lead. Each is checked against the lists.
    pub fn destinations(&self) -> impl Iterator<Item = &Destination> + Send {
        std::iter::once(&self.destination)
    }
}

/// How a link came by its code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Minted from an id, and answering to its exact spelling only.
    Generated,
    /// Chosen, and holding every letter case of its spelling.
    Alias,
}

/// What a store holds under a key. A key that has an entry has one for ever.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "nearly every entry is live")]
pub enum Entry {
    Live(Link),
    Tombstone(LinkKey, Fate),
}

impl Entry {
    pub fn key(&self) -> &LinkKey {
        match self {
            Self::Live(Link { key, .. }) | Self::Tombstone(key, _) => key,
        }
    }

    pub fn into_link(self) -> Option<Link> {
        match self {
            Self::Live(link) => Some(link),
            Self::Tombstone(..) => None,
        }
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
    Paused,
    Expired,
    Quarantined,
    Blocked,
}

impl Status {
    pub fn of(paused: bool, expires_at: Option<Timestamp>, now: Timestamp) -> Self {
        match expires_at {
            Some(expiry) if expiry <= now => Self::Expired,
            _ if paused => Self::Paused,
            _ => Self::Active,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Paused => "paused",
            Self::Expired => "expired",
            Self::Quarantined => "quarantined",
            Self::Blocked => "blocked",
        }
    }
}

impl FromStr for Status {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        [Self::Active, Self::Paused, Self::Expired, Self::Quarantined, Self::Blocked]
            .into_iter()
            .find(|status| status.name().eq_ignore_ascii_case(text))
            .ok_or_else(|| {
                InvalidValue::new("A status is active, paused, expired, quarantined or blocked.")
            })
    }
}

/// The kind of redirect that an owner asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RedirectStatus(u16);

impl RedirectStatus {
    pub fn number(self) -> u16 {
        self.0
    }

    pub fn is_permanent(self) -> bool {
        matches!(self.0, 301 | 308)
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
