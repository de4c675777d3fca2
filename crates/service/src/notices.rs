//! Notices about link settings that are accepted but have no effect.

use hopwell_core::{LinkSettings, Patch, Utm};

use crate::{PlaceSource, Service};

const MAX_UNKNOWN_CODES_NAMED: usize = 5;
/// Braces are encoded in an address's path, but not in its query.
const PLACEHOLDERS: [&str; 4] = ["{1}", "{path}", "%7B1%7D", "%7Bpath%7D"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notice {
    /// The field's name in the API.
    pub field: &'static str,
    pub text: String,
}

impl Notice {
    pub const DESTINATION: &str = "long_url";
    pub const RULES: &str = "rules";
    pub const SPLIT: &str = "split";
    pub const FALLBACK: &str = "fallback_url";
    pub const OVERRIDE_QUERY: &str = "override_query";
    pub const FALLBACK_WHEN_BROKEN: &str = "fallback_when_broken";
    pub const FORWARD_PATH: &str = "forward_path";
}

impl Service {
    /// Returns the notices about the fields that `patch` has set.
    pub fn notices_after(&self, patch: &Patch, settings: &LinkSettings) -> Vec<Notice> {
        let mut notices = self.notices(settings);
        notices.retain(|notice| match notice.field {
            Notice::DESTINATION => patch.destination.is_some(),
            Notice::FALLBACK => patch.fallback_url.is_some(),
            Notice::OVERRIDE_QUERY => patch.override_query.is_some(),
            Notice::FALLBACK_WHEN_BROKEN => patch.fallback_when_broken.is_some(),
            Notice::FORWARD_PATH => patch.forward_path.is_some() || patch.destination.is_some(),
            Notice::SPLIT => patch.split.is_some(),
            _ => patch.rules.is_some(),
        });
        notices
    }

    /// Leaves out the notice about an unused destination, because a new link needs one even with a
    /// split.
    pub fn notices_on_new(&self, settings: &LinkSettings) -> Vec<Notice> {
        let mut notices = self.notices(settings);
        notices.retain(|notice| notice.field != Notice::DESTINATION);
        notices
    }

    pub fn notices(&self, settings: &LinkSettings) -> Vec<Notice> {
        let (rules, split) = (&settings.campaign.rules, settings.campaign.split.as_slice());
        let mut notices = Vec::new();
        let mut add = |field, text: &str| notices.push(Notice { field, text: text.to_owned() });
        if !split.is_empty() {
            add(
                Notice::DESTINATION,
                "The split is used in place of this link's own destination. To send visitors \
                 elsewhere, change the split or remove it.",
            );
        }
        let has_utm = |url: &str| !Utm::of(url).is_empty();
        if has_utm(settings.destination.as_str())
            && split.iter().any(|variant| !has_utm(variant.long_url.as_str()))
        {
            add(
                Notice::SPLIT,
                "A variant has no UTM parameters, and its visitors do not get those of the link's own destination.",
            );
        }
        let can_end = settings.expires_at.is_some() || settings.campaign.max_clicks.is_some();
        if settings.extra.fallback_url.is_some() && !can_end && !settings.extra.fallback_when_broken
        {
            add(
                Notice::FALLBACK,
                "The fallback is not used until the link has an expiry or a click limit.",
            );
        }
        let obstacle = match () {
            () if settings.extra.fallback_url.is_none() => Some("The link has no fallback."),
            () if self.watchdog.config().is_none() => {
                Some("This server does not check destinations.")
            }
            () => settings.exemption(),
        };
        if let Some(obstacle) = obstacle.filter(|_| settings.extra.fallback_when_broken) {
            let text =
                format!("No visitor gets a fallback while the destination is broken. {obstacle}");
            add(Notice::FALLBACK_WHEN_BROKEN, &text);
        }
        let is_placeholder = |name: &&str| settings.destination.as_str().contains(name);
        if settings.extra.forward_path && PLACEHOLDERS.iter().any(is_placeholder) {
            add(
                Notice::FORWARD_PATH,
                "A placeholder in the destination is not filled in. Put it in the path template.",
            );
        }
        if settings.extra.override_query && !settings.campaign.forward_query {
            add(
                Notice::OVERRIDE_QUERY,
                "The visitor's parameters replace nothing, because the link does not pass the query on.",
            );
        }
        if self.place_source() == PlaceSource::Nothing
            && rules.as_slice().iter().any(|rule| !rule.country.is_empty())
        {
            add(
                Notice::RULES,
                "This server does not know visitors' countries, so a rule with a country never \
                 matches. Whoever runs it can set geoip or country_header.",
            );
        }
        for unknown in rules.unknown_codes().take(MAX_UNKNOWN_CODES_NAMED) {
            add(Notice::RULES, &unknown.message());
        }
        notices
    }
}
