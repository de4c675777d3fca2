//! The steps that takedowns and rescans share.

use futures_util::future::try_join_all;
use hopwell_core::{Entry, Link, LinkFilter, LinkKey, Owners, Page, Position, ports::StoreResult};

use super::Moderator;
use crate::{links::Decision, resolve::hot_keys};

pub(super) const HOT_LINKS: usize = 10_000;
/// The checks yield regularly, because redirects run on the same threads.
const CHECKS_BETWEEN_YIELDS: usize = 16;

impl Moderator {
    /// Returns the most clicked links. If analytics is down, the full pass reaches them later.
    pub(super) async fn hot_keys(&self, limit: usize) -> Vec<LinkKey> {
        hot_keys(&*self.analytics, self.context.now(), limit).await.unwrap_or_default()
    }

    pub(super) async fn links_with(&self, keys: &[LinkKey]) -> StoreResult<Vec<Link>> {
        let entries = self.links.entries(keys.iter().collect()).await?;
        Ok(entries.into_iter().flatten().filter_map(Entry::into_link).collect())
    }

    pub(super) async fn older_links(&self, than: Option<Position>, n: usize) -> StoreResult<Page> {
        let page = self.links.page(Owners::All, LinkFilter::default(), than, n).await?;
        // A damaged link cannot be checked against the blocklists, so it must not be served from
        // the cache.
        page.damaged.iter().for_each(|key| self.links.evict(key));
        Ok(page)
    }

    pub(super) async fn apply_blocklists(&self, links: Vec<Link>) -> StoreResult<()> {
        // With stale lists, this node would lift restrictions that another node has just added.
        self.screener.blocklists.refresh().await?;
        let reason = "The blocklist entry or the suspension that held it has been removed.";
        let decide_on = |link: &_| {
            Decision::if_any(link, reason, |safety| self.screener.blocklists.apply(link, safety))
        };
        let mut affected = Vec::new();
        for some in links.chunks(CHECKS_BETWEEN_YIELDS) {
            affected.extend(some.iter().filter(|link| decide_on(link).is_some()));
            tokio::task::yield_now().await;
        }
        try_join_all(affected.iter().map(|link| self.links.decide(&link.key, None, decide_on)))
            .await?;
        self.context.metrics.safety.rescanned_locally.inc_by(links.len() as u64);
        Ok(())
    }
}
