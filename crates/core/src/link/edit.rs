//! Editing a link, and the history entries that record edits.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Campaign, CardPatch, Destination, ExtraFields, Label, Link, LinkSettings, NewPassword, OwnerId,
    PathTemplate, RedirectStatus, Restriction, Safety, Tags, UserId,
    campaign::{ClickLimit, Rules, Split},
};

/// The settings to replace. `None` leaves a setting unchanged.
#[derive(Debug, Clone, Default)]
pub struct Patch {
    /// The workspace to move the link to. It is not one of the link's settings.
    pub owner: Option<OwnerId>,
    pub destination: Option<Destination>,
    pub title: Option<Option<Label>>,
    pub tags: Option<Tags>,
    /// An edit applies these two after `tags`, because the result may be too many tags.
    pub add_tags: Tags,
    pub remove_tags: Tags,
    pub expires_at: Option<Option<Timestamp>>,
    pub paused: Option<bool>,
    pub redirect_status: Option<RedirectStatus>,
    pub starts_at: Option<Option<Timestamp>>,
    pub forward_query: Option<bool>,
    pub max_clicks: Option<Option<ClickLimit>>,
    pub password: Option<Option<NewPassword>>,
    pub rules: Option<Rules>,
    pub split: Option<Split>,
    pub fallback_url: Option<Option<Destination>>,
    pub override_query: Option<bool>,
    pub card: CardPatch,
    pub archived: Option<bool>,
    pub track_conversions: Option<bool>,
    pub forward_path: Option<bool>,
    pub path_template: Option<Option<PathTemplate>>,
    pub skip_health_checks: Option<bool>,
    pub fallback_when_broken: Option<bool>,
}

impl Patch {
    /// Applies the patch. For a new password it only removes the old one, and the caller stores the
    /// hash.
    pub fn applied_to(self, old: LinkSettings) -> LinkSettings {
        let campaign = Campaign {
            starts_at: self.starts_at.unwrap_or(old.campaign.starts_at),
            forward_query: self.forward_query.unwrap_or(old.campaign.forward_query),
            max_clicks: self.max_clicks.unwrap_or(old.campaign.max_clicks),
            password: old.campaign.password.filter(|_| self.password.is_none()),
            rules: self.rules.unwrap_or(old.campaign.rules),
            split: self.split.unwrap_or(old.campaign.split),
            unknown: old.campaign.unknown,
        };
        LinkSettings {
            destination: self.destination.unwrap_or(old.destination),
            title: self.title.unwrap_or(old.title),
            tags: self.tags.unwrap_or(old.tags),
            expires_at: self.expires_at.unwrap_or(old.expires_at),
            paused: self.paused.unwrap_or(old.paused),
            redirect_status: self.redirect_status.unwrap_or(old.redirect_status),
            campaign,
            extra: ExtraFields {
                fallback_url: self.fallback_url.unwrap_or(old.extra.fallback_url),
                override_query: self.override_query.unwrap_or(old.extra.override_query),
                card: self.card.applied_to(old.extra.card),
                archived: self.archived.unwrap_or(old.extra.archived),
                track_conversions: self.track_conversions.unwrap_or(old.extra.track_conversions),
                forward_path: self.forward_path.unwrap_or(old.extra.forward_path),
                path_template: self.path_template.unwrap_or(old.extra.path_template),
                skip_health_checks: self.skip_health_checks.unwrap_or(old.extra.skip_health_checks),
                fallback_when_broken: (self.fallback_when_broken)
                    .unwrap_or(old.extra.fallback_when_broken),
                ..old.extra
            },
        }
    }
}

/// One entry in a link's history.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// The version that the change made.
    pub version: u32,
    pub at: Timestamp,
    /// `None` for what the server decided by itself.
    pub by: Option<UserId>,
    /// Why the link was restricted or released.
    pub reason: Option<String>,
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
    /// Returns the next version and its history entry, or `None` if `revise` changes nothing.
    pub fn revised(
        &self,
        by: Option<UserId>,
        at: Timestamp,
        revise: impl FnOnce(&mut Self),
    ) -> Option<(Self, Change)> {
        let mut next = self.clone();
        revise(&mut next);
        (next != *self).then(|| self.followed_by(next, by, at))
    }

    /// Returns the next version and its history entry, even if `next` changes nothing.
    pub fn followed_by(&self, next: Self, by: Option<UserId>, at: Timestamp) -> (Self, Change) {
        let mut next = Self { version: self.version + 1, ..next };
        next.settings.extra.updated_at = Some(at);
        let change = next.change_from(self, by, at);
        (next, change)
    }

    /// Returns the first history entry of a link that is restricted from its creation.
    pub fn first_change(&self) -> Option<Change> {
        (!self.safety.restrictions().is_empty()).then(|| {
            let unrestricted = Self { safety: Safety::default(), ..self.clone() };
            self.change_from(&unrestricted, None, self.created_at)
        })
    }

    fn change_from(&self, old: &Self, by: Option<UserId>, at: Timestamp) -> Change {
        let mut fields: BTreeMap<_, _> = (old.recorded_fields().into_iter())
            .zip(self.recorded_fields())
            .filter(|(old, new)| old != new)
            .map(|((name, from), (_, to))| (name.to_owned(), FieldChange { from, to }))
            .collect();
        let [from, to] = [old, self].map(|link| link.settings.extra.for_history());
        for name in from.keys().chain(to.keys()).filter(|&name| from.get(name) != to.get(name)) {
            // A flag is not stored while it is off.
            let is_flag = [&from, &to].iter().any(|it| it.get(name).is_some_and(Value::is_boolean));
            let unset = if is_flag { json!(false) } else { Value::Null };
            let [from, to] = [&from, &to].map(|fields| fields.get(name).unwrap_or(&unset).clone());
            fields.insert(name.clone(), FieldChange { from, to });
        }
        // No hash goes into the history, so a new password shows as `true` before and after.
        let [from, to] = [old, self].map(|link| &link.settings.campaign.password);
        if from != to {
            let [from, to] = [from, to].map(|password| json!(password.is_some()));
            fields.insert("has_password".to_owned(), FieldChange { from, to });
        }
        let [from, to] = [old, self].map(|link| json!(link.status(at).name()));
        if old.safety != self.safety && from != to {
            fields.insert("status".to_owned(), FieldChange { from, to });
        }
        let earlier = old.safety.restrictions();
        let imposed = self.safety.restrictions().iter().filter(|one| !earlier.contains(one));
        let reason = imposed.map(Restriction::reason).reduce(|all, one| all + " " + &one);
        Change { version: self.version, at, by, reason, fields }
    }

    fn recorded_fields(&self) -> [(&'static str, Value); 13] {
        let LinkSettings {
            destination,
            title,
            tags,
            expires_at,
            paused,
            redirect_status,
            campaign,
            extra: _,
        } = &self.settings;
        [
            ("long_url", json!(destination.as_str())),
            ("title", json!(title.as_ref().map(Label::as_str))),
            ("tags", json!(tags.as_slice())),
            ("expires_at", json!(expires_at)),
            ("paused", json!(paused)),
            ("redirect_status", json!(redirect_status.number())),
            ("starts_at", json!(campaign.starts_at)),
            ("forward_query", json!(campaign.forward_query)),
            ("max_clicks", json!(campaign.max_clicks)),
            ("rules", json!(campaign.rules)),
            ("split", json!(campaign.split)),
            ("owner_id", json!(self.owner)),
            ("restrictions", self.safety.restrictions().iter().map(Restriction::kind).collect()),
        ]
    }
}
