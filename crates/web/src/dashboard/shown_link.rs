//! A link, with the texts and paths that pages show for it.

use hopwell_core::{Effect, Label, Link, PublicUrl, Status, health::Health};
use jiff::{SignedDuration, Timestamp};

use super::{
    Frame, format,
    urls::{self, QueryParams},
};

pub(super) struct ShownLink {
    pub link: Link,
    /// The path of the link's page, relative to the dashboard's root.
    pub path: String,
    /// The value that identifies the link in a form.
    pub reference: String,
    pub short_url: String,
    /// The short URL, decoded and without its scheme.
    pub name: String,
    pub health: Health,
    /// Whether the link broke so recently that the name of the day is enough.
    broke_this_week: bool,
}

impl ShownLink {
    pub fn new(link: Link, public_url: &PublicUrl) -> Self {
        let short_url = public_url.short_url(&link.key);
        let (path, name) = (urls::of_link(&link.key), format::readable(&short_url));
        Self {
            reference: urls::reference(&link.key),
            link,
            path,
            short_url,
            name,
            health: Health::default(),
            broke_this_week: false,
        }
    }

    pub fn with_health(self, health: Health, now: Timestamp) -> Self {
        let is_recent = |since| now.duration_since(since) < SignedDuration::from_hours(6 * 24);
        Self { broke_this_week: health.broken_since.is_some_and(is_recent), health, ..self }
    }

    /// Returns "Broken since Tuesday", or `None` if the link is not broken.
    pub fn broken_since(&self, frame: &Frame) -> Option<String> {
        let since = self.health.broken_since?;
        let weekday = frame.zone.to_datetime(since).strftime("%A").to_string();
        Some(format!(
            "Broken since {}",
            if self.broke_this_week { weekday } else { frame.date(&since) }
        ))
    }

    /// Returns "212 clicks", or `None` if there were none since then.
    pub fn clicks_while_broken(&self) -> Option<String> {
        self.health
            .clicks_since
            .filter(|&count| count > 0)
            .map(|count| format::counted(count, "click"))
    }

    /// Returns `name` without the code.
    pub fn base(&self) -> &str {
        self.name.strip_suffix(self.link.key.code.as_str()).unwrap_or_default()
    }

    pub fn title(&self) -> Option<&str> {
        self.link.settings.title.as_ref().map(Label::as_str)
    }

    pub fn destination(&self) -> &str {
        self.link.settings.destination.as_str()
    }

    /// Describes what the link's restrictions mean for a visitor.
    pub fn consequence(&self) -> &'static str {
        match self.link.safety.effect() {
            Effect::Block | Effect::Quarantine => "Visitors are not let through.",
            Effect::Warning => "Visitors see a warning first.",
            Effect::None => "The link works meanwhile.",
        }
    }

    /// Returns a short label for each of the link's campaign controls.
    pub fn controls(&self) -> Vec<String> {
        let campaign = &self.link.settings.campaign;
        let (rules, left) = (campaign.rules.as_slice().len() as u64, self.link.clicks_left());
        let controls = [
            (campaign.password.is_some() && !campaign.needs_password()).then(|| "Password".into()),
            left.filter(|&left| left > 0).map(|left| format::counted(left, "click") + " left"),
            (rules > 0).then(|| format::counted(rules, "rule")),
            (!campaign.split.as_slice().is_empty()).then(|| "A/B test".to_owned()),
            self.link.settings.extra.track_conversions.then(|| "Conversions".to_owned()),
            self.link.settings.extra.takes_paths().then(|| "Go-link".to_owned()),
            self.link.settings.extra.archived.then(|| "Archived".to_owned()),
        ];
        controls.into_iter().flatten().collect()
    }

    /// Returns the path of the home page with the builder filled in from this link.
    pub fn duplicate_path(&self, list: &QueryParams) -> String {
        let owner = self.link.owner.filter(|_| list.get("owner").is_some());
        let params = QueryParams::parse(&owner.map(|id| format!("owner={id}")).unwrap_or_default());
        params.with("duplicate", &self.reference).at("/")
    }

    /// Returns each tag, with the path of the list that is filtered by it.
    pub fn tags(&self, list: &QueryParams) -> Vec<(&str, String)> {
        let tags = self.link.settings.tags.as_slice().iter();
        tags.map(|tag| (tag.as_str(), list.with("tag", tag).at("/"))).collect()
    }
}

/// Returns the label and CSS class of a status's badge. An active link has none.
pub(super) fn badge(status: &Status) -> Option<(&'static str, &'static str)> {
    match status {
        Status::Active => None,
        Status::Scheduled => Some(("Scheduled", "warn")),
        Status::UsedUp => Some(("Used up", "bad")),
        Status::Paused => Some(("Paused", "warn")),
        Status::NeedsPassword => Some(("Needs a password", "warn")),
        Status::Expired => Some(("Expired", "bad")),
        Status::Quarantined => Some(("Quarantined", "bad")),
        Status::InBin => Some(("In the bin", "plain")),
        Status::Blocked => Some(("Blocked", "bad")),
    }
}
