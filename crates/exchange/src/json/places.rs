//! The places in a document that may hold its links, and the choice among them.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    ops::Bound,
};

use super::tally::Tally;
use crate::{Unreadable, error::quoted};

const MAX_PLACES: usize = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Links,
    Addresses,
    /// An object whose keys are codes, and whose values are addresses.
    AddressMap,
    /// The same, with links among the values.
    LinkMap,
    /// An object that has a link under a key such as `result`.
    Labelled,
    /// An object that is one link or a map.
    Ambiguous,
    /// An object with one list of codes and another of destinations.
    ByColumn,
    /// Objects that all have the same key, which is then neither a code nor a name that we know.
    Unknown,
}

/// Only the places of the highest merit are read, since an answer's list of pages or of users may
/// have addresses too. A place is named if it is outermost, or under a key such as `links`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Merit {
    OneVagueLink,
    UnnamedAddresses,
    NamedWithoutLinks,
    OneClearLink,
    UnnamedLinks,
    Named,
    Clear,
}

pub(super) struct Place {
    layout: Layout,
    merit: Merit,
    first_key: Option<String>,
    /// Unlike the rules or variants of a link, which have destinations too.
    has_links_with_codes: bool,
}

/// By path.
#[derive(Default)]
pub(super) struct Places(BTreeMap<String, Place>);

/// The places whose members are rows, by path.
#[derive(Debug)]
pub(crate) struct Plan(BTreeMap<String, Layout>);

impl Places {
    pub fn add(&mut self, path: &str, new: Place) -> Result<(), Unreadable> {
        match self.0.entry(path.to_owned()) {
            Entry::Vacant(free) => _ = free.insert(new),
            Entry::Occupied(taken) => taken.into_mut().join(new),
        }
        if self.0.len() > MAX_PLACES {
            return Err(Unreadable::because(format!(
                "The JSON has addresses in more than {MAX_PLACES} places, such as {}. Give the \
                 links as one array, each with its destination under long_url.",
                readable_path(path)
            )));
        }
        Ok(())
    }

    pub fn extend(&mut self, more: Self) -> Result<(), Unreadable> {
        more.0.into_iter().try_for_each(|(path, place)| self.add(&path, place))
    }

    pub fn best(&self) -> Option<Merit> {
        self.0.values().map(|place| place.merit).max()
    }

    pub fn has_links_with_codes(&self) -> bool {
        self.0.values().any(|place| place.has_links_with_codes)
    }

    pub fn keep_from(&mut self, least: Merit) {
        self.0.retain(|_, place| place.merit >= least);
    }

    pub fn choose(mut self) -> Result<Plan, Unreadable> {
        self.0.retain(|_, place| place.layout != Layout::Unknown);
        let Some(best) = self.best() else {
            // Reading the document as one link leads to a refusal that names its keys.
            return Ok(Plan([(String::new(), Layout::Links)].into()));
        };
        self.keep_from(best);
        if let Some(place) = self.0.values().find(|place| place.layout == Layout::Ambiguous) {
            return Err(link_or_map(place.first_key.as_deref().unwrap_or_default()));
        }
        if self.0.values().any(|place| place.layout == Layout::ByColumn) {
            return Err(Unreadable::because(
                "The JSON has its codes and its destinations in separate lists. Write it as one \
                 list of links, as pandas does with orient=\"records\".",
            ));
        }
        let needs_no_key = |place: &Place| matches!(place.layout, Layout::Links | Layout::Labelled);
        let mut paths = self.0.keys();
        match (paths.next(), paths.next()) {
            (Some(one), Some(other))
                if best < Merit::Clear && !self.0.values().all(needs_no_key) =>
            {
                Err(groups_or_codes(one, other))
            }
            _ => {
                Ok(Plan(self.0.iter().map(|(path, place)| (path.clone(), place.layout)).collect()))
            }
        }
    }
}

impl Place {
    pub fn new((layout, merit): (Layout, Merit), tally: &Tally) -> Self {
        let (first_key, has_links_with_codes) = (tally.first_key.clone(), tally.has_link_with_code);
        Self { layout, merit, first_key, has_links_with_codes }
    }

    /// The members of an array, and the pages of an answer, have one path.
    fn join(&mut self, next: Self) {
        let repeats_key = self.first_key == next.first_key;
        self.layout = match (self.layout, next.layout) {
            (Layout::AddressMap, Layout::AddressMap) if repeats_key => Layout::Unknown,
            (Layout::LinkMap, Layout::LinkMap) if repeats_key => Layout::Labelled,
            (Layout::Unknown | Layout::Ambiguous, _) => self.layout,
            (_, Layout::Ambiguous) => next.layout,
            _ if next.merit > self.merit => next.layout,
            _ => self.layout,
        };
        self.merit = self.merit.max(next.merit);
        self.first_key = next.first_key;
        self.has_links_with_codes |= next.has_links_with_codes;
    }
}

impl Plan {
    pub(super) fn layout_at(&self, path: &str) -> Option<Layout> {
        self.0.get(path).copied()
    }

    pub(super) fn leads_through(&self, path: &str) -> bool {
        let mut later = self.0.range::<str, _>((Bound::Included(path), Bound::Unbounded));
        later.next().is_some_and(|(place, _)| place.starts_with(path))
    }
}

/// As JSONPath writes it, such as `$.pages[*].next`.
pub(super) fn readable_path(path: &str) -> String {
    let step = |key: &str| if key.is_empty() { "[*]".to_owned() } else { format!(".{key}") };
    format!("${}", path.split('/').skip(2).map(step).collect::<String>())
}

fn link_or_map(key: &str) -> Unreadable {
    Unreadable::because(format!(
        "The JSON can be read in two ways: as one link, in which {0} names a field, or as a map of \
         codes, in which {0} is a code. Write it as a list of links, such as \
         [{{\"code\": \"menu\", \"long_url\": \"https://example.com/\"}}].",
        quoted(key)
    ))
}

fn groups_or_codes(one: &str, other: &str) -> Unreadable {
    Unreadable::because(format!(
        "The JSON can be read in two ways: {} and {} may be groups of links, or their keys may be \
         codes or parts of codes. If each is one link, name its destination long_url. Otherwise \
         write the file as one list of links.",
        readable_path(one),
        readable_path(other)
    ))
}
