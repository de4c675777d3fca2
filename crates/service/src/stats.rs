//! Click statistics for a period: for one link, a tag, or all of a workspace's links.

mod breakdown;
mod change;
mod clicks;
mod conversions;
mod scope;
mod selection;
mod sparklines;
mod split_test;

use std::{sync::Arc, time::Duration};

pub use breakdown::{Breakdown, REFERRER_SITE, breakdown_named, breakdowns};
pub use change::Change;
pub use conversions::{ConversionStats, Outcome};
use hopwell_core::{
    Campaign, Dimension, Domain, Entry, Link, LinkKey, Owners,
    calendar::{Buckets, Moment, Period},
    conversion,
    ports::{Analytics, Conversions, StoreResult},
    site,
    tally::{Minute, Row, Scope, Tally, TallyQuery},
};
use jiff::{ZonedDateTime, civil::Date, tz::TimeZone};
use scope::Scopes;
pub use selection::{Selection, Subject};
pub use split_test::SplitTest;

use crate::{Context, Result, Wiring, clicks::retention, links::Links};

/// "All time" starts here.
pub const FIRST_DAY: Date = Date::constant(2000, 1, 1);
/// Enough for every country.
const MAX_ROWS: usize = 250;
const MAX_TOP_LINKS: usize = 50;
/// A link can be large until its campaign controls are dropped.
const LINKS_AT_ONCE: usize = 8;

pub struct StatsService {
    context: Arc<Context>,
    analytics: Arc<dyn Analytics>,
    conversions: Arc<dyn Conversions>,
    click_retention: Option<Duration>,
    links: Arc<Links>,
    scopes: Scopes,
}

#[derive(Debug, Clone, Default)]
pub struct StatsRequest {
    pub period: Period,
    /// A click must have all of these values.
    pub filters: Vec<(Dimension, String)>,
    /// Limits statistics on several links to one domain.
    pub domain: Option<Domain>,
    /// Whose links to count, unless the subject is one link. `None` means the caller's default
    /// workspace.
    pub owners: Option<Owners>,
    /// Whether to add the figures of the period before.
    pub compares: bool,
    /// How many months back that period is, for one such as "this year". By default it adjoins.
    pub months_back: Option<u8>,
    /// Only this event counts as a conversion.
    pub event: Option<String>,
}

/// All figures except `bot_clicks` count only people.
#[derive(Debug, Clone)]
pub struct Stats {
    pub clicks: u64,
    pub unique_visitors: u64,
    pub bot_clicks: u64,
    pub series: Vec<Bucket>,
    /// In the order of [`breakdowns`].
    pub breakdowns: Vec<Breakdown>,
    pub top_links: Vec<TopLink>,
    /// How many further links were clicked, and how often.
    pub other_links: (u64, u64),
    /// For one link, the part of its lifetime total that an import brought. It is in no period.
    pub imported_clicks: u64,
    /// `None` under a filter that conversions do not keep, such as a country.
    pub conversions: Option<ConversionStats>,
    pub previous: Option<Totals>,
}

/// A period's figures without their breakdowns.
#[derive(Debug, Clone)]
pub struct Totals {
    pub clicks: u64,
    pub unique_visitors: u64,
    pub bot_clicks: u64,
    pub series: Vec<Bucket>,
    pub conversions: Option<Outcome>,
    /// False if `click_retention` has cut off a part of the period.
    pub is_whole: bool,
    /// The first and the last day.
    pub days: Option<(Date, Date)>,
}

#[derive(Debug, Clone)]
pub struct Bucket {
    pub start: ZonedDateTime,
    pub clicks: u64,
}

#[derive(Debug, Clone)]
pub struct TopLink {
    /// The link, without its campaign controls.
    pub link: Link,
    pub clicks: u64,
}

impl StatsService {
    pub(crate) fn new(wiring: &Wiring, links: &Arc<Links>) -> Self {
        Self {
            context: wiring.context.clone(),
            analytics: wiring.ports.analytics.clone(),
            conversions: wiring.ports.directory.clone(),
            click_retention: wiring.config.click_retention,
            links: links.clone(),
            scopes: Scopes::new(wiring, links),
        }
    }

    pub async fn report(&self, of: &Selection, request: &StatsRequest) -> Result<Stats> {
        let (scope, now) = (self.scope_of(of).await?, self.context.now());
        let Buckets { starts, edges } = request.period.buckets(now)?;
        let query = self.query(scope.clone(), edges, &request.filters).await?;
        let query = TallyQuery { dimensions: &Dimension::ALL, max_rows: MAX_ROWS, ..query };
        let tally = self.analytics.tally(query.clone()).await?;
        let previous = match request.compares {
            true => Some(
                self.totals_in(
                    of,
                    scope,
                    &request.period.previous(now, request.months_back)?,
                    request,
                )
                .await?,
            ),
            false => None,
        };
        let (clicks, breakdowns) = (tally.totals.people, Breakdown::all_of(&tally));
        let conversions =
            self.conversion_stats(of, &query, &tally, request.event.as_deref()).await?;
        let top_links = self.top_links(of, &tally.top_links).await?;
        let listed: u64 = top_links.iter().map(|top| top.clicks).sum();
        let imported =
            self.analytics.imported(&Vec::from_iter(of.link().map(|link| link.id))).await?;
        Ok(Stats {
            clicks,
            unique_visitors: tally.unique_visitors.min(clicks),
            bot_clicks: tally.totals.bots,
            series: series(starts, &tally),
            breakdowns,
            other_links: (
                tally.links_clicked.saturating_sub(top_links.len() as u64),
                clicks.saturating_sub(listed),
            ),
            top_links,
            imported_clicks: imported.iter().sum(),
            conversions,
            previous,
        })
    }

    pub async fn totals(&self, of: &Selection, request: &StatsRequest) -> Result<Totals> {
        self.totals_in(of, self.scope_of(of).await?, &request.period, request).await
    }

    /// Returns the first day on which somebody clicked.
    pub async fn first_day(&self, of: &Selection, zone: &TimeZone) -> Result<Option<Date>> {
        let period =
            Period { from: Some(Moment::Day(FIRST_DAY)), zone: zone.clone(), ..Period::default() };
        let Buckets { starts, edges } = period.buckets(self.context.now())?;
        let tally =
            self.analytics.tally(self.query(self.scope_of(of).await?, edges, &[]).await?).await?;
        Ok(tally.series.iter().position(|&clicks| clicks > 0).map(|index| starts[index].date()))
    }

    async fn totals_in(
        &self,
        of: &Selection,
        scope: Scope,
        period: &Period,
        request: &StatsRequest,
    ) -> Result<Totals> {
        let Buckets { starts, edges } = period.buckets(self.context.now())?;
        let is_whole = edges.first().is_some_and(|&first| first >= self.cutoff());
        let mut query = self.query(scope, edges, &request.filters).await?;
        // Conversions are matched with a filter by the spellings that its clicks have.
        if !query.filters.is_empty() {
            (query.dimensions, query.max_rows) = (&conversion::DIMENSIONS, MAX_ROWS);
        }
        let tally = self.analytics.tally(query.clone()).await?;
        Ok(Totals {
            clicks: tally.totals.people,
            unique_visitors: tally.unique_visitors.min(tally.totals.people),
            bot_clicks: tally.totals.bots,
            conversions: self
                .conversion_total(of, &query, &tally, request.event.as_deref())
                .await?,
            series: series(starts, &tally),
            is_whole,
            days: period.days(self.context.now()),
        })
    }

    /// Returns a query for the totals and the series alone.
    async fn query(
        &self,
        scope: Scope,
        edges: Vec<Minute>,
        filters: &[(Dimension, String)],
    ) -> StoreResult<TallyQuery> {
        // Clicks that are due for erasure are hidden at once, so that a half-finished purge never
        // shows.
        let cutoff = self.cutoff();
        let edges = edges.into_iter().map(|edge| edge.max(cutoff)).collect();
        let (sites, plain): (Vec<_>, Vec<_>) =
            filters.iter().partition(|(by, _)| *by == REFERRER_SITE);
        let filters = plain.into_iter().map(|(by, value)| (*by, vec![value.clone()])).collect();
        let mut query = TallyQuery { scope, edges, filters, dimensions: &[], max_rows: 0 };
        for (_, name) in sites {
            let hosts = self.hosts_of_site(&query, name).await?;
            query.filters.push((Dimension::REFERRER, hosts));
        }
        Ok(query)
    }

    /// A site has too many possible hosts to list, so this finds those that the clicks have.
    async fn hosts_of_site(&self, query: &TallyQuery, name: &str) -> StoreResult<Vec<String>> {
        let mut hosts = vec![name.to_owned()];
        if site::is_well_known(name) {
            let query = TallyQuery {
                dimensions: &[Dimension::REFERRER],
                max_rows: MAX_ROWS,
                ..query.clone()
            };
            let seen = self
                .analytics
                .tally(query)
                .await?
                .breakdowns
                .into_iter()
                .flatten()
                .map(|row| row.value);
            hosts.extend(seen.filter(|host| site::of(host).eq_ignore_ascii_case(name)));
        }
        Ok(hosts)
    }

    fn cutoff(&self) -> Minute {
        retention::cutoff(self.context.now(), self.click_retention)
    }

    async fn top_links(
        &self,
        of: &Selection,
        ranked: &[(LinkKey, u64)],
    ) -> StoreResult<Vec<TopLink>> {
        let ranked = &ranked[..ranked.len().min(MAX_TOP_LINKS)];
        let links = self.links_within(of, ranked.iter().map(|(key, _)| key).collect()).await?;
        let top = |(link, &(_, clicks)): (Option<Link>, _)| Some(TopLink { link: link?, clicks });
        Ok(links.into_iter().zip(ranked).filter_map(top).collect())
    }

    /// Reads links without their campaign controls, and gives `None` for one that is not in the
    /// selection now.
    async fn links_within(
        &self,
        of: &Selection,
        keys: Vec<&LinkKey>,
    ) -> StoreResult<Vec<Option<Link>>> {
        let mut links = Vec::new();
        for some in keys.chunks(LINKS_AT_ONCE) {
            links.extend(self.links.entries(some.to_vec()).await?.into_iter().map(|entry| {
                let mut link = entry.and_then(Entry::into_link)?;
                link.settings.campaign = Campaign::default();
                (of.covers(&link) && !self.links.is_past_retention(&link)).then_some(link)
            }));
        }
        Ok(links)
    }
}

impl Stats {
    pub fn breakdown(&self, by: Dimension) -> &[Row] {
        self.breakdowns.iter().find(|one| one.dimension == by).map_or(&[], |one| &one.rows)
    }
}

fn series(starts: Vec<ZonedDateTime>, tally: &Tally) -> Vec<Bucket> {
    starts.into_iter().zip(&tally.series).map(|(start, &clicks)| Bucket { start, clicks }).collect()
}
