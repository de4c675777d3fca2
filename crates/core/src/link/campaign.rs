//! The controls that make a link more than a plain redirect.

mod codes;
mod query;
mod rules;
mod split;

pub use codes::{UnknownCode, country_codes};
use jiff::Timestamp;
pub(crate) use query::{Address, name_of};
pub use query::{is_qr_marker, with_query};
pub use rules::{Profile, Rule, Rules, preferred_language};
use serde::{Deserialize, Serialize};
pub use split::{Split, Variant};

use crate::{Destination, InvalidValue, PasswordHash, UnknownFields};

/// Stores keep this as JSON, so its shape is a stored format. Every field is required, so that a
/// damaged name is detected and cannot lift a limit. New fields go in [`crate::ExtraFields`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Campaign {
    #[serde(deserialize_with = "Option::deserialize")]
    pub starts_at: Option<Timestamp>,
    pub forward_query: bool,
    #[serde(deserialize_with = "Option::deserialize")]
    pub max_clicks: Option<ClickLimit>,
    #[serde(deserialize_with = "Option::deserialize")]
    pub password: Option<PasswordHash>,
    pub rules: Rules,
    pub split: Split,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl Campaign {
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    /// Whether visitors may be sent to different places.
    pub fn has_variants(&self) -> bool {
        self.destinations().next().is_some()
    }

    /// Whether only visitors who pass a password or a click limit may learn the destination.
    pub fn is_gated(&self) -> bool {
        self.password.is_some() || self.max_clicks.is_some()
    }

    /// Whether the link's password was lost in an import, so that nobody can open the link.
    pub fn needs_password(&self) -> bool {
        self.password.as_ref().is_some_and(PasswordHash::is_lost)
    }

    pub fn destinations(&self) -> impl Iterator<Item = &Destination> + Send {
        let of_rules = self.rules.as_slice().iter().map(|rule| &rule.long_url);
        of_rules.chain(self.split.as_slice().iter().map(|variant| &variant.long_url))
    }

    /// Estimates the memory that the rules and variants take.
    pub fn bytes(&self) -> usize {
        let conditions = self.rules.as_slice().iter().flat_map(Rule::conditions);
        let addresses = self.destinations().map(|to| 150 + to.as_str().len());
        conditions.map(|values| 56 * values.len()).chain(addresses).sum()
    }

    /// Picks a visitor's destination, or returns `None` for the link's own. `lot` is the visitor's
    /// random number for the split.
    pub fn destination_for(&self, visitor: &Profile, lot: u64) -> Option<&Destination> {
        let of_rule = self.rules.first_match(visitor).map(|(_, rule)| &rule.long_url);
        of_rule.or_else(|| self.split.pick(lot))
    }
}

/// How many people a link lets through.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClickLimit(u64);

impl ClickLimit {
    const MAX_CLICKS: u64 = 1_000_000_000_000;

    pub fn get(self) -> u64 {
        self.0
    }
}

impl TryFrom<u64> for ClickLimit {
    type Error = InvalidValue;

    fn try_from(clicks: u64) -> Result<Self, InvalidValue> {
        if !(1..=Self::MAX_CLICKS).contains(&clicks) {
            return Err(InvalidValue(format!("A click limit is from 1 to {}.", Self::MAX_CLICKS)));
        }
        Ok(Self(clicks))
    }
}

#[cfg(test)]
mod tests;
