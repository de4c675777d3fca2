//! Notes about a file as a whole, for the user to check.

use std::collections::BTreeSet;

use super::{Columns, Field, Profile};
use crate::{error::quoted, product::Product, value::address};

const MAX_NAMED_COLUMNS: usize = 10;

impl Columns {
    /// `left_out` lists the parts of a JSON document that contain addresses but are not rows.
    pub fn notes(
        &self,
        profiles: &[Profile],
        left_out: &BTreeSet<String>,
        ignores_case: Option<bool>,
    ) -> Vec<String> {
        let notes = [
            self.unread_addresses(profiles, left_out),
            self.folder(profiles),
            self.of_product().map(str::to_owned),
            self.letter_case(ignores_case),
        ];
        notes.into_iter().flatten().collect()
    }

    fn unread_addresses(&self, profiles: &[Profile], parts: &BTreeSet<String>) -> Option<String> {
        let is_unread = |&at: &usize| self.fields[at].is_none() && profiles[at].has_address;
        let name = |at: usize| match self.headings[at].as_str() {
            "" => format!("column {}", at + 1),
            heading => quoted(heading),
        };
        let columns = (0..profiles.len()).filter(is_unread).map(name);
        let mut names: Vec<_> = columns.chain(parts.iter().cloned()).collect();
        if names.len() > MAX_NAMED_COLUMNS {
            let more = names.split_off(MAX_NAMED_COLUMNS).len();
            names.push(format!("and {more} more"));
        }
        (!names.is_empty())
            .then(|| format!("These hold addresses, and are left out: {}.", names.join(", ")))
    }

    fn folder(&self, profiles: &[Profile]) -> Option<String> {
        let example = |field| profiles[*self.of(field).first()?].example.as_deref();
        let (code, link) = (example(Field::Code)?, example(Field::ShortUrl)?);
        let (_, path) = address::host_and_path(link).filter(|_| !self.is_own_export())?;
        let folder = path.strip_suffix(code)?.strip_suffix('/').filter(|it| !it.is_empty())?;
        Some(format!(
            "The folder {} of short links such as {} is not part of their codes. For them to keep \
             working, end the server's public_url in it, or remove the column of codes.",
            quoted(folder),
            quoted(link),
        ))
    }

    fn of_product(&self) -> Option<&'static str> {
        let has_visits = self.of(Field::Clicks).iter().any(|&at| self.headings[at] == "visits");
        match self.product {
            Product::Shlink if has_visits => Some(
                "The visits in Shlink's CSV include bots. Import the list from its API to count \
                 people only.",
            ),
            Product::Dub => Some(
                "Visitors' queries are forwarded. If a destination has a parameter of the same \
                 name, it gets both values, where Dub kept only the visitor's.",
            ),
            _ => None,
        }
    }

    fn letter_case(&self, ignores_case: Option<bool>) -> Option<String> {
        let has_codes = !self.of(Field::Code).is_empty() || !self.of(Field::ShortUrl).is_empty();
        let note = match (ignores_case.filter(|_| has_codes)?, self.product.ignoring_case()) {
            (true, Some(name)) => {
                format!("Codes answer in any letter case, as they did at {name}.")
            }
            (true, None) => "Codes answer in any letter case.".into(),
            (false, _) => "Codes answer only in the letter case that the file has. If the old \
                           service ignored case, set `ignore_case`."
                .into(),
        };
        Some(note)
    }
}
