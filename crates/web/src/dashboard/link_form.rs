//! A link's settings as form fields, for both creating and editing.

mod day_and_time;
mod rows;
mod tag_list;
mod utm;

pub(super) use day_and_time::{DayBoundary, read as read_day_and_time};
use hopwell_core::{
    CardPatch, Destination, InvalidValue, Label, LinkSettings, NewPassword, Patch, PathTemplate,
    RedirectStatus, Tags, Utm, campaign::ClickLimit,
};
use hopwell_service::{Denial, Error};
use jiff::tz::TimeZone;
use rows::Rows;
use serde::{Deserialize, Serialize};
pub(super) use tag_list::{split as split_tags, written as written_tag};
pub(super) use utm::UtmFields;

use super::{FieldErrors, frame::zone_named};

pub(super) const REDIRECTS: [(&str, &str); 4] = [
    ("302", "302 Temporary"),
    ("301", "301 Permanent"),
    ("307", "307 Temporary, same method"),
    ("308", "308 Permanent, same method"),
];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LinkFields {
    pub long_url: String,
    pub title: String,
    pub tags: String,
    /// The time zone that the form was rendered in. The viewer's zone may have changed since.
    pub zone: String,
    pub expires_at: String,
    pub expires_at_time: String,
    /// This is empty unless the box is ticked.
    pub paused: String,
    pub redirect_status: String,
    pub starts_at: String,
    pub starts_at_time: String,
    pub forward_query: String,
    pub max_clicks: String,
    /// A field named `password` would be autofilled with the viewer's own password.
    pub link_password: String,
    pub remove_password: String,
    pub fallback_url: String,
    pub override_query: String,
    pub card_title: String,
    pub card_description: String,
    pub card_image_url: String,
    pub archived: String,
    pub track_conversions: String,
    pub forward_path: String,
    pub path_template: String,
    pub skip_health_checks: String,
    pub fallback_when_broken: String,
    #[serde(flatten)]
    pub utm: UtmFields,
    #[serde(flatten)]
    pub rows: Rows,
}

impl LinkFields {
    pub fn of(settings: &LinkSettings, zone: &TimeZone) -> Self {
        // A browser would drop a line break, and the field would then seem to be edited.
        let one_line = |text: &str| text.replace(['\r', '\n'], " ");
        let (expires_at, expires_at_time) = day_and_time::written(settings.expires_at, zone);
        let (starts_at, starts_at_time) = day_and_time::written(settings.campaign.starts_at, zone);
        let (tick, campaign) =
            (|is_on| if is_on { "true" } else { "" }.to_owned(), &settings.campaign);
        let (extra, card) =
            (&settings.extra, settings.extra.card.as_deref().cloned().unwrap_or_default());
        let address =
            |url: &Option<Destination>| url.as_ref().map_or("", Destination::as_str).to_owned();
        Self {
            fallback_url: address(&extra.fallback_url),
            override_query: tick(extra.override_query),
            card_image_url: address(&card.image_url),
            card_title: card.title.unwrap_or_default(),
            card_description: card.description.unwrap_or_default(),
            archived: tick(extra.archived),
            track_conversions: tick(extra.track_conversions),
            forward_path: tick(extra.forward_path),
            path_template: extra.path_template.as_ref().map_or("", PathTemplate::as_str).to_owned(),
            skip_health_checks: tick(extra.skip_health_checks),
            fallback_when_broken: tick(extra.fallback_when_broken),
            utm: UtmFields::of(settings.destination.as_str()),
            long_url: settings.destination.as_str().to_owned(),
            title: one_line(settings.title.as_ref().map_or("", Label::as_str)),
            tags: one_line(&tag_list::join(settings.tags.as_slice())),
            zone: zone.iana_name().unwrap_or_default().to_owned(),
            expires_at,
            expires_at_time,
            paused: tick(settings.paused),
            starts_at,
            starts_at_time,
            forward_query: tick(campaign.forward_query),
            max_clicks: campaign.max_clicks.map(|most| most.get().to_string()).unwrap_or_default(),
            link_password: String::new(),
            remove_password: String::new(),
            rows: Rows::of(&campaign.rules, &campaign.split),
            redirect_status: settings.redirect_status.number().to_string(),
        }
    }

    /// Writes the UTM fields that were changed into the destination. They wait while there is none.
    pub fn apply_utm(&mut self) {
        if !self.long_url.trim().is_empty() {
            self.long_url = self.utm.applied_to(&self.long_url);
            self.utm = UtmFields::of(&self.long_url);
        }
    }

    /// Returns a patch of the fields that differ from `drawn`. Untouched fields thus keep details
    /// that a form cannot show, such as the seconds of an expiry.
    pub fn changes_from(&self, drawn: &Self, zone: &TimeZone, errors: &mut FieldErrors) -> Patch {
        macro_rules! changed {
            ($field:ident, $read:expr) => {
                (self.$field != drawn.$field)
                    .then(|| errors.check(stringify!($field), $read(self.$field.as_str())))
                    .flatten()
            };
        }
        let zone = zone_named(&self.zone).unwrap_or_else(|| zone.clone());
        macro_rules! changed_time {
            ($day:ident, $time:ident, $boundary:expr) => {
                ((&self.$day, &self.$time) != (&drawn.$day, &drawn.$time))
                    .then(|| match self.$day.is_empty() {
                        // Clearing the date is enough to remove the start or expiry.
                        true if self.$time.is_empty() || self.$time == drawn.$time => Ok(None),
                        _ => {
                            day_and_time::read(&self.$day, &self.$time, $boundary, &zone).map(Some)
                        }
                    })
                    .and_then(|time| errors.check(stringify!($day), time))
            };
        }
        let flag = |typed: &String, drawn: &String| (typed != drawn).then_some(!typed.is_empty());
        let [card_title, card_description, card_image_url] = [
            (&self.card_title, &drawn.card_title),
            (&self.card_description, &drawn.card_description),
            (&self.card_image_url, &drawn.card_image_url),
        ]
        .map(|(typed, drawn)| (typed != drawn).then_some(typed.as_str()));
        let [utm, drawn_utm] = [self, drawn].map(|fields| Utm::of(fields.long_url.trim()));
        let typed = self.rows.with_utm(&utm, &drawn.rows, &drawn_utm);
        Patch {
            add_tags: Tags::default(),
            remove_tags: Tags::default(),
            destination: changed!(long_url, Destination::of_link),
            title: changed!(title, Label::title),
            tags: changed!(tags, |text| Tags::parse(&split_tags(text))),
            expires_at: changed_time!(expires_at, expires_at_time, DayBoundary::End),
            paused: flag(&self.paused, &drawn.paused),
            redirect_status: changed!(redirect_status, redirect_status),
            starts_at: changed_time!(starts_at, starts_at_time, DayBoundary::Start),
            forward_query: flag(&self.forward_query, &drawn.forward_query),
            max_clicks: changed!(max_clicks, click_limit),
            password: (changed!(link_password, NewPassword::for_link).map(Some))
                .or((!self.remove_password.is_empty()).then_some(None)),
            rules: (typed.rules != drawn.rows.rules)
                .then(|| errors.check("rules", rows::rules(&typed.rules)))
                .flatten(),
            split: (typed.split != drawn.rows.split)
                .then(|| errors.check("split", rows::split(&typed.split)))
                .flatten(),
            fallback_url: changed!(fallback_url, Destination::fallback),
            override_query: flag(&self.override_query, &drawn.override_query),
            card: errors
                .check("card", CardPatch::parse(card_title, card_description, card_image_url))
                .unwrap_or_default(),
            archived: flag(&self.archived, &drawn.archived),
            track_conversions: flag(&self.track_conversions, &drawn.track_conversions),
            forward_path: flag(&self.forward_path, &drawn.forward_path),
            path_template: changed!(path_template, PathTemplate::optional),
            skip_health_checks: flag(&self.skip_health_checks, &drawn.skip_health_checks),
            fallback_when_broken: flag(&self.fallback_when_broken, &drawn.fallback_when_broken),
            owner: None,
        }
    }

    /// Applies the user's changes since `drawn` on top of `current`, as a three-way merge.
    pub fn carried_over(self, drawn: Self, mut current: Self) -> Self {
        macro_rules! carry {
            ($($($field:ident).+),+) => {$(
                if self.$($field).+ != drawn.$($field).+ {
                    current.$($field).+ = self.$($field).+;
                }
            )+};
        }
        carry!(long_url, title, tags, expires_at, paused, redirect_status, starts_at);
        carry!(expires_at_time, starts_at_time);
        carry!(forward_query, max_clicks, link_password, remove_password, rows.rules, rows.split);
        carry!(
            fallback_url,
            override_query,
            card_title,
            card_description,
            card_image_url,
            archived,
            track_conversions
        );
        carry!(forward_path, path_template, skip_health_checks, fallback_when_broken);
        current.utm = UtmFields::of(&current.long_url);
        current
    }
}

pub(super) fn password_hint(has_password: bool) -> &'static str {
    match has_password {
        true => "The link asks for one. Type a new one to set it.",
        false => "Visitors must enter it. It is never shown again.",
    }
}

/// Puts a use case's refusal beside the field that it is about.
pub(super) fn beside_its_field(error: &Error) -> FieldErrors {
    match error {
        Error::Destination(_) | Error::Unsafe(_) | Error::Denied(Denial::LinkBlocked) => {
            FieldErrors::only("long_url", error)
        }
        Error::Alias(_)
        | Error::AliasTaken
        | Error::BelowGoLink(_)
        | Error::ChannelAliasTaken(_)
        | Error::AliasNeedsAccount => FieldErrors::only("alias", error),
        Error::Fallback(_) => FieldErrors::only("fallback_url", error),
        Error::Setting(invalid) => {
            let label = if invalid.field() == "starts_at" { "The start" } else { "The expiry" };
            FieldErrors::only(invalid.field(), invalid.message(label))
        }
        _ => FieldErrors::only(FieldErrors::FORM, error),
    }
}

fn click_limit(typed: &str) -> Result<Option<ClickLimit>, InvalidValue> {
    let unreadable = |_| InvalidValue::new("Give a whole number, in digits alone.");
    match typed.trim() {
        "" => Ok(None),
        digits => digits.parse::<u64>().map_err(unreadable)?.try_into().map(Some),
    }
}

fn redirect_status(typed: &str) -> Result<RedirectStatus, &'static str> {
    let status = typed.parse::<u16>().ok().and_then(|number| number.try_into().ok());
    status.ok_or("Choose 301, 302, 307 or 308.")
}
