//! Adding up facts, rollups and columns, for a report or for a larger rollup.

use std::ops::Range;

use hopwell_core::{ClickTotals, Dimension, Sketch, tally::Minute};

use crate::{Filter, breakdowns::Breakdowns, codec::Result, facts, tree::Node};

pub struct Sum {
    pub(crate) edges: Vec<Minute>,
    /// A fact must match all of them.
    pub(crate) filters: Vec<Filter>,
    pub(crate) totals: ClickTotals,
    pub(crate) visitors: Sketch,
    pub(crate) series: Vec<u64>,
    pub(crate) breakdowns: Breakdowns,
    /// The bucket of the last addition, which is usually also that of the next.
    bucket: usize,
}

impl Sum {
    pub fn new(edges: Vec<Minute>, filters: Vec<Filter>) -> Self {
        let (totals, visitors, breakdowns) = Default::default();
        let series = vec![0; edges.len() - 1];
        Self { edges, filters, totals, visitors, series, breakdowns, bucket: 0 }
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

    /// Adds a run of facts, skipping those that the period or a filter excludes.
    pub fn add_facts(&mut self, run: &[u8]) -> Result<()> {
        let period = self.period();
        facts::each(run, |fact| {
            if !period.contains(&fact.minute) || !self.filters.iter().all(|it| it.matches(fact)) {
                return;
            }
            let Some(hash) = fact.person else { return self.totals.bots += 1 };
            self.totals.people += 1;
            self.visitors.insert(u32::from_le_bytes(hash));
            self.add_to_series(fact.minute, 1);
            self.breakdowns.add_place(fact.place(), 1);
            self.breakdowns.add_from(Dimension::REFERRER.index(), fact, 1);
        })
    }

    /// Adds the block of a [`Piece::Node`](crate::tree::Piece::Node).
    pub fn add_node(&mut self, node: Node, first_minute: Minute, stored: &[u8]) -> Result<()> {
        match node.holds_columns() {
            true => self.add_columns(stored),
            false => self.add_rollup(first_minute, stored),
        }
    }

    /// `minute` must lie within the period.
    #[inline]
    pub(crate) fn add_to_series(&mut self, minute: Minute, people: u64) {
        if !(self.edges[self.bucket]..self.edges[self.bucket + 1]).contains(&minute) {
            self.bucket = self.edges.partition_point(|&edge| edge <= minute) - 1;
        }
        self.series[self.bucket] += people;
    }
}
