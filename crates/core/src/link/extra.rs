//! The link fields that were added after the first release.
//!
//! Every store keeps them as one JSON value, so a new field needs no SQL. A version that does not
//! know a field writes it back unchanged, which allows rolling upgrades.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use siphasher::sip::SipHasher13;

use super::stored::damaged;
use crate::{Authors, Card, Code, Destination, Label, PathTemplate, ports::StoreResult};

/// Add each new link field here, with `#[serde(default, skip_serializing_if = "…")]`.
///
/// The link's history shows the field under its serialized name, so it must not hold a secret.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExtraFields {
    /// Read this through [`Link::authors`](crate::Link::authors).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authors: Option<Authors>,
    /// Where visitors go once the link has expired or is used up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback_url: Option<Destination>,
    /// A forwarded parameter replaces the destination's parameter of the same name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub override_query: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub card: Option<Box<Card>>,
    /// Hides the link from the dashboard's list.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub archived: bool,
    /// Each person's redirect gets a token, with which the destination can report a conversion.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub track_conversions: bool,
    /// A visitor's extra path is appended to the destination's path.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forward_path: bool,
    /// Where visits with an extra path go, whatever `forward_path` says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path_template: Option<PathTemplate>,
    /// The codes of the [further aliases](crate::FurtherAlias) that answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<Code>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip_health_checks: bool,
    /// Visitors get the fallback while their destination is broken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fallback_when_broken: bool,
    /// When the link was moved to the bin. All links of one bulk action share the exact time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binned_at: Option<Timestamp>,
    /// What another program calls the link. It is unique within the link's workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub external_id: Option<Label>,
    /// Read this through [`Link::updated_at`](crate::Link::updated_at).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Timestamp>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

/// The fields of a stored JSON object that only a newer version understands.
pub type UnknownFields = BTreeMap<String, Value>;

/// The stored form. Without the checksum, a field with a damaged name would pass for an unknown
/// field, and the link would silently lose it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored<'a> {
    checksum: u32,
    #[serde(borrow)]
    fields: &'a RawValue,
}

impl ExtraFields {
    /// Whether the link answers for the paths below its code.
    pub fn takes_paths(&self) -> bool {
        self.forward_path || self.path_template.is_some()
    }

    /// Returns the fallback, if the link uses it while a destination is broken.
    pub fn fallback_for_broken(&self) -> Option<&Destination> {
        self.fallback_url.as_ref().filter(|_| self.fallback_when_broken)
    }

    /// Returns the JSON to store, or `None` if no field is set.
    pub fn to_stored(&self) -> StoreResult<Option<Box<RawValue>>> {
        let write = || {
            let fields = &serde_json::value::to_raw_value(self)?;
            serde_json::value::to_raw_value(&Stored { checksum: checksum(fields), fields })
        };
        let json = (*self != Self::default()).then(write).transpose();
        json.map_err(|_| damaged("a link cannot be written down"))
    }

    pub fn from_stored(json: Option<&str>) -> StoreResult<Self> {
        let read = |json| {
            let stored: Stored = serde_json::from_str(json).ok()?;
            (stored.checksum == checksum(stored.fields)).then_some(())?;
            serde_json::from_str(stored.fields.get()).ok()
        };
        let fields = json.map_or(Some(Self::default()), read);
        fields.ok_or_else(|| damaged("a link's extra fields cannot be read"))
    }

    /// Returns the fields that are set, known or not, by their serialized names. Each entry of a
    /// history has its own author and time, so those are left out.
    pub(super) fn for_history(&self) -> BTreeMap<String, Value> {
        let fields = serde_json::to_value(Self { authors: None, updated_at: None, ..self.clone() });
        fields.and_then(serde_json::from_value).unwrap_or_default()
    }

    /// Estimates the memory that the fields take.
    pub fn bytes(&self) -> usize {
        let unknown = self.unknown.iter();
        let unknown = unknown.map(|(name, value)| 32 + name.len() + value.to_string().len());
        let texts = (self.fallback_url.iter().map(Destination::as_str))
            .chain(self.path_template.iter().map(PathTemplate::as_str))
            .chain(self.aliases.iter().map(Code::as_str))
            .chain(self.external_id.iter().map(Label::as_str));
        let card = self.card.as_deref().map(Card::bytes);
        unknown.chain(texts.map(|text| 32 + text.len())).chain(card).sum()
    }
}

fn checksum(fields: &RawValue) -> u32 {
    SipHasher13::new().hash(fields.get().as_bytes()) as u32
}
