//! A link, with what pages say about it.

use hopwell_core::{Effect, Label, Link, PublicUrl, Status};

use super::{
    format,
    urls::{self, Choices},
};

pub(super) struct ShownLink {
    pub link: Link,
    /// Of its page, under the root.
    pub path: String,
    /// What a form calls it.
    pub reference: String,
    pub short_url: String,
    /// The short URL as one would say it.
    pub name: String,
}

impl ShownLink {
    pub fn new(link: Link, public_url: &PublicUrl) -> Self {
        let short_url = public_url.short_url(&link.key);
        let (path, name) = (urls::of_link(&link.key), format::readable(&short_url));
        Self { reference: urls::reference(&link.key), link, path, short_url, name }
    }

    /// The name without the code.
    pub fn site(&self) -> &str {
        self.name.strip_suffix(self.link.key.code.as_str()).unwrap_or_default()
    }

    pub fn title(&self) -> Option<&str> {
        self.link.settings.title.as_ref().map(Label::as_str)
    }

    pub fn destination(&self) -> &str {
        self.link.settings.destination.as_str()
    }

    /// What its restrictions mean for a visitor.
    pub fn consequence(&self) -> &'static str {
        match self.link.safety.effect() {
            Effect::Block | Effect::Quarantine => "Visitors are not let through.",
            Effect::Warning => "Visitors see a warning first.",
            Effect::None => "The link works meanwhile.",
        }
    }

    /// A word or two for each control that decides what a visitor meets.
    pub fn controls(&self) -> Vec<String> {
        let campaign = &self.link.settings.campaign;
        let (rules, left) = (campaign.rules.as_slice().len() as u64, self.link.clicks_left());
        let controls = [
            (campaign.password.is_some() && !campaign.needs_password()).then(|| "Password".into()),
            left.filter(|&left| left > 0).map(|left| format::counted(left, "click") + " left"),
            (rules > 0).then(|| format::counted(rules, "rule")),
            (!campaign.split.as_slice().is_empty()).then(|| "Split".to_owned()),
        ];
        controls.into_iter().flatten().collect()
    }

    /// Each tag, and the path of a list that is narrowed to it.
    pub fn tags(&self, list: &Choices) -> Vec<(&str, String)> {
        let tags = self.link.settings.tags.as_slice().iter();
        tags.map(|tag| (tag.as_str(), list.with("tag", tag).at("/"))).collect()
    }
}

/// A status's badge and its tone. An active link goes without.
pub(super) fn badge(status: &Status) -> Option<(&'static str, &'static str)> {
    match status {
        Status::Active => None,
        Status::Scheduled => Some(("Scheduled", "warn")),
        Status::UsedUp => Some(("Used up", "bad")),
        Status::Paused => Some(("Paused", "warn")),
        Status::NeedsPassword => Some(("Needs a password", "warn")),
        Status::Expired => Some(("Expired", "bad")),
        Status::Quarantined => Some(("Quarantined", "bad")),
        Status::Blocked => Some(("Blocked", "bad")),
    }
}
