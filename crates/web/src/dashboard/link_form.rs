//! A link's settings as the text of a form, for creating and editing alike.

mod tag_list;

use hopwell_core::{Destination, InvalidValue, Label, LinkSettings, Patch, RedirectStatus, Tags};
use hopwell_service::{Denial, Error};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use serde::{Deserialize, Serialize};
pub(super) use tag_list::{split as split_tags, written as written_tag};

use super::FieldErrors;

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
    pub expires_at: String,
    /// Empty unless the box is ticked.
    pub paused: String,
    pub redirect_status: String,
}

impl LinkFields {
    pub fn of(settings: &LinkSettings, zone: &TimeZone) -> Self {
        // A browser would drop a line break, and the field would then seem to be edited.
        let one_line = |text: &str| text.replace(['\r', '\n'], " ");
        let local = |time| zone.to_datetime(time).strftime("%Y-%m-%dT%H:%M").to_string();
        Self {
            long_url: settings.destination.as_str().to_owned(),
            title: one_line(settings.title.as_ref().map_or("", Label::as_str)),
            tags: one_line(&tag_list::join(settings.tags.as_slice())),
            expires_at: settings.expires_at.map(local).unwrap_or_default(),
            paused: if settings.paused { "true" } else { "" }.to_owned(),
            redirect_status: settings.redirect_status.number().to_string(),
        }
    }

    /// The fields that differ from `drawn`. The others keep what a form cannot show, such as the
    /// seconds of an expiry.
    pub fn changes_from(&self, drawn: &Self, zone: &TimeZone, errors: &mut FieldErrors) -> Patch {
        macro_rules! changed {
            ($field:ident, $read:expr) => {
                (self.$field != drawn.$field)
                    .then(|| errors.check(stringify!($field), $read(self.$field.as_str())))
                    .flatten()
            };
        }
        Patch {
            destination: changed!(long_url, Destination::parse),
            title: changed!(title, Label::title),
            tags: changed!(tags, |text| Tags::parse(&split_tags(text))),
            expires_at: changed!(expires_at, |text| expiry(text, zone)),
            paused: (self.paused != drawn.paused).then_some(!self.paused.is_empty()),
            redirect_status: changed!(redirect_status, redirect_status),
        }
    }

    /// `current`, with what was typed over `drawn` typed over it in turn.
    pub fn carried_over(mut self, mut drawn: Self, mut current: Self) -> Self {
        for ((typed, drawn), current) in
            self.each().into_iter().zip(drawn.each()).zip(current.each())
        {
            if typed != drawn {
                std::mem::swap(typed, current);
            }
        }
        current
    }

    fn each(&mut self) -> [&mut String; 6] {
        let Self { long_url, title, tags, expires_at, paused, redirect_status } = self;
        [long_url, title, tags, expires_at, paused, redirect_status]
    }
}

/// Puts a use case's refusal beside the field that it is about.
pub(super) fn beside_its_field(error: &Error) -> FieldErrors {
    match error {
        Error::Destination(_) | Error::Unsafe(_) | Error::Denied(Denial::LinkBlocked) => {
            FieldErrors::only("long_url", error)
        }
        Error::Alias(_) | Error::AliasTaken | Error::AliasNeedsAccount => {
            FieldErrors::only("alias", error)
        }
        Error::Value(InvalidValue(cause)) if cause.starts_with("`expires_at`") => {
            FieldErrors::only("expires_at", cause.replace("`expires_at`", "The expiry"))
        }
        _ => FieldErrors::only(FieldErrors::FORM, error),
    }
}

fn expiry(typed: &str, zone: &TimeZone) -> Result<Option<Timestamp>, &'static str> {
    if typed.is_empty() {
        return Ok(None);
    }
    let time = typed.parse::<DateTime>().and_then(|local| zone.to_timestamp(local));
    let time = time.map_err(|_| "Give a date and a time, such as 2031-01-01T09:00.")?;
    Ok(Some(hopwell_core::time::whole_seconds(time)))
}

fn redirect_status(typed: &str) -> Result<RedirectStatus, &'static str> {
    let status = typed.parse::<u16>().ok().and_then(|number| number.try_into().ok());
    status.ok_or("Choose 301, 302, 307 or 308.")
}
