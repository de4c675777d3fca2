//! Click totals over a period.

use std::{ops::Range, sync::Arc, time::Duration};

use hopwell_core::{ClickTotals, InvalidValue, LinkFilter, LinkKey, Owners, time};
use jiff::Timestamp;

use crate::{Node, Result, accounts::Caller, links::Links};

const DEFAULT_PERIOD: Duration = Duration::from_secs(30 * 86_400);
const LINKS_AT_ONCE: usize = 5_000;

pub struct Reports {
    node: Arc<Node>,
    links: Arc<Links>,
}

/// By default it ends now, and starts 30 days before it ends.
#[derive(Debug, Clone, Copy)]
pub struct Period {
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
}

impl Reports {
    pub(crate) fn new(node: &Arc<Node>, links: &Arc<Links>) -> Self {
        Self { node: node.clone(), links: links.clone() }
    }

    pub async fn of_link(
        &self,
        caller: &Caller,
        key: &LinkKey,
        period: Period,
    ) -> Result<ClickTotals> {
        let link = self.links.owned(caller, key).await?;
        Ok(self.node.ports.analytics.totals(&[link.id], self.range(period)?).await?)
    }

    /// Over the caller's own links, or those of them that have a tag.
    pub async fn of_caller(
        &self,
        caller: &Caller,
        tag: Option<&str>,
        period: Period,
    ) -> Result<ClickTotals> {
        let (owner, range) = (Owners::Only(Some(caller.user)), self.range(period)?);
        let (mut sum, mut after) = (ClickTotals::default(), None);
        loop {
            let filter = LinkFilter::default().tagged(tag);
            let page = self.links.page(owner, filter, after, LINKS_AT_ONCE).await?;
            let ids: Vec<_> = page.links.iter().map(|link| link.id).collect();
            sum += self.node.ports.analytics.totals(&ids, range.clone()).await?;
            after = page.next;
            if after.is_none() {
                return Ok(sum);
            }
        }
    }

    fn range(&self, period: Period) -> Result<Range<Timestamp>, InvalidValue> {
        // A second ahead, so that a click of this very instant is inside.
        let now = time::after(self.node.clock.now(), Duration::from_secs(1));
        let to = period.to.unwrap_or(now);
        let from = period.from.unwrap_or_else(|| time::before(to, DEFAULT_PERIOD));
        if period.to.is_some() && from >= to {
            return Err(InvalidValue::new("`from` must be before `to`."));
        }
        Ok(from..to)
    }
}
