//! What the survey sees in a column, for the headings that leave a doubt.

use std::{
    collections::HashSet,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use super::{Field, Meaning};
use crate::value::{
    address,
    date::{self, Evidence},
    is_nothing,
};

/// So many values are enough to tell what kind a column holds.
const SAMPLE: u32 = 1_000;

#[derive(Default)]
pub(crate) struct Profile {
    pub meaning: Option<Meaning>,
    pub dates: Evidence,
    filled: u32,
    addresses: u32,
    short_links: u32,
    phrases: u32,
    http_statuses: u32,
    times: u32,
    /// A hash of each value.
    distinct: HashSet<u64>,
    /// That of the first value that has one.
    pub host: Option<String>,
}

impl Profile {
    pub fn new(heading: &str) -> Self {
        Self { meaning: Meaning::of(heading), ..Self::default() }
    }

    pub fn see(&mut self, row: u64, cell: &str) {
        let Some(meaning) = self.meaning.filter(|_| !cell.is_empty()) else { return };
        if meaning.field.is_date() {
            self.dates.see(row, cell);
        }
        if self.filled == SAMPLE || is_nothing(cell) {
            return;
        }
        self.filled += 1;
        self.distinct.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(cell));
        self.times += u32::from(meaning.field == Field::CreatedAt && date::is_date(cell));
        self.addresses += u32::from(address::is_address(cell));
        self.phrases += u32::from(cell.contains(char::is_whitespace));
        self.http_statuses += u32::from(matches!(cell, "301" | "302" | "307" | "308" | "410"));
        if let Some((host, path)) = address::host_and_path(cell) {
            let is_same = self.host.get_or_insert_with(|| host.to_owned()) == host;
            self.short_links += u32::from(is_same && path.len() > 1);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.filled == 0
    }

    pub fn has_several(&self) -> bool {
        self.filled > 1
    }

    pub fn is_mostly_addresses(&self) -> bool {
        self.addresses * 2 > self.filled
    }

    pub fn is_mostly_phrases(&self) -> bool {
        self.phrases * 2 > self.filled
    }

    pub fn is_mostly_times(&self) -> bool {
        self.times * 2 > self.filled
    }

    /// Codes differ from row to row, unlike a campaign's `source` or its `name`.
    pub fn is_repetitive(&self) -> bool {
        !self.is_empty() && self.distinct.len() as u32 * 2 <= self.filled
    }

    pub fn has_phrases(&self) -> bool {
        self.phrases > 0
    }

    /// Whether every value is a path on one and the same host.
    pub fn is_short_links(&self) -> bool {
        !self.is_empty() && self.short_links == self.filled
    }

    /// In a table of redirects, `code` is 301 or 302.
    pub fn is_http_statuses(&self) -> bool {
        !self.is_empty() && self.http_statuses == self.filled
    }
}
