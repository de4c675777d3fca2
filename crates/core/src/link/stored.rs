//! A link as one value, for stores that keep it whole. Its shape is a stored format.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    Campaign, Code, Destination, Entry, ExtraFields, Fate, FurtherAlias, Import, Label, Link,
    LinkId, LinkKey, LinkSettings, Origin, OwnerId, Safety, Tags, fits_a_header,
    ports::{StoreError, StoreResult},
};

const FORMAT: u8 = 1;

/// The store keeps the link's key and `clicks_taken` in columns of their own.
///
/// This list of fields is frozen, so an unknown name at this level means damage. Later fields go
/// inside `extra`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored<'a> {
    format: u8,
    id: LinkId,
    origin: u8,
    version: u32,
    created_at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owner: Option<OwnerId>,
    long_url: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    title: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    tags: Cow<'a, [String]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    expires_at: Option<Timestamp>,
    paused: bool,
    redirect_status: u16,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    campaign: Option<Cow<'a, Campaign>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    safety: Option<Cow<'a, Safety>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    import: Option<(Timestamp, u64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    extra: Option<Box<RawValue>>,
}

impl Link {
    /// Returns the link as JSON, without its key and `clicks_taken`.
    pub fn to_stored(&self) -> StoreResult<String> {
        let settings = &self.settings;
        let stored = Stored {
            format: FORMAT,
            id: self.id,
            origin: self.origin.to_stored(),
            version: self.version,
            created_at: self.created_at,
            owner: self.owner,
            long_url: settings.destination.as_str().into(),
            title: settings.title.as_ref().map(|title| title.as_str().into()),
            tags: settings.tags.as_slice().into(),
            expires_at: settings.expires_at,
            paused: settings.paused,
            redirect_status: settings.redirect_status.number(),
            campaign: (!settings.campaign.is_plain()).then_some(Cow::Borrowed(&settings.campaign)),
            safety: (self.safety != Safety::default()).then_some(Cow::Borrowed(&self.safety)),
            import: self.import.map(|import| (import.at, import.clicks)),
            extra: settings.extra.to_stored()?,
        };
        serde_json::to_string(&stored).map_err(|_| damaged("a link cannot be written down"))
    }

    pub fn from_stored(key: LinkKey, json: &str, clicks_taken: u64) -> StoreResult<Self> {
        let stored = serde_json::from_str(json).ok().filter(|s: &Stored| s.format == FORMAT);
        let stored = stored.ok_or_else(|| damaged("a link is in an unknown format"))?;
        let link = Self {
            id: stored.id,
            key,
            origin: Origin::from_stored(stored.origin)?,
            version: stored.version,
            created_at: stored.created_at,
            owner: stored.owner,
            settings: LinkSettings {
                destination: Destination::from_stored(stored.long_url.into_owned()),
                title: stored.title.map(|title| Label::from_stored(title.into_owned())),
                tags: Tags::from_stored(stored.tags.into_owned()),
                expires_at: stored.expires_at,
                paused: stored.paused,
                redirect_status: (stored.redirect_status.try_into())
                    .map_err(|_| damaged("a link has an unknown redirect status"))?,
                campaign: stored.campaign.map(Cow::into_owned).unwrap_or_default(),
                extra: ExtraFields::from_stored(stored.extra.as_deref().map(RawValue::get))?,
            },
            safety: stored.safety.map(Cow::into_owned).unwrap_or_default(),
            clicks_taken,
            import: stored.import.map(|(at, clicks)| Import { at, clicks }),
        };
        link.unless_damaged()
    }

    /// Checks a link that was just read. A control character in a destination can only come from
    /// damage.
    pub fn unless_damaged(self) -> StoreResult<Self> {
        if !self.settings.destinations().all(|to| fits_a_header(to.as_str())) {
            return Err(damaged("a destination has a control character"));
        }
        Ok(self)
    }
}

impl Entry {
    /// Reads a row that holds no link. `target` is the column in which a further alias names its link.
    pub fn without_link(key: LinkKey, fate: u8, target: Option<&str>) -> StoreResult<Self> {
        if fate != FurtherAlias::STORED_FATE {
            return Ok(Self::Tombstone(key, Fate::from_stored(fate)?));
        }
        let target = target.ok_or_else(|| damaged("a further alias names no link"))?;
        Ok(Self::Alias(key, Code::from_stored(target)))
    }

    /// Returns the arguments of [`Self::without_link`], or `None` for a link.
    pub fn fate_and_target(&self) -> Option<(u8, Option<&str>)> {
        match self {
            Self::Tombstone(_, fate) => Some((fate.to_stored(), None)),
            Self::Alias(_, of) => Some((FurtherAlias::STORED_FATE, Some(of.as_str()))),
            Self::Live(_) | Self::Damaged(_) => None,
        }
    }
}

impl Origin {
    pub fn to_stored(self) -> u8 {
        match self {
            Self::Generated => 0,
            Self::Alias => 1,
            Self::Imported => 2,
        }
    }

    pub fn from_stored(number: u8) -> StoreResult<Self> {
        let all = [Self::Generated, Self::Alias, Self::Imported];
        let origin = all.into_iter().find(|origin| origin.to_stored() == number);
        origin.ok_or_else(|| damaged("a link has an unknown origin"))
    }
}

impl Fate {
    pub fn to_stored(self) -> u8 {
        match self {
            Self::Deleted => 1,
            Self::Expired => 2,
        }
    }

    pub fn from_stored(number: u8) -> StoreResult<Self> {
        let fate = [Self::Deleted, Self::Expired].into_iter().find(|f| f.to_stored() == number);
        fate.ok_or_else(|| damaged("a link has an unknown fate"))
    }
}

pub(super) fn damaged(what: &str) -> StoreError {
    StoreError::Damaged(what.into())
}

#[cfg(test)]
mod tests;
