//! Single clicks.

use hopwell_core::{
    ClickTotals, InvalidValue,
    calendar::{Interval, Moment, Period},
    ports::StoreResult,
    tally::{ClickCursor, ClickPage, ClickQuery, ListedClick, Minute, TallyQuery},
};

use super::{FIRST_DAY, Selection, StatsRequest, StatsService};
use crate::Result;

const CLICKS_AT_ONCE: usize = 5_000;
/// A numbered page reads no more clicks than this, such as those of bots that it leaves out.
const MAX_CLICKS_READ: usize = 500_000;

impl StatsService {
    /// Returns a page of clicks, newest first. A period without a start goes back to the first click.
    pub async fn clicks(
        &self,
        of: &Selection,
        request: &StatsRequest,
        before: Option<ClickCursor>,
        limit: usize,
    ) -> Result<ClickPage> {
        Ok(self.page_of(&self.whole_period(of, request).await?, before, limit).await?)
    }

    /// Counts what [`Self::clicks`] would list.
    pub async fn count_clicks(
        &self,
        of: &Selection,
        request: &StatsRequest,
    ) -> Result<ClickTotals> {
        Ok(self.analytics.tally(self.whole_period(of, request).await?).await?.totals)
    }

    /// Returns the clicks from an offset on, and the number of all.
    pub async fn numbered_clicks(
        &self,
        of: &Selection,
        request: &StatsRequest,
        with_bots: bool,
        offset: usize,
        limit: usize,
    ) -> Result<(Vec<ListedClick>, usize)> {
        let mut query = self.whole_period(of, request).await?;
        let (mut start, mut end) = (query.edges[0], query.edges[1]);
        let total = self.count_between(&query, start, end, with_bots).await?;
        if offset >= total {
            return Ok((Vec::new(), total));
        }
        // No store can skip clicks, so a binary search first cuts off the minutes before the page.
        let mut skip = offset;
        while skip > CLICKS_AT_ONCE && end - start > 1 {
            let middle = start.midpoint(end);
            match skip.checked_sub(self.count_between(&query, middle, end, with_bots).await?) {
                Some(rest) => (skip, end) = (rest, middle),
                None => start = middle,
            }
        }
        query.edges[1] = end;
        let (mut clicks, mut before) = (Vec::new(), None);
        for _ in 0..MAX_CLICKS_READ / CLICKS_AT_ONCE {
            let wanted = if with_bots { skip + limit - clicks.len() } else { CLICKS_AT_ONCE };
            let page = self.page_of(&query, before, wanted.min(CLICKS_AT_ONCE)).await?;
            let listed =
                Vec::from_iter(page.clicks.into_iter().filter(|it| with_bots || !it.is_bot));
            let skipped = skip.min(listed.len());
            clicks.extend(listed.into_iter().skip(skipped).take(limit - clicks.len()));
            (skip, before) = (skip - skipped, page.next);
            if before.is_none() || clicks.len() == limit.min(total - offset) {
                return Ok((clicks, total));
            }
        }
        Err(InvalidValue::new("This page lies among too many clicks. Choose a shorter period.")
            .into())
    }

    async fn whole_period(&self, of: &Selection, request: &StatsRequest) -> Result<TallyQuery> {
        let from = request.period.from.or(Some(Moment::Day(FIRST_DAY)));
        let period = Period { from, interval: Interval::Month, ..request.period.clone() };
        let mut edges = period.buckets(self.context.now())?.edges;
        edges.drain(1..edges.len() - 1);
        Ok(self.query(self.scope_of(of).await?, edges, &request.filters).await?)
    }

    async fn page_of(
        &self,
        TallyQuery { scope, edges, filters, .. }: &TallyQuery,
        before: Option<ClickCursor>,
        limit: usize,
    ) -> StoreResult<ClickPage> {
        let (scope, period, filters) = (scope.clone(), edges[0]..edges[1], filters.clone());
        self.analytics.clicks(ClickQuery { scope, period, filters, before, limit }).await
    }

    async fn count_between(
        &self,
        query: &TallyQuery,
        start: Minute,
        end: Minute,
        with_bots: bool,
    ) -> StoreResult<usize> {
        let query = TallyQuery { edges: vec![start, end], ..query.clone() };
        let ClickTotals { people, bots } = self.analytics.tally(query).await?.totals;
        Ok((people + if with_bots { bots } else { 0 }) as usize)
    }
}
