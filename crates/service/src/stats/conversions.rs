//! The conversions in a report. Each counts in the period of its click, so that a rate compares
//! clicks with what came of those same clicks.

mod outcome;

use std::{cmp::Reverse, collections::HashMap, ops::Range};

use hopwell_core::{
    Dimension, Link, LinkId, Tags, Traits,
    conversion::{DIMENSIONS, fingerprint},
    ports::{ConversionSum, StoreResult},
    site,
    tally::{Minute, Row, Scope, Tally, TallyQuery},
};
pub use outcome::Outcome;

use super::{MAX_TOP_LINKS, REFERRER_SITE, Selection, SplitTest, StatsService};

const LINKS_AT_ONCE: usize = 50;
/// Each tag's rate takes a tally of its own.
const MAX_TAGS: usize = 10;

/// Each list has the most conversions first.
#[derive(Debug, Clone, Default)]
pub struct ConversionStats {
    pub total: Outcome,
    /// The links are without their campaign controls.
    pub by_link: Vec<(Link, Outcome)>,
    pub by_tag: Vec<(String, Outcome)>,
    /// These lists also have the values without a conversion. They are empty if none has one.
    pub by_dimension: Vec<(Dimension, Vec<(String, Outcome)>)>,
    pub split_test: Option<SplitTest>,
}

/// For each filter, its place among a conversion's fingerprints and the ones that it accepts.
type Filters = Vec<(usize, Vec<u32>)>;

impl StatsService {
    pub(super) async fn conversion_total(
        &self,
        of: &Selection,
        query: &TallyQuery,
        tally: &Tally,
        event: Option<&str>,
    ) -> StoreResult<Option<Outcome>> {
        let Some(filters) = filters(query, tally) else { return Ok(None) };
        let mut total = Outcome::of_clicks(tally.totals.people);
        self.each_link(of, period(query), &filters, event, |_, sums| {
            sums.iter().for_each(|sum| total.add(sum))
        })
        .await?;
        Ok(Some(total))
    }

    pub(super) async fn conversion_stats(
        &self,
        of: &Selection,
        query: &TallyQuery,
        tally: &Tally,
        event: Option<&str>,
    ) -> StoreResult<Option<ConversionStats>> {
        let Some(filters) = filters(query, tally) else { return Ok(None) };
        let mut stats = ConversionStats {
            total: Outcome::of_clicks(tally.totals.people),
            ..ConversionStats::default()
        };
        let (mut by_value, mut by_tag) =
            (DIMENSIONS.map(|_| HashMap::<u32, Outcome>::new()), HashMap::new());
        let shows_tags = of.link().is_none() && of.tag().is_none() && !of.is_for_outsider;
        let add = |link: Link, sums: Vec<ConversionSum>| {
            let mut outcome = Outcome::default();
            for sum in &sums {
                outcome.add(sum);
                by_value
                    .iter_mut()
                    .zip(sum.fingerprints)
                    .for_each(|(all, value)| all.entry(value).or_default().add(sum));
            }
            for tag in link.settings.tags.as_slice().iter().filter(|_| shows_tags) {
                by_tag
                    .entry(Tags::fold(tag))
                    .or_insert_with(|| (tag.clone(), Outcome::default()))
                    .1
                    .merge(&outcome);
            }
            stats.total.merge(&outcome);
            let place =
                stats.by_link.partition_point(|(_, other)| other.count() >= outcome.count());
            stats.by_link.insert(place, (link, outcome));
            stats.by_link.truncate(MAX_TOP_LINKS);
        };
        self.each_link(of, period(query), &filters, event, add).await?;
        stats.by_tag = ranked(by_tag.into_values().collect());
        stats.by_tag.truncate(MAX_TAGS);
        self.add_clicks(&mut stats, of, query).await?;

        for (by, outcomes) in DIMENSIONS.into_iter().zip(by_value) {
            let mut rows = with_values(outcomes, rows_of(by, query, tally), tally.totals.people);
            if by == Dimension::VARIANT && query.filters.iter().all(|(filtered, _)| *filtered != by)
            {
                stats.split_test =
                    of.link().and_then(|link| SplitTest::of(link, &rows, &self.context));
            }
            rows.retain(|_| stats.total.count() > 0);
            if by == Dimension::REFERRER {
                stats.by_dimension.push((REFERRER_SITE, by_site(&rows)));
            }
            stats.by_dimension.push((by, rows));
        }
        Ok(Some(stats))
    }

    /// Calls `visit` with each of the selection's links that has conversions.
    async fn each_link(
        &self,
        of: &Selection,
        period: Range<Minute>,
        filters: &Filters,
        event: Option<&str>,
        mut visit: impl FnMut(Link, Vec<ConversionSum>),
    ) -> StoreResult<()> {
        // No event has a control character, and PostgreSQL refuses a NUL.
        if event.is_some_and(|event| event.contains('\0')) {
            return Ok(());
        }
        let mut after = None;
        loop {
            let page = match of.link() {
                Some(link) => vec![(link.id, link.key.clone())],
                None => {
                    self.conversions
                        .converting_links(of.owners, period.start, after, LINKS_AT_ONCE)
                        .await?
                }
            };
            let links = self.links_within(of, page.iter().map(|(_, key)| key).collect()).await?;
            let ids = Vec::from_iter(links.iter().flatten().map(|link| link.id));
            let mut sums = HashMap::<LinkId, Vec<_>>::new();
            for sum in self.conversions.conversion_sums(&ids, period.clone(), event).await? {
                if filters
                    .iter()
                    .all(|(place, accepted)| accepted.contains(&sum.fingerprints[*place]))
                {
                    sums.entry(sum.link).or_default().push(sum);
                }
            }
            for link in links.into_iter().flatten() {
                if let Some(sums) = sums.remove(&link.id) {
                    visit(link, sums);
                }
            }
            if page.len() < LINKS_AT_ONCE {
                return Ok(());
            }
            after = page.last().map(|(id, _)| *id);
        }
    }

    async fn add_clicks(
        &self,
        stats: &mut ConversionStats,
        of: &Selection,
        query: &TallyQuery,
    ) -> StoreResult<()> {
        let tally = |scope, max_rows| {
            let (Range { start, end }, filters) = (period(query), query.filters.clone());
            self.analytics.tally(TallyQuery {
                scope,
                edges: vec![start, end],
                filters,
                dimensions: &[],
                max_rows,
            })
        };
        if !stats.by_link.is_empty() {
            let ids = stats.by_link.iter().map(|(link, _)| link.id).collect();
            let clicks: HashMap<_, _> =
                tally(Scope::Links(ids), MAX_TOP_LINKS).await?.top_links.into_iter().collect();
            for (link, outcome) in &mut stats.by_link {
                outcome.clicks = clicks.get(&link.key).copied().unwrap_or_default();
            }
        }
        for (tag, outcome) in &mut stats.by_tag {
            outcome.clicks = tally(self.scope_of(&of.with_tag(tag)).await?, 0).await?.totals.people;
        }
        Ok(())
    }
}

fn period(query: &TallyQuery) -> Range<Minute> {
    query.edges[0]..query.edges[query.edges.len() - 1]
}

fn rows_of<'a>(by: Dimension, query: &TallyQuery, tally: &'a Tally) -> &'a [Row] {
    let found =
        query.dimensions.iter().zip(&tally.breakdowns).find(|(dimension, _)| **dimension == by);
    found.map_or(&[], |(_, rows)| rows)
}

/// A filter ignores letter case and a fingerprint does not, so the clicks' own spellings are added.
/// Returns `None` if a filter is on a dimension that conversions do not keep.
fn filters(query: &TallyQuery, tally: &Tally) -> Option<Filters> {
    let filter = |(by, values): &(Dimension, Vec<String>)| {
        let spellings =
            values.iter().chain(rows_of(*by, query, tally).iter().map(|row| &row.value));
        Some((
            DIMENSIONS.iter().position(|kept| kept == by)?,
            spellings.map(|value| fingerprint(value)).collect(),
        ))
    };
    query.filters.iter().map(filter).collect()
}

/// Gives each fingerprint its value and its clicks. Those that the clicks do not list become `other`.
fn with_values(
    mut outcomes: HashMap<u32, Outcome>,
    rows: &[Row],
    clicks: u64,
) -> Vec<(String, Outcome)> {
    let row = |Row { value, clicks, .. }: &Row| {
        (
            value.clone(),
            Outcome { clicks: *clicks, ..outcomes.remove(&fingerprint(value)).unwrap_or_default() },
        )
    };
    let mut rows = ranked(rows.iter().filter(|row| row.value != Traits::OTHER).map(row).collect());
    let mut rest =
        Outcome::of_clicks(clicks.saturating_sub(rows.iter().map(|row| row.1.clicks).sum()));
    outcomes.values().for_each(|outcome| rest.merge(outcome));
    rows.extend((rest != Outcome::default()).then(|| (Traits::OTHER.to_owned(), rest)));
    rows
}

fn by_site(by_host: &[(String, Outcome)]) -> Vec<(String, Outcome)> {
    let mut sites = HashMap::<String, Outcome>::new();
    by_host
        .iter()
        .for_each(|(host, outcome)| sites.entry(site::of(host).into()).or_default().merge(outcome));
    ranked(sites.into_iter().collect())
}

fn ranked(mut rows: Vec<(String, Outcome)>) -> Vec<(String, Outcome)> {
    rows.sort_by_cached_key(|(value, outcome)| {
        (Reverse((outcome.count(), outcome.clicks)), value.clone())
    });
    rows
}
