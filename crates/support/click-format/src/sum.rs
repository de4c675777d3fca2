//! Adding up facts and rollups, for a report or for a larger rollup.

use std::{cmp::Reverse, ops::Range};

use foldhash::HashMap;
use hopwell_core::{ClickTotals, Dimension, Sketch, tally::Minute};
use serde::{Deserialize, Serialize};

use crate::{
    Label,
    codec::{Result, damaged, decode, encode},
    facts,
};

/// Every time zone's hours and days begin on a multiple of this.
const QUARTER_HOUR: Minute = 15;
/// A rollup that covers more minutes than this has its series by the quarter hour.
const MAX_MINUTES: Minute = 4_096;
const MAX_REFERRERS: usize = 1_000;

pub struct Sum {
    edges: Vec<Minute>,
    /// A fact must have one of the labels of each.
    filters: Vec<(Dimension, Vec<Label>)>,
    pub(crate) totals: ClickTotals,
    pub(crate) visitors: Sketch,
    pub(crate) series: Vec<u64>,
    breakdowns: [HashMap<Label, u64>; Dimension::COUNT],
    /// Where the last addition went, since the next one mostly goes there too.
    bucket: usize,
}

/// In postcard's encoding. It is a stored format.
#[derive(Serialize, Deserialize)]
struct Rollup<'a> {
    people: u64,
    bots: u64,
    /// The buckets that have people: how many minutes each starts after the one before, or after
    /// the rollup's first minute, and how many it has.
    series: Vec<(Minute, u64)>,
    breakdowns: [Vec<(Label, u64)>; Dimension::COUNT],
    visitors: &'a [u8],
}

impl Sum {
    pub fn new(edges: Vec<Minute>, filters: Vec<(Dimension, Vec<Label>)>) -> Self {
        let (totals, visitors, breakdowns) = Default::default();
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

    /// Leaves out those that the period or a filter excludes.
    pub fn add_facts(&mut self, run: &[u8]) -> Result<()> {
        let period = self.period();
        facts::each(run, |fact| {
            let matches = |(dimension, wanted): &(Dimension, Vec<Label>)| {
                wanted.contains(&fact.labels[*dimension as usize])
            };
            if !period.contains(&fact.minute) || !self.filters.iter().all(matches) {
                return;
            }
            let Some(hash) = fact.person else { return self.totals.bots += 1 };
            self.totals.people += 1;
            self.visitors.insert(u32::from_le_bytes(hash));
            self.add_to_series(fact.minute, 1);
            for (breakdown, label) in self.breakdowns.iter_mut().zip(fact.labels) {
                *breakdown.entry(label).or_default() += 1;
            }
        })
    }

    pub fn add_rollup(&mut self, mut minute: Minute, stored: &[u8]) -> Result<()> {
        let Rollup { people, bots, series, breakdowns, visitors } = decode(stored)?;
        self.totals += ClickTotals { people, bots };
        self.visitors.merge(visitors).ok_or_else(|| damaged("a sketch has a wrong length"))?;
        for (gap, people) in series {
            minute = minute.saturating_add(gap);
            if !self.period().contains(&minute) {
                return Err(damaged("a rollup is longer than its row says"));
            }
            self.add_to_series(minute, people);
        }
        for (breakdown, rows) in self.breakdowns.iter_mut().zip(breakdowns) {
            rows.into_iter().for_each(|(label, n)| *breakdown.entry(label).or_default() += n);
        }
        Ok(())
    }

    /// For a minute of the period.
    fn add_to_series(&mut self, minute: Minute, people: u64) {
        if !(self.edges[self.bucket]..self.edges[self.bucket + 1]).contains(&minute) {
            self.bucket = self.edges.partition_point(|&edge| edge <= minute) - 1;
        }
        self.series[self.bucket] += people;
    }

    /// Most first.
    pub(crate) fn commonest(&self, dimension: Dimension, limit: usize) -> Vec<(Label, u64)> {
        let breakdown = &self.breakdowns[dimension as usize];
        let mut rows: Vec<_> = breakdown.iter().map(|(&label, &people)| (label, people)).collect();
        rows.sort_unstable_by_key(|&(label, people)| (Reverse(people), label));
        rows.truncate(limit);
        rows
    }

    pub fn into_rollup(self) -> Result<Vec<u8>> {
        let breakdowns = Dimension::ALL.map(|dimension| match dimension {
            Dimension::Referrer => self.commonest(dimension, MAX_REFERRERS),
            _ => self.commonest(dimension, usize::MAX),
        });
        let mut previous = self.edges[0];
        let series = (self.edges.iter().zip(self.series).filter(|&(_, people)| people > 0))
            .map(|(&start, people)| (start - std::mem::replace(&mut previous, start), people))
            .collect();
        let (ClickTotals { people, bots }, visitors) = (self.totals, &self.visitors.into_bytes());
        encode(&Rollup { people, bots, series, breakdowns, visitors }, Vec::new())
    }
}

fn step(first: Minute, last: Minute) -> Minute {
    if last - first < MAX_MINUTES { 1 } else { QUARTER_HOUR }
}
