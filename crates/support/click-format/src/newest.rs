//! Collects one page of single clicks.
//!
//! A store offers runs of facts, roughly from new to old. Once a page's worth has been found, the
//! headers of links and blocks show that most of them need not be read.

use std::{cmp::Reverse, ops::Range};

use hopwell_core::{
    LinkId, LinkKey, Traits,
    tally::{ClickCursor, ClickPage, ClickQuery, ListedClick, Minute},
};

use crate::{
    Filter, Label,
    codec::Result,
    facts::{self, Fact},
};

/// A click's minute, link and position. The list is in descending order of this.
type Key = (Minute, LinkId, u64);

pub struct Newest {
    period: Range<Minute>,
    filters: Vec<Filter>,
    before: Option<Key>,
    limit: usize,
    /// It keeps one click more than the page, which shows whether there is a next page.
    found: Vec<(Key, Fact)>,
    /// The key of that further click. Nothing at or below it is needed.
    floor: Option<Key>,
}

impl Newest {
    pub fn new(query: &ClickQuery, filters: Vec<Filter>) -> Self {
        let before = query.before.map(|cursor| (cursor.minute, cursor.link, cursor.arrival));
        let end = before.map_or(Minute::MAX, |(minute, ..)| minute.saturating_add(1));
        let period = query.period.start..query.period.end.min(end);
        Self { period, filters, before, limit: query.limit, found: Vec::new(), floor: None }
    }

    /// Returns the minutes in which a click can still get on the page.
    pub fn period(&self) -> Range<Minute> {
        self.floor.map_or(self.period.start, |(minute, ..)| minute)..self.period.end
    }

    /// Whether a link's facts at these positions and minutes can have a click for the page.
    pub fn wants(&self, link: LinkId, run: Range<u64>, (first, last): (Minute, Minute)) -> bool {
        last >= self.period.start
            && first < self.period.end
            && self.before.is_none_or(|before| (first, link, run.start) < before)
            && Some((last.min(self.period.end - 1), link, run.end)) > self.floor
    }

    /// Whether a link whose last minute and id come below these can have a click for the page.
    pub fn wants_below(&self, last: Minute, link: LinkId) -> bool {
        Some((last, link, 0)) > self.floor
    }

    /// Adds a run of a link's facts that starts at `position`, and returns the position after it.
    pub fn add_facts(&mut self, link: LinkId, mut position: u64, run: &[u8]) -> Result<u64> {
        let mut has_grown = false;
        facts::each(run, |fact| {
            let key = (fact.minute, link, position);
            position += 1;
            if self.period.contains(&fact.minute)
                && self.before.is_none_or(|before| key < before)
                && Some(key) > self.floor
                && self.filters.iter().all(|filter| filter.matches(fact))
            {
                self.found.push((key, fact.clone()));
                if self.found.len() > self.limit.saturating_mul(4) {
                    self.trim();
                }
                has_grown = true;
            }
        })?;
        if has_grown {
            self.trim();
        }
        Ok(position)
    }

    fn trim(&mut self) {
        if self.found.len() > self.limit {
            let (_, (floor, _), _) =
                self.found.select_nth_unstable_by_key(self.limit, |&(key, _)| Reverse(key));
            self.floor = Some(*floor);
            self.found.truncate(self.limit + 1);
        }
    }

    /// Returns the labels whose texts [`Self::into_page`] may ask for. Some may be repeated.
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.found.iter().flat_map(|(_, fact)| fact.labels()).map(|(_, label)| label)
    }

    /// Returns the links whose keys [`Self::into_page`] may ask for. Some may be repeated.
    pub fn links(&self) -> impl Iterator<Item = LinkId> {
        self.found.iter().map(|&((_, link, _), _)| link)
    }

    pub fn into_page<E>(
        mut self,
        text_of: impl Fn(Label) -> std::result::Result<String, E>,
        key_of: impl Fn(LinkId) -> std::result::Result<LinkKey, E>,
    ) -> std::result::Result<ClickPage, E> {
        self.found.sort_unstable_by_key(|&(key, _)| Reverse(key));
        self.found.truncate(self.limit);
        let last = self.found.last().filter(|_| self.floor.is_some());
        let next = last.map(|&((minute, link, arrival), _)| ClickCursor {
            minute,
            link,
            arrival,
            listed: 1,
        });
        let mut clicks = Vec::new();
        for ((minute, link, _), fact) in self.found {
            let mut traits = Traits::default();
            for (number, label) in fact.labels() {
                *traits.value_mut(number) = text_of(label)?.into();
            }
            clicks.push(ListedClick {
                link: key_of(link)?,
                minute,
                is_bot: fact.person.is_none(),
                traits,
            });
        }
        Ok(ClickPage { clicks, next })
    }
}
