//! A report's clicks by each dimension.

use std::collections::HashMap;

use hopwell_core::{
    Dimension, Traits, site,
    tally::{Row, Tally},
};

/// The referrers, grouped. No store knows it: it is worked out from the hosts.
pub const REFERRER_SITE: Dimension = Dimension {
    name: "referrer_site",
    singular: "Site",
    plural: "Sites",
    help: "The referrers by the site that people know, such as `X` for `t.co` and `x.com`.",
    ..Dimension::REFERRER
};

#[derive(Debug, Clone)]
pub struct Breakdown {
    pub dimension: Dimension,
    /// Sorted by clicks, descending. Each value can be used as a filter.
    pub rows: Vec<Row>,
    /// The clicks of the values that were too many to list.
    pub rest: u64,
}

/// Returns what a report can be broken down and filtered by.
pub fn breakdowns() -> impl Iterator<Item = Dimension> + Clone {
    Dimension::ALL.into_iter().chain([REFERRER_SITE])
}

pub fn breakdown_named(name: &str) -> Option<Dimension> {
    breakdowns().find(|by| by.name == name)
}

impl Breakdown {
    /// The tally must have [`Dimension::ALL`].
    pub(super) fn all_of(tally: &Tally) -> Vec<Self> {
        let mut sites = HashMap::<_, u64>::new();
        for row in tally.breakdowns.get(Dimension::REFERRER.index()).into_iter().flatten() {
            *sites.entry(site::of(&row.value)).or_default() += row.clicks;
        }
        let sites = sites.into_iter().map(|(name, clicks)| Row {
            value: name.into(),
            clicks,
            ..Row::default()
        });
        let rows = tally.breakdowns.iter().cloned().chain([sites.collect()]);
        breakdowns().zip(rows).map(|(by, rows)| Self::new(by, rows, tally.totals.people)).collect()
    }

    fn new(dimension: Dimension, mut rows: Vec<Row>, clicks: u64) -> Self {
        if Dimension::is_open(dimension.number) {
            rows.retain(|row| row.value != Traits::OTHER);
        }
        rows.sort_by(|a, b| {
            (b.clicks, &a.value, &a.country, &a.region)
                .cmp(&(a.clicks, &b.value, &b.country, &b.region))
        });
        let listed = rows.iter().map(|row| row.clicks).sum();
        Self { dimension, rows, rest: clicks.saturating_sub(listed) }
    }

    /// Returns rows that add up to the total clicks, with unlisted values under `other`.
    pub fn with_rest(&self) -> impl Iterator<Item = Row> {
        let rest = Row { value: Traits::OTHER.into(), clicks: self.rest, ..Row::default() };
        self.rows.iter().cloned().chain((self.rest > 0).then_some(rest))
    }
}
