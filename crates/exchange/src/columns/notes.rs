//! What a person should check, where a column was read in the likelier of two ways.

use jiff::tz::TimeZone;

use super::{Columns, Field, Profile};
use crate::{
    error::quoted,
    value::{address, date},
};

impl Columns {
    pub fn notes(&self, profiles: &[Profile], zone: &TimeZone) -> Vec<String> {
        let notes = [self.folder(profiles), self.zone(zone), self.strange_statuses(profiles)];
        notes.into_iter().flatten().filter(|_| !self.is_ours).collect()
    }

    fn folder(&self, profiles: &[Profile]) -> Option<String> {
        let example = |field| profiles[*self.of(field).first()?].example.as_deref();
        let (code, link) = (example(Field::Code)?, example(Field::ShortUrl)?);
        let (_, path) = address::host_and_path(link)?;
        let folder = path.strip_suffix(code)?.strip_suffix('/').filter(|it| !it.is_empty())?;
        Some(format!(
            "The folder {} of short links such as {} is not part of their codes. For them to keep \
             working, end the server's public_url in it, or remove the column of codes.",
            quoted(folder),
            quoted(link),
        ))
    }

    fn zone(&self, zone: &TimeZone) -> Option<String> {
        let names_zone = |heading: &&String| {
            heading.split(['(', ')', '[', ']']).skip(1).any(date::is_zone_other_than_utc)
        };
        let dates = [Field::CreatedAt, Field::ExpiresAt, Field::StartsAt];
        let columns = dates.iter().flat_map(|&field| self.of(field));
        let heading = columns.map(|&column| &self.headings[column]).find(names_zone)?;
        (zone.iana_name() == Some("UTC")).then(|| {
            format!(
                "The heading {} names a time zone, but times with no offset are read in UTC. Give \
                 their zone with `tz`.",
                quoted(heading)
            )
        })
    }

    fn strange_statuses(&self, profiles: &[Profile]) -> Option<String> {
        let words = self.of(Field::Status).iter().flat_map(|&at| &profiles[at].strange_statuses);
        let words: Vec<_> = words.take(10).map(|word| quoted(word)).collect();
        (!words.is_empty()).then(|| {
            format!(
                "Links with a status that is not known ({}) arrive active. Write \"paused\" for \
                 those that should not.",
                words.join(", ")
            )
        })
    }
}
