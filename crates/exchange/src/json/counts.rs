//! Counts the kinds of value in an array or object, to tell a list, a map of codes and a single
//! link apart.

use super::{link_shape::LinkShape, object};
use crate::{
    columns::{self, Field, Meaning, Rank},
    value::address,
};

/// How many unrelated addresses, such as an image or a cursor, a link or a page of a response may
/// have.
pub(super) const FEW_ADDRESSES: usize = 3;

#[derive(Clone, Copy)]
pub(super) enum Value {
    Address,
    /// What a map may hold in place of an address, such as `/docs`, `mailto:…` or a bare host.
    Target {
        is_path: bool,
    },
    Link(LinkShape, Reading),
    Other,
}

/// How to read an object whose member names suggest a link, given its values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Link,
    /// The object could equally be a link or a map of codes.
    Either,
    /// The object is a link if it is one of several, and otherwise a map.
    MapIfAlone,
    Map,
}

#[derive(Default)]
pub(super) struct MemberCounts {
    pub addresses: usize,
    pub links: usize,
    pub targets: usize,
    pub others: usize,
    /// The members that a link would have and a map would not, such as a title.
    pub details: usize,
    /// The addresses that are named as a destination or a short link.
    named_addresses: usize,
    pub has_clear_link: bool,
    pub has_link_with_code: bool,
    pub has_link_under_wrapper: bool,
    ends_in_address: bool,
    has_column_of_codes: bool,
    has_column_of_addresses: bool,
    pub first_key: Option<String>,
}

impl Value {
    /// Classifies a JSON value that is neither an array nor an object.
    pub fn plain(json: &str) -> Self {
        let text = object::text_of(json);
        let text = text.trim();
        let has_other_scheme =
            text.split_once(':').is_some_and(|(start, _)| start.chars().all(char::is_alphabetic));
        match () {
            () if !json.starts_with('"') => Self::Other,
            () if address::has_scheme(text) => Self::Address,
            () if text.contains(' ') => Self::Other,
            () if address::host_and_path(text).is_some() => Self::Address,
            () if text.starts_with('/') => Self::Target { is_path: true },
            () if address::is_address(text) || has_other_scheme => Self::Target { is_path: false },
            () => Self::Other,
        }
    }
}

impl MemberCounts {
    pub fn add(&mut self, key: Option<&str>, value: Value) {
        let meaning = key.and_then(Meaning::of);
        let is_detail = meaning.is_some_and(|meaning| match value {
            Value::Target { is_path: true } => true,
            Value::Target { .. } | Value::Other => !meaning.may_be_destination(),
            Value::Address | Value::Link(..) => false,
        });
        self.details += usize::from(is_detail);
        self.ends_in_address = matches!(value, Value::Address);
        if self.first_key.is_none() {
            self.first_key = key.map(str::to_owned);
        }
        match value {
            Value::Address => {
                self.addresses += 1;
                self.named_addresses += usize::from(meaning.is_some_and(names_an_address));
            }
            Value::Link(link_shape, _) => {
                self.links += 1;
                self.has_clear_link |= link_shape.is_clear;
                self.has_link_with_code |= link_shape.has_code;
                self.has_link_under_wrapper |= key.is_some_and(columns::is_wrapper);
            }
            Value::Target { .. } if !is_detail => self.targets += 1,
            Value::Target { .. } | Value::Other => self.others += 1,
        }
    }

    /// Records an array or object that is not a link, and so may be a whole column.
    pub fn add_column(&mut self, key: &str, has_addresses: bool) {
        let Some(meaning) = Meaning::of(key) else { return };
        self.has_column_of_codes |= meaning.is_plainly_code();
        self.has_column_of_addresses |= has_addresses && meaning.may_be_destination();
    }

    pub fn is_by_column(&self) -> bool {
        self.has_column_of_codes && self.has_column_of_addresses
    }

    /// The members that would become links if this were a list or a map.
    pub fn rows(&self) -> usize {
        self.addresses + self.links
    }

    pub fn members(&self) -> usize {
        self.rows() + self.targets + self.others
    }

    /// Whether this is a code and an address, as in `["menu", "https://…"]`.
    pub fn is_pair(&self) -> bool {
        self.members() == 2 && self.ends_in_address
    }

    pub fn reading(&self) -> Reading {
        // A single link uses at most two addresses: its destination and its short link.
        let strays = self.rows() - self.named_addresses.min(2);
        let majority = (self.rows() + self.targets).cmp(&self.others);
        match (self.details, strays) {
            (0, 0) if self.members() == self.addresses => Reading::Either,
            (_, 0) => Reading::Link,
            (0, _) if majority.is_lt() => Reading::Link,
            (0, ..=FEW_ADDRESSES) => Reading::MapIfAlone,
            (0, _) => Reading::Map,
            _ if majority.is_le() => Reading::Link,
            (_, ..=FEW_ADDRESSES) => Reading::Either,
            _ => Reading::MapIfAlone,
        }
    }
}

fn names_an_address(meaning: Meaning) -> bool {
    meaning.rank < Rank::LastResort
        && (meaning.may_be_destination() || meaning.field == Field::ShortUrl)
}
