//! Click statistics for a period: for one link, a tag, or all of a workspace's links.

mod scope;

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    Campaign, Dimension, Domain, Entry, Link, LinkKey, Owners, Traits,
    calendar::{Buckets, Period},
    ports::{Analytics, StoreResult},
    tally::{MINUTES_PER_DAY, RecentDays, Row, Scope, TallyQuery, minute},
};
use jiff::ZonedDateTime;
use scope::Scopes;

use crate::{
    Context, Result, Wiring,
    accounts::{Action, Caller},
    clicks::retention,
    links::{LinkView, Links},
};

/// Enough for every country.
const MAX_ROWS: usize = 250;
const MAX_TOP_LINKS: usize = 50;
/// A link can be large until its campaign controls are dropped.
const TOP_LINKS_AT_ONCE: usize = 8;

pub struct StatsService {
    context: Arc<Context>,
    analytics: Arc<dyn Analytics>,
    click_retention: Option<Duration>,
    links: Arc<Links>,
    scopes: Scopes,
}

#[derive(Debug, Clone)]
pub enum Subject {
    Link(LinkKey),
    /// The links that currently have this tag.
    Tag(String),
    Everything,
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
}

/// All figures except `bot_clicks` count only people.
#[derive(Debug, Clone)]
pub struct Stats {
    pub clicks: u64,
    pub unique_visitors: u64,
    pub bot_clicks: u64,
    pub series: Vec<Bucket>,
    /// One breakdown for each dimension, in the order of `Dimension::ALL`.
    pub breakdowns: Vec<Breakdown>,
    pub top_links: Vec<TopLink>,
}

#[derive(Debug, Clone)]
pub struct Bucket {
    pub start: ZonedDateTime,
    pub clicks: u64,
}

#[derive(Debug, Clone)]
pub struct Breakdown {
    pub dimension: Dimension,
    /// Sorted by clicks, descending. Each value can be used as a filter.
    pub rows: Vec<Row>,
    /// The clicks of the values that were too many to list.
    pub rest: u64,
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
            click_retention: wiring.config.click_retention,
            links: links.clone(),
            scopes: Scopes::new(wiring, links),
        }
    }

    pub async fn query(
        &self,
        caller: &Caller,
        subject: &Subject,
        request: &StatsRequest,
    ) -> Result<Stats> {
        let Buckets { starts, edges } = request.period.buckets(self.context.now())?;
        let domain = request.domain.clone();
        let scope = match subject {
            Subject::Link(key) => {
                Scope::Links(vec![self.links.read_for(caller, Action::View, key).await?.id])
            }
            Subject::Tag(tag) => {
                self.scopes.of(caller.may_list(request.owners)?, Some(tag), domain).await?
            }
            Subject::Everything => {
                self.scopes.of(caller.may_list(request.owners)?, None, domain).await?
            }
        };
        // Clicks that are due for erasure are hidden at once, so that a half-finished purge never
        // shows.
        let cutoff = retention::cutoff(self.context.now(), self.click_retention);
        let edges = edges.into_iter().map(|edge| edge.max(cutoff)).collect();
        let query = TallyQuery {
            scope,
            edges,
            filters: request.filters.iter().map(|(of, value)| (*of, vec![value.clone()])).collect(),
            dimensions: &Dimension::ALL,
            max_rows: MAX_ROWS,
        };
        let tally = self.analytics.tally(query).await?;

        let clicks = tally.totals.people;
        let series = starts.into_iter().zip(tally.series);
        let breakdowns = Dimension::ALL.into_iter().zip(tally.breakdowns);
        Ok(Stats {
            clicks,
            unique_visitors: tally.unique_visitors.min(clicks),
            bot_clicks: tally.totals.bots,
            series: series.map(|(start, clicks)| Bucket { start, clicks }).collect(),
            breakdowns: breakdowns.map(|(of, rows)| Breakdown::new(of, rows, clicks)).collect(),
            top_links: self.top_links(caller, tally.top_links).await?,
        })
    }

    /// Returns each link's daily clicks by people for the last 30 days in UTC, or `None` while
    /// analytics is down, so that links can still be managed.
    pub async fn sparklines(
        &self,
        caller: &Caller,
        links: &[LinkView],
    ) -> Result<Option<Vec<RecentDays>>> {
        links.iter().try_for_each(|view| caller.may(Action::View, view.link.owner))?;
        let ids: Vec<_> = links.iter().map(|view| view.link.id).collect();
        let now = self.context.now();
        let cutoff = retention::cutoff(now, self.click_retention);
        let kept = ((minute(now) - cutoff) / MINUTES_PER_DAY + 1) as usize;
        let mut lines = self.analytics.recent_days(&ids, now).await.ok();
        for line in lines.iter_mut().flatten() {
            line.iter_mut().rev().skip(kept).for_each(|people| *people = 0);
        }
        Ok(lines)
    }

    async fn top_links(
        &self,
        caller: &Caller,
        mut ranked: Vec<(LinkKey, u64)>,
    ) -> StoreResult<Vec<TopLink>> {
        ranked.truncate(MAX_TOP_LINKS);
        let mut top_links = Vec::new();
        for some in ranked.chunks(TOP_LINKS_AT_ONCE) {
            let entries = self.links.entries(some.iter().map(|(key, _)| key).collect()).await?;
            for (entry, &(_, clicks)) in entries.into_iter().zip(some) {
                if let Some(Entry::Live(mut link)) = entry
                    && caller.may(Action::View, link.owner).is_ok()
                {
                    link.settings.campaign = Campaign::default();
                    top_links.push(TopLink { link, clicks });
                }
            }
        }
        Ok(top_links)
    }
}

impl Breakdown {
    fn new(dimension: Dimension, mut rows: Vec<Row>, clicks: u64) -> Self {
        if Dimension::OPEN.contains(&dimension) {
            rows.retain(|row| row.value != Traits::OTHER);
        }
        rows.sort_by(|a, b| (b.clicks, &a.value).cmp(&(a.clicks, &b.value)));
        let listed = rows.iter().map(|row| row.clicks).sum();
        Self { dimension, rows, rest: clicks.saturating_sub(listed) }
    }

    /// Returns rows that add up to the total clicks, with unlisted values under `other`.
    pub fn with_rest(&self) -> impl Iterator<Item = (&str, u64)> {
        let rows = self.rows.iter().map(|row| (row.value.as_str(), row.clicks));
        rows.chain((self.rest > 0).then_some((Traits::OTHER, self.rest)))
    }
}
