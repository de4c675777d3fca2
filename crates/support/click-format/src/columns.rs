//! A copy of 65,536 facts of one link in columns, which a filtered report scans in place of chunks.
//!
//! Each column has a dictionary, and two bytes for each fact that index it. So a filter is tested
//! once for each entry of a dictionary, and a fact costs a few look-ups in small arrays. The facts
//! are divided into [`PARTS`] blocks by their country, which is the commonest filter.

use std::hash::Hash;

use foldhash::HashMap;
use hopwell_core::{Dimension, tally::Minute};
use serde::{Deserialize, Serialize};

use crate::{
    Label, Sum,
    breakdowns::Place,
    codec::{Result, damaged, decode, encode},
    facts::{self, Fact},
};

/// A fact is in the part whose number is its country's label modulo this. It is a stored format.
pub(crate) const PARTS: u32 = 16;
/// The index of the first dimension that has no column of its own.
const FIRST_OF_REST: usize = Dimension::REFERRER.number as usize + 1;

/// A stored format, in postcard's encoding.
#[derive(Serialize, Deserialize)]
struct Part<'a> {
    /// Each is the difference from the one before, or from 0.
    minutes: Vec<i32>,
    places: Vec<Place>,
    referrers: Vec<Label>,
    /// A run of facts that hold the remaining labels, and whether the visitor is a person. All their
    /// other numbers are zero.
    rest: &'a [u8],
    /// For each dictionary above, a little-endian `u16` for each fact.
    codes: [&'a [u8]; 4],
    /// Four bytes for each fact, which are zero for a bot.
    visitors: &'a [u8],
}

/// Turns runs of facts into the parts of their columns.
#[derive(Default)]
pub struct Builder {
    parts: [PartBuilder; PARTS as usize],
}

#[derive(Default)]
struct PartBuilder {
    minutes: Column<Minute>,
    places: Column<Place>,
    referrers: Column<Label>,
    rest: Column<Fact>,
    visitors: Vec<u8>,
}

#[derive(Default)]
struct Column<T> {
    dictionary: Vec<T>,
    known: HashMap<T, u16>,
    codes: Vec<u8>,
}

impl Builder {
    pub fn add_facts(&mut self, run: &[u8]) -> Result<()> {
        let mut rest = Fact::default();
        facts::each(run, |fact| {
            let place @ [country, ..] = fact.place();
            let part = &mut self.parts[(country % PARTS) as usize];
            rest.person = fact.person.map(|_| [0; 4]);
            rest.fixed[FIRST_OF_REST..].copy_from_slice(&fact.fixed[FIRST_OF_REST..]);
            rest.extra.clone_from(&fact.extra);
            part.minutes.push(&fact.minute);
            part.places.push(&place);
            part.referrers.push(&fact.fixed[Dimension::REFERRER.index()]);
            part.rest.push(&rest);
            part.visitors.extend(fact.person.unwrap_or_default());
        })
    }

    /// Returns every part in order, including the empty ones.
    pub fn into_parts(self) -> Result<Vec<Vec<u8>>> {
        self.parts.into_iter().map(PartBuilder::into_bytes).collect()
    }
}

impl PartBuilder {
    fn into_bytes(self) -> Result<Vec<u8>> {
        let Self { minutes, places, referrers, rest, visitors } = self;
        if visitors.len() / 4 > 1 << u16::BITS {
            return Err(damaged("a link's chunks have more clicks than their positions say"));
        }
        let mut previous = 0;
        let gap = |&minute: &Minute| {
            minute.wrapping_sub(std::mem::replace(&mut previous, minute)).cast_signed()
        };
        let part = Part {
            minutes: minutes.dictionary.iter().map(gap).collect(),
            places: places.dictionary,
            referrers: referrers.dictionary,
            rest: &facts::to_bytes(&rest.dictionary),
            codes: [&minutes.codes, &places.codes, &referrers.codes, &rest.codes],
            visitors: &visitors,
        };
        encode(&part, Vec::new())
    }
}

impl<T: Clone + Eq + Hash> Column<T> {
    #[inline]
    fn push(&mut self, value: &T) {
        let code = self.known.get(value).copied().unwrap_or_else(|| {
            let code = self.dictionary.len() as u16;
            self.dictionary.push(value.clone());
            self.known.insert(value.clone(), code);
            code
        });
        self.codes.extend(code.to_le_bytes());
    }
}

/// An entry of a dictionary during a scan.
#[derive(Clone, Copy)]
struct Entry {
    is_wanted: bool,
    clicks: u32,
}

impl Sum {
    /// Returns the numbers of the parts that can have facts which the filters want.
    pub(crate) fn wanted_parts(&self) -> impl Iterator<Item = u32> {
        (0..PARTS).filter(|&part| {
            let mut by_country =
                self.filters.iter().filter(|it| it.dimension == Dimension::COUNTRY);
            by_country.all(|filter| filter.labels.iter().any(|label| label % PARTS == part))
        })
    }

    pub(crate) fn add_columns(&mut self, stored: &[u8]) -> Result<()> {
        let Part { minutes, places, referrers, rest, codes, visitors } = decode(stored)?;
        let minutes = Vec::from_iter(minutes.into_iter().scan(0, |minute: &mut Minute, gap| {
            *minute = minute.wrapping_add_signed(gap);
            Some(*minute)
        }));
        let (rest, period) = (facts::from_bytes(rest)?, self.period());
        let mut entries = [
            entries(&minutes, |minute| period.contains(minute)),
            entries(&places, |place| (0..).zip(place).all(|(n, &label)| self.wants(n, label))),
            entries(&referrers, |&label| self.wants(Dimension::REFERRER.number, label)),
            entries(&rest, |fact| {
                let filters = self.filters.iter();
                filters
                    .filter(|it| it.dimension.index() >= FIRST_OF_REST)
                    .all(|it| it.matches(fact))
            }),
        ];
        if entries.iter().any(|column| !column.iter().any(|entry| entry.is_wanted)) {
            return Ok(());
        }
        let is_person = Vec::from_iter(rest.iter().map(|fact| fact.person.is_some()));
        self.scan(&mut entries, &is_person, codes, visitors)
            .ok_or_else(|| damaged("a column does not match its dictionary"))?;

        let [by_minute, by_place, by_referrer, by_rest] = &entries;
        counted(minutes, by_minute).for_each(|(minute, n)| self.add_to_series(minute, n));
        counted(places, by_place).for_each(|(place, n)| self.breakdowns.add_place(place, n));
        for (label, people) in counted(referrers, by_referrer) {
            self.breakdowns.add(Dimension::REFERRER.index(), label, people);
        }
        for (fact, clicks) in counted(rest, by_rest) {
            if fact.person.is_some() {
                self.totals.people += clicks;
                self.breakdowns.add_from(FIRST_OF_REST, &fact, clicks);
            } else {
                self.totals.bots += clicks;
            }
        }
        Ok(())
    }

    /// Counts the wanted facts in their entries. A bot counts only in the last column.
    fn scan(
        &mut self,
        [minutes, places, referrers, rest]: &mut [Vec<Entry>; 4],
        is_person: &[bool],
        codes: [&[u8]; 4],
        visitors: &[u8],
    ) -> Option<()> {
        if codes.iter().any(|codes| codes.len() * 2 != visitors.len()) {
            return None;
        }
        let [a, b, c, d] = codes.map(|codes| {
            codes.as_chunks().0.iter().map(|&code| usize::from(u16::from_le_bytes(code)))
        });
        for ((((a, b), c), d), &visitor) in a.zip(b).zip(c).zip(d).zip(visitors.as_chunks().0) {
            let (minute, place) = (minutes.get_mut(a)?, places.get_mut(b)?);
            let (referrer, rest) = (referrers.get_mut(c)?, rest.get_mut(d)?);
            if minute.is_wanted & place.is_wanted & referrer.is_wanted & rest.is_wanted {
                rest.clicks += 1;
                if *is_person.get(d)? {
                    minute.clicks += 1;
                    place.clicks += 1;
                    referrer.clicks += 1;
                    self.visitors.insert(u32::from_le_bytes(visitor));
                }
            }
        }
        Some(())
    }

    fn wants(&self, number: u8, label: Label) -> bool {
        self.filters.iter().all(|filter| filter.dimension.number != number || filter.has(label))
    }
}

fn entries<T>(dictionary: &[T], is_wanted: impl Fn(&T) -> bool) -> Vec<Entry> {
    dictionary.iter().map(|value| Entry { is_wanted: is_wanted(value), clicks: 0 }).collect()
}

fn counted<T>(dictionary: Vec<T>, entries: &[Entry]) -> impl Iterator<Item = (T, u64)> {
    let all = dictionary.into_iter().zip(entries.iter().map(|entry| u64::from(entry.clicks)));
    all.filter(|&(_, clicks)| clicks > 0)
}

#[cfg(test)]
mod tests;
