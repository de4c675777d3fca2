//! Adding up facts and rollups, for a report or for a larger rollup.

use std::{cmp::Reverse, ops::Range};

use foldhash::HashMap;
use hopwell_core::{ClickTotals, Dimension, Sketch, Traits, tally::Minute};
use serde::{Deserialize, Serialize};

use crate::{
    Label,
    codec::{Result, damaged, decode, encode, take},
    facts::{self, Fact},
};

/// Every time zone's hours and days begin on a multiple of this.
const QUARTER_HOUR: Minute = 15;
/// A rollup that covers more minutes than this has its series by the quarter hour.
const MAX_MINUTES: Minute = 4_096;
const MAX_REFERRERS: usize = 1_000;

pub struct Sum {
    edges: Vec<Minute>,
    /// A fact must match all of them.
    filters: Vec<Filter>,
    pub(crate) totals: ClickTotals,
    pub(crate) visitors: Sketch,
    pub(crate) series: Vec<u64>,
    /// Indexed by the dimension's number. It grows for any extra dimension that a fact has, known
    /// or not, so that a rollup is complete whichever version writes it.
    breakdowns: Vec<HashMap<Label, u64>>,
    /// The bucket of the last addition, which is usually also that of the next.
    bucket: usize,
}

/// Selects the facts that have one value in a dimension.
pub struct Filter {
    dimension: Dimension,
    labels: Vec<Label>,
    wants_unknown: bool,
}

impl Filter {
    /// `labels` are those of `value` in any letter case.
    pub fn new(dimension: Dimension, value: &str, labels: Vec<Label>) -> Self {
        Self { dimension, labels, wants_unknown: value.eq_ignore_ascii_case(Traits::UNKNOWN) }
    }

    fn matches(&self, fact: &Fact) -> bool {
        fact.label(self.dimension).map_or(self.wants_unknown, |label| self.labels.contains(&label))
    }
}

/// Labels, each with its number of people.
type Counts = Vec<(Label, u64)>;

/// A stored format, in postcard's encoding. If there are extra dimensions, it is followed by a list
/// of their `Counts`, in the order of their numbers.
#[derive(Serialize, Deserialize)]
struct Rollup<'a> {
    people: u64,
    bots: u64,
    /// The buckets that have people: how many minutes each starts after the one before, or after
    /// the rollup's first minute, and how many it has.
    series: Vec<(Minute, u64)>,
    breakdowns: [Counts; Dimension::FIXED],
    visitors: &'a [u8],
}

impl Sum {
    pub fn new(edges: Vec<Minute>, filters: Vec<Filter>) -> Self {
        let (totals, visitors) = Default::default();
        let breakdowns = vec![HashMap::default(); Dimension::FIXED];
        let series = vec![0; edges.len() - 1];
        Self { edges, filters, totals, visitors, series, breakdowns, bucket: 0 }
    }

    pub fn for_rollup(first: Minute, last: Minute) -> Self {
        let step = step(first, last);
        let inner = ((first + 1).next_multiple_of(step)..=last).step_by(step as usize);
        Self::new([first].into_iter().chain(inner).chain([last + 1]).collect(), Vec::new())
    }

    pub fn people(&self) -> u64 {
        self.totals.people
    }

    pub fn period(&self) -> Range<Minute> {
        self.edges[0]..self.edges[self.series.len()]
    }

    pub fn overlaps(&self, first: Minute, last: Minute) -> bool {
        last >= self.period().start && first < self.period().end
    }

    /// Whether a rollup over these minutes gives the same as the facts under it would.
    pub(crate) fn can_take_rollup(&self, first: Minute, last: Minute) -> bool {
        let later_edges = &self.edges[self.edges.partition_point(|&edge| edge <= first)..];
        let mut edges_within = later_edges.iter().take_while(|&&edge| edge <= last);
        self.filters.is_empty()
            && self.period().contains(&first)
            && self.period().contains(&last)
            && edges_within.all(|edge| edge % step(first, last) == 0)
    }

    /// Adds a run of facts, skipping those that the period or a filter excludes.
    pub fn add_facts(&mut self, run: &[u8]) -> Result<()> {
        let period = self.period();
        facts::each(run, |fact| {
            let matches = |filter: &Filter| filter.matches(fact);
            if !period.contains(&fact.minute) || !self.filters.iter().all(matches) {
                return;
            }
            let Some(hash) = fact.person else { return self.totals.bots += 1 };
            self.totals.people += 1;
            self.visitors.insert(u32::from_le_bytes(hash));
            self.add_to_series(fact.minute, 1);
            for (breakdown, label) in self.breakdowns.iter_mut().zip(fact.fixed) {
                *breakdown.entry(label).or_default() += 1;
            }
            for &(number, label) in &fact.extra {
                *self.breakdown_mut(number.into()).entry(label).or_default() += 1;
            }
        })
    }

    pub fn add_rollup(&mut self, mut minute: Minute, mut stored: &[u8]) -> Result<()> {
        let Rollup { people, bots, series, breakdowns, visitors } = take(&mut stored)?;
        let extra: Vec<Counts> = if stored.is_empty() { Vec::new() } else { decode(stored)? };
        self.totals += ClickTotals { people, bots };
        self.visitors.merge(visitors).ok_or_else(|| damaged("a sketch has a wrong length"))?;
        for (gap, people) in series {
            minute = minute.saturating_add(gap);
            if !self.period().contains(&minute) {
                return Err(damaged("a rollup is longer than its row says"));
            }
            self.add_to_series(minute, people);
        }
        for (index, rows) in breakdowns.into_iter().chain(extra).enumerate() {
            let breakdown = self.breakdown_mut(index);
            rows.into_iter().for_each(|(label, n)| *breakdown.entry(label).or_default() += n);
        }
        Ok(())
    }

    /// `minute` must lie within the period.
    fn add_to_series(&mut self, minute: Minute, people: u64) {
        if !(self.edges[self.bucket]..self.edges[self.bucket + 1]).contains(&minute) {
            self.bucket = self.edges.partition_point(|&edge| edge <= minute) - 1;
        }
        self.series[self.bucket] += people;
    }

    fn breakdown_mut(&mut self, index: usize) -> &mut HashMap<Label, u64> {
        if index >= self.breakdowns.len() {
            self.breakdowns.resize_with(index + 1, HashMap::default);
        }
        &mut self.breakdowns[index]
    }

    /// Returns the labels of the dimension with this index, most people first.
    fn commonest(&self, index: usize, limit: usize) -> Counts {
        let breakdown = self.breakdowns.get(index).into_iter().flatten();
        let mut rows: Vec<_> = breakdown.map(|(&label, &people)| (label, people)).collect();
        rows.sort_unstable_by_key(|&(label, people)| (Reverse(people), label));
        rows.truncate(limit);
        rows
    }

    /// Returns a report's rows, most people first. In an extra dimension, `None` stands for the
    /// people who have no value, such as those counted before the dimension existed.
    pub(crate) fn rows(&self, dimension: Dimension, limit: usize) -> Vec<(Option<Label>, u64)> {
        let all = self.commonest(dimension.index(), usize::MAX);
        let unknown = self.people().saturating_sub(all.iter().map(|row| row.1).sum());
        let mut rows: Vec<_> =
            all.into_iter().take(limit).map(|(label, n)| (Some(label), n)).collect();
        if dimension.is_extra() && unknown > 0 {
            rows.insert(rows.partition_point(|row| row.1 >= unknown), (None, unknown));
            rows.truncate(limit);
        }
        rows
    }

    pub fn into_rollup(self) -> Result<Vec<u8>> {
        let counts = |index| match index == Dimension::REFERRER.index() {
            true => self.commonest(index, MAX_REFERRERS),
            false => self.commonest(index, usize::MAX),
        };
        let breakdowns = std::array::from_fn(counts);
        let extra: Vec<_> = (Dimension::FIXED..self.breakdowns.len()).map(counts).collect();
        let mut previous = self.edges[0];
        let series = (self.edges.iter().zip(self.series).filter(|&(_, people)| people > 0))
            .map(|(&start, people)| (start - std::mem::replace(&mut previous, start), people))
            .collect();
        let (ClickTotals { people, bots }, visitors) = (self.totals, &self.visitors.into_bytes());
        let bytes = encode(&Rollup { people, bots, series, breakdowns, visitors }, Vec::new())?;
        if extra.is_empty() { Ok(bytes) } else { encode(&extra, bytes) }
    }
}

fn step(first: Minute, last: Minute) -> Minute {
    if last - first < MAX_MINUTES { 1 } else { QUARTER_HOUR }
}
