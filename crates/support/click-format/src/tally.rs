//! Turns a [`Sum`] into the answer to a query.

use std::cmp::Reverse;

use hopwell_core::{
    Dimension, LinkId, LinkKey, Traits,
    tally::{Row, Tally},
};

use crate::{Label, Sum};

/// A [`Tally`] that still lacks its texts.
pub struct LabelTally {
    sum: Sum,
    breakdowns: Vec<Vec<(Option<Label>, u64)>>,
    top_links: Vec<(u64, LinkId)>,
}

impl LabelTally {
    /// `people` holds each link's contribution to the sum.
    pub fn new(
        sum: Sum,
        mut people: Vec<(u64, LinkId)>,
        dimensions: &[Dimension],
        max_rows: usize,
    ) -> Self {
        people.retain(|&(people, _)| people > 0);
        people.sort_unstable_by_key(|&link| Reverse(link));
        people.truncate(max_rows);
        let breakdowns =
            dimensions.iter().map(|&dimension| sum.rows(dimension, max_rows)).collect();
        Self { sum, breakdowns, top_links: people }
    }

    /// Returns the labels whose texts [`Self::into_tally`] will ask for.
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.breakdowns.iter().flatten().filter_map(|&(label, _)| label)
    }

    /// Returns the links whose keys [`Self::into_tally`] will ask for.
    pub fn links(&self) -> impl Iterator<Item = LinkId> {
        self.top_links.iter().map(|&(_, id)| id)
    }

    pub fn into_tally<E>(
        self,
        text_of: impl Fn(Label) -> Result<String, E>,
        key_of: impl Fn(LinkId) -> Result<LinkKey, E>,
    ) -> Result<Tally, E> {
        let top_links = (self.top_links.into_iter())
            .map(|(people, id)| Ok((key_of(id)?, people)))
            .collect::<Result<_, E>>()?;
        let row = |(label, clicks): (Option<Label>, u64)| {
            Ok(Row { value: label.map_or_else(|| Ok(Traits::UNKNOWN.into()), &text_of)?, clicks })
        };
        let breakdowns = (self.breakdowns.into_iter())
            .map(|rows| rows.into_iter().map(row).collect())
            .collect::<Result<_, E>>()?;
        let Sum { totals, visitors, series, .. } = self.sum;
        Ok(Tally { totals, unique_visitors: visitors.count(), series, breakdowns, top_links })
    }
}
