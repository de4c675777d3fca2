//! The steps that takedowns and rescans share.

use futures_util::future::try_join_all;
use hopwell_core::{Entry, Link, LinkFilter, LinkKey, Owners, Page, Position, ports::StoreResult};

use super::Moderator;
use crate::{links::Decision, resolve::hot_keys};

pub(super) const HOT_LINKS: usize = 10_000;
/// Redirects share this thread.
const CHECKS_BETWEEN_YIELDS: usize = 16;

impl Moderator {
    /// Most clicked first. Without analytics they are reached in their turn.
    pub(super) async fn hot_keys(&self, limit: usize) -> Vec<LinkKey> {
        hot_keys(&*self.analytics, self.context.now(), limit).await.unwrap_or_default()
    }

    pub(super) async fn links_with(&self, keys: &[LinkKey]) -> StoreResult<Vec<Link>> {
        let entries = self.links.entries(keys.iter().collect()).await?;
        Ok(entries.into_iter().flatten().filter_map(Entry::into_link).collect())
    }

    pub(super) async fn older_links(&self, than: Option<Position>, n: usize) -> StoreResult<Page> {
        let page = self.links.page(Owners::All, LinkFilter::default(), than, n).await?;
        // A link that cannot be checked against the lists must not go on answering from the cache.
        page.damaged.iter().for_each(|key| self.links.evict(key));
        Ok(page)
    }

    pub(super) async fn apply_lists(&self, links: Vec<Link>) -> StoreResult<()> {
        // Or it would lift what another node has just imposed.
        self.screen.lists.catch_up().await?;
        let reason = "The blocklist entry or the suspension that held it has been removed.";
        let judge = |link: &_| {
            Decision::if_any(link, reason, |safety| self.screen.lists.apply(link, safety))
        };
        let mut affected = Vec::new();
        for some in links.chunks(CHECKS_BETWEEN_YIELDS) {
            affected.extend(some.iter().filter(|link| judge(link).is_some()));
            tokio::task::yield_now().await;
        }
        try_join_all(affected.iter().map(|link| self.links.decide(&link.key, None, judge))).await?;
        self.context.metrics.safety.rescanned_locally.inc_by(links.len() as u64);
        Ok(())
    }
}
