//! A *rollup* is the stored form of a [`Sum`].

use hopwell_core::{ClickTotals, Dimension, tally::Minute};
use serde::{Deserialize, Serialize};

use crate::{
    Label, Sum,
    breakdowns::{Counts, UNLISTED},
    codec::{Result, damaged, encode, take},
};

/// Every time zone's hours and days begin on a multiple of this.
const QUARTER_HOUR: Minute = 15;
/// A rollup that covers more minutes than this has its series by the quarter hour.
const MAX_MINUTES: Minute = 4_096;
/// The most values that a rollup keeps in an [open](Dimension::OPEN) dimension.
const MAX_OPEN_VALUES: usize = 1_000;

/// A stored format, in postcard's encoding. Up to two lists follow it:
///
/// 1. The `Counts` of the extra dimensions, in the order of their numbers.
/// 2. The labels of each city's country and region. It is left out if all cities have the same two,
///    which are then the only rows of their own breakdowns. Otherwise those breakdowns are empty.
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
    pub fn for_rollup(first: Minute, last: Minute) -> Self {
        let step = step(first, last);
        let inner = ((first + 1).next_multiple_of(step)..=last).step_by(step as usize);
        Self::new([first].into_iter().chain(inner).chain([last + 1]).collect(), Vec::new())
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

    pub(crate) fn add_rollup(&mut self, mut minute: Minute, mut stored: &[u8]) -> Result<()> {
        let Rollup { people, bots, series, breakdowns, visitors } = take(&mut stored)?;
        let extra: Vec<Counts> = if stored.is_empty() { Vec::new() } else { take(&mut stored)? };
        let [countries, regions, cities, others @ ..] = breakdowns;
        let parents: Vec<(Label, Label)> = match (&countries[..], &regions[..]) {
            ([(country, _)], [(region, _)]) => vec![(*country, *region); cities.len()],
            _ if stored.is_empty() => Vec::new(),
            _ => take(&mut stored)?,
        };
        if parents.len() != cities.len() || !stored.is_empty() {
            return Err(damaged("a rollup's places do not match its cities"));
        }

        self.totals += ClickTotals { people, bots };
        self.visitors.merge(visitors).ok_or_else(|| damaged("a sketch has a wrong length"))?;
        for (gap, people) in series {
            minute = minute.saturating_add(gap);
            if !self.period().contains(&minute) {
                return Err(damaged("a rollup is longer than its row says"));
            }
            self.add_to_series(minute, people);
        }
        for ((country, region), (city, people)) in parents.into_iter().zip(cities) {
            self.breakdowns.add_place([country, region, city], people);
        }
        for (index, rows) in (Dimension::REFERRER.index()..).zip(others.into_iter().chain(extra)) {
            rows.into_iter().for_each(|(label, people)| self.breakdowns.add(index, label, people));
        }
        Ok(())
    }

    pub fn into_rollup(self) -> Result<Vec<u8>> {
        let mut breakdowns = std::array::from_fn(|index| self.kept_counts(index));
        let extra = (Dimension::FIXED..self.breakdowns.dimensions()).map(|n| self.kept_counts(n));
        let extra = Vec::from_iter(extra);
        let places = self.breakdowns.places().into_iter();
        let (mut parents, cities): (Vec<_>, _) =
            places.map(|([country, region, city], n)| ((country, region), (city, n))).unzip();
        breakdowns[Dimension::CITY.index()] = cities;
        if let Some(&(country, region)) = parents.first()
            && parents.iter().all(|&pair| pair == (country, region))
        {
            breakdowns[Dimension::COUNTRY.index()] = vec![(country, self.people())];
            breakdowns[Dimension::REGION.index()] = vec![(region, self.people())];
            parents.clear();
        }

        let mut previous = self.edges[0];
        let series = (self.edges.iter().zip(self.series).filter(|&(_, people)| people > 0))
            .map(|(&start, people)| (start - std::mem::replace(&mut previous, start), people))
            .collect();
        let (ClickTotals { people, bots }, visitors) = (self.totals, &self.visitors.into_bytes());
        let bytes = encode(&Rollup { people, bots, series, breakdowns, visitors }, Vec::new())?;
        match (extra.is_empty(), parents.is_empty()) {
            (true, true) => Ok(bytes),
            (false, true) => encode(&extra, bytes),
            (_, false) => encode(&(extra, parents), bytes),
        }
    }

    fn kept_counts(&self, index: usize) -> Counts {
        let mut counts = self.breakdowns.counts(index);
        if Dimension::is_open(index as u8) && counts.len() > MAX_OPEN_VALUES {
            // The rest keep their number, because people in no row would count as `unknown`.
            let rest = counts.drain(MAX_OPEN_VALUES..).map(|(_, people)| people).sum();
            counts.push((UNLISTED, rest));
        }
        counts
    }
}

fn step(first: Minute, last: Minute) -> Minute {
    if last - first < MAX_MINUTES { 1 } else { QUARTER_HOUR }
}
