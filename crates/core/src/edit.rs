//! Changing a link, and the record of the change.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Destination, Label, Link, LinkSettings, RedirectStatus, Tags, UserId};

/// The settings to replace. `None` leaves one as it is.
#[derive(Debug, Clone, Default)]
pub struct Patch {
    pub destination: Option<Destination>,
    pub title: Option<Option<Label>>,
    pub tags: Option<Tags>,
    pub expires_at: Option<Option<Timestamp>>,
    pub paused: Option<bool>,
    pub redirect_status: Option<RedirectStatus>,
}

impl Patch {
    pub fn applied_to(self, old: LinkSettings) -> LinkSettings {
        LinkSettings {
            destination: self.destination.unwrap_or(old.destination),
            title: self.title.unwrap_or(old.title),
            tags: self.tags.unwrap_or(old.tags),
            expires_at: self.expires_at.unwrap_or(old.expires_at),
            paused: self.paused.unwrap_or(old.paused),
            redirect_status: self.redirect_status.unwrap_or(old.redirect_status),
        }
    }
}

/// One entry in a link's history.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// The version that the change made.
    pub version: u32,
    pub at: Timestamp,
    pub by: UserId,
    /// Keyed by the fields' public names.
    pub fields: BTreeMap<String, FieldChange>,
}

/// Stores keep this as JSON, so its shape is a stored format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldChange {
    pub from: Value,
    pub to: Value,
}

impl Link {
    /// The next version and its history entry, or `None` if `revise` changes nothing.
    pub fn revised(
        &self,
        by: UserId,
        at: Timestamp,
        revise: impl FnOnce(&mut Self),
    ) -> Option<(Self, Change)> {
        let mut next = self.clone();
        revise(&mut next);
        next.version = self.version + 1;
        let fields: BTreeMap<_, _> = (self.recorded_fields().into_iter())
            .zip(next.recorded_fields())
            .filter(|(old, new)| old != new)
            .map(|((name, from), (_, to))| (name.to_owned(), FieldChange { from, to }))
            .collect();
        let change = Change { version: next.version, at, by, fields };
        (!change.fields.is_empty()).then_some((next, change))
    }

    fn recorded_fields(&self) -> [(&'static str, Value); 7] {
        let LinkSettings { destination, title, tags, expires_at, paused, redirect_status } =
            &self.settings;
        [
            ("long_url", json!(destination.as_str())),
            ("title", json!(title.as_ref().map(Label::as_str))),
            ("tags", json!(tags.as_slice())),
            ("expires_at", json!(expires_at)),
            ("paused", json!(paused)),
            ("redirect_status", json!(redirect_status.number())),
            ("owner_id", json!(self.owner)),
        ]
    }
}
