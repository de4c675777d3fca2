//! Every write to a link, together with what must follow it in this node's memory.
//!
//! Each runs as a task of its own. A caller who hangs up could otherwise leave a write committed
//! and the old destination cached.

use std::sync::Arc;

use hopwell_core::{
    Change, Entry, Fate, Link, LinkKey, Origin,
    ports::{Chore, StoreError, StoreResult, Write, Yield},
};

use tokio::task::coop::consume_budget;

use crate::{Node, clicks::Clicks, resolve::Resolver};

pub(super) struct Writer {
    node: Arc<Node>,
    resolver: Arc<Resolver>,
    clicks: Arc<Clicks>,
}

impl Writer {
    pub fn new(node: &Arc<Node>, resolver: &Arc<Resolver>, clicks: &Arc<Clicks>) -> Self {
        Self { node: node.clone(), resolver: resolver.clone(), clicks: clicks.clone() }
    }

    pub async fn put_if_absent(&self, link: &Link) -> StoreResult<Write> {
        if link.origin != Origin::Generated {
            self.resolver.expect_alias(&link.key);
        }
        let (node, link) = (self.node.clone(), link.clone());
        self.run(link.key.clone(), async move {
            let write = node.ports.links.put_if_absent(&link).await?;
            if write == Write::Applied {
                node.metrics.links_created.inc();
            }
            Ok(write)
        })
        .await
    }

    /// Gives what was in each link's way. The caller must itself be a task that runs to its end.
    pub async fn put_all(
        &self,
        links: &Arc<[Link]>,
        rule: Yield,
    ) -> StoreResult<Vec<Option<Entry>>> {
        for link in links.iter() {
            self.resolver.expect_alias(&link.key);
            consume_budget().await;
        }
        let outcome = self.node.ports.links.put_all(links.clone(), rule).await;
        for (index, link) in links.iter().enumerate() {
            if outcome.as_ref().is_ok_and(|occupants| occupants[index].is_none()) {
                self.resolver.changed(&link.key);
                self.node.metrics.links_created.inc();
            } else if outcome.is_err() {
                self.resolver.maybe_changed(&link.key);
            }
            consume_budget().await;
        }
        outcome
    }

    pub async fn update(&self, link: &Link, change: Change) -> StoreResult<Write> {
        let (store, link) = (self.node.ports.links.clone(), link.clone());
        self.run(link.key.clone(), async move { store.update(&link, &change).await }).await
    }

    pub async fn bury(&self, link: Link, fate: Fate) -> StoreResult<Write> {
        let (node, store, clicks) =
            (self.node.clone(), self.node.ports.links.clone(), self.clicks.clone());
        let (key, forget) = (link.key.clone(), Chore::Forget(link.id));
        let write = self.with_invalidation(key, async move { store.bury(&link, fate).await });
        // Only once the cache has let go of the link can no further click come.
        let task = self.node.background.to_completion(async move {
            let write = write.await?;
            if write == Write::Applied && clicks.after_those_on_their_way(forget).await.is_err() {
                node.metrics.shed.forget.inc();
            }
            Ok(write)
        });
        task.await.map_err(StoreError::unavailable)?
    }

    async fn run(
        &self,
        key: LinkKey,
        write: impl Future<Output = StoreResult<Write>> + Send + 'static,
    ) -> StoreResult<Write> {
        let task = self.node.background.to_completion(self.with_invalidation(key, write));
        task.await.map_err(StoreError::unavailable)?
    }

    fn with_invalidation<F: Future<Output = StoreResult<Write>>>(
        &self,
        key: LinkKey,
        write: F,
    ) -> impl Future<Output = StoreResult<Write>> + use<F> {
        let resolver = self.resolver.clone();
        async move {
            let outcome = write.await;
            match outcome {
                Ok(Write::Applied) => resolver.changed(&key),
                Ok(Write::Conflict) | Err(_) => resolver.maybe_changed(&key),
            }
            outcome
        }
    }
}
