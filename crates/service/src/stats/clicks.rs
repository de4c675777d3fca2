//! Single clicks.

use hopwell_core::{
    calendar::{Interval, Moment, Period},
    tally::{ClickCursor, ClickPage, ClickQuery},
};

use super::{FIRST_DAY, Selection, StatsRequest, StatsService};
use crate::Result;

impl StatsService {
    /// Returns a page of clicks, newest first. A period without a start goes back to the first click.
    pub async fn clicks(
        &self,
        of: &Selection,
        request: &StatsRequest,
        before: Option<ClickCursor>,
        limit: usize,
    ) -> Result<ClickPage> {
        let from = request.period.from.or(Some(Moment::Day(FIRST_DAY)));
        let period = Period { from, interval: Interval::Month, ..request.period.clone() };
        let mut edges = period.buckets(self.context.now())?.edges;
        edges.drain(1..edges.len() - 1);
        let query = self.query(self.scope_of(of).await?, edges, &request.filters).await?;
        let (scope, period, filters) = (query.scope, query.edges[0]..query.edges[1], query.filters);
        Ok(self.analytics.clicks(ClickQuery { scope, period, filters, before, limit }).await?)
    }
}
