//! Turns a [`Sum`] into the answer to a query.

use std::cmp::Reverse;

use hopwell_core::{
    Dimension, LinkId, LinkKey, Traits,
    tally::{Row, Tally},
};

use crate::{Label, Sum, breakdowns::UNLISTED};

/// The labels of a row's value, country and region. A row without a value is `unknown`.
type Labels = [Option<Label>; 3];

/// A [`Tally`] that still lacks its texts.
pub struct LabelTally {
    sum: Sum,
    breakdowns: Vec<Vec<(Labels, u64)>>,
    top_links: Vec<(u64, LinkId)>,
    links_clicked: u64,
}

impl LabelTally {
    /// `people` holds each link's contribution to the sum, and `unknown` is the label of that text.
    pub fn new(
        sum: Sum,
        mut people: Vec<(u64, LinkId)>,
        unknown: Option<Label>,
        dimensions: &[Dimension],
        max_rows: usize,
    ) -> Self {
        people.retain(|&(people, _)| people > 0);
        let links_clicked = people.len() as u64;
        if people.len() > max_rows {
            people.select_nth_unstable_by_key(max_rows, |&link| Reverse(link));
            people.truncate(max_rows);
        }
        people.sort_unstable_by_key(|&link| Reverse(link));
        let breakdown = |&of| rows(&sum, of, unknown).into_iter().take(max_rows).collect();
        let breakdowns = dimensions.iter().map(breakdown).collect();
        Self { sum, breakdowns, top_links: people, links_clicked }
    }

    /// Returns the labels whose texts [`Self::into_tally`] will ask for. Some may be repeated.
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.breakdowns.iter().flatten().flat_map(|&(labels, _)| labels).flatten()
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
        let row = |(labels, clicks): (Labels, u64)| {
            let [value, country, region] = labels.map(|label| label.map(&text_of).transpose());
            let value = value?.unwrap_or_else(|| Traits::UNKNOWN.into());
            Ok(Row { value, clicks, country: country?, region: region? })
        };
        let breakdowns = (self.breakdowns.into_iter())
            .map(|rows| rows.into_iter().map(row).collect())
            .collect::<Result<_, E>>()?;
        let (Sum { totals, visitors, series, .. }, links_clicked) = (self.sum, self.links_clicked);
        let unique_visitors = visitors.count();
        Ok(Tally { totals, unique_visitors, series, breakdowns, top_links, links_clicked })
    }
}

/// Returns all rows of a dimension, most people first.
fn rows(sum: &Sum, dimension: Dimension, unknown: Option<Label>) -> Vec<(Labels, u64)> {
    let if_known = |labels: Labels| if labels[0] == unknown { [None; 3] } else { labels };
    let all = &sum.breakdowns;
    match dimension {
        Dimension::COUNTRY => all.places_by(|[country, ..]| [Some(country), None, None]),
        Dimension::REGION => {
            all.places_by(|[country, region, _]| if_known([Some(region), Some(country), None]))
        }
        Dimension::CITY => {
            all.places_by(|[country, region, city]| if_known([city, country, region].map(Some)))
        }
        _ => {
            let counts = all.counts(dimension.index());
            // In an extra dimension, a click without a value has no label.
            let without = sum.people().saturating_sub(counts.iter().map(|row| row.1).sum());
            let listed = counts.into_iter().filter(|&(label, _)| label != UNLISTED);
            let mut rows = Vec::from_iter(listed.map(|(label, n)| ([Some(label), None, None], n)));
            if dimension.is_extra() && without > 0 {
                rows.insert(rows.partition_point(|row| row.1 >= without), ([None; 3], without));
            }
            rows
        }
    }
}
