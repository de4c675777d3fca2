//! Applies a change to the blocklist or to suspensions to all links, as fast as the store can read
//! them.
//!
//! A takedown does not save its progress. If it is interrupted, the rescan finishes the work.

use std::{sync::Arc, time::Duration};

use futures_util::future::try_join;
use hopwell_core::{
    ports::{StoreError, StoreResult},
    time,
};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::{Moderator, walk::HOT_LINKS};
use crate::{Error, Result, accounts::Caller};

const LINKS_AT_ONCE: usize = 250;
/// After this long the administrator gets a response, and the takedown continues in the background.
const MAX_WAIT: Duration = Duration::from_secs(3);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// Longer than the clock skew between nodes.
const RECENT: Duration = Duration::from_secs(10);

/// The sequence numbers of the latest change, and of the latest change that has been fully applied.
#[derive(Default)]
pub(super) struct Takedown {
    requested: watch::Sender<u64>,
    completed: watch::Sender<u64>,
}

impl Moderator {
    /// `change` runs as its own task. Otherwise a client that disconnects could leave it stored but
    /// not applied.
    pub(super) async fn change_blocklists<T, F>(
        self: &Arc<Self>,
        caller: &Caller,
        change: impl FnOnce(Arc<Self>) -> F + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send,
    {
        self.must_moderate(caller).await?;
        self.screener.blocklists.loaded().await?;
        let this = self.clone();
        let task = self.context.background.to_completion(async move {
            let _guard = this.screener.blocklists.lock().await;
            let outcome = change(this.clone()).await?;
            this.takedown.requested.send_modify(|number| *number += 1);
            Ok::<_, Error>((outcome, *this.takedown.requested.borrow()))
        });
        let (outcome, number) = task.await.map_err(StoreError::unavailable)??;
        let mut completed = self.takedown.completed.subscribe();
        let _ = timeout(MAX_WAIT, completed.wait_for(|&done| done >= number)).await;
        Ok(outcome)
    }

    pub(super) async fn keep_taking_down(self: Arc<Self>) {
        let mut requested = self.takedown.requested.subscribe();
        loop {
            let done = *self.takedown.completed.borrow();
            let Ok(number) =
                requested.wait_for(|&requested| requested > done).await.map(|requested| *requested)
            else {
                return;
            };
            tokio::select! {
                // Restart on a new change, so that the most clicked links are reached first.
                _ = requested.changed() => {}
                outcome = try_join(self.take_down(), self.take_down_recent_links()) => match outcome {
                    Ok(_) => _ = self.takedown.completed.send_replace(number),
                    Err(error) => {
                        tracing::warn!(%error, "a takedown will start again");
                        sleep(PAUSE_AFTER_FAILURE).await;
                    }
                },
            }
        }
    }

    /// Checks the links that other nodes created before they learned of the change.
    async fn take_down_recent_links(&self) -> StoreResult<()> {
        if !self.cluster.has_other_nodes {
            return Ok(());
        }
        let since = time::before(self.context.now(), RECENT);
        self.cluster.wait_for_propagation().await;
        let mut from = None;
        loop {
            let page = self.older_links(from, LINKS_AT_ONCE).await?;
            self.apply_blocklists(page.links).await?;
            from = page.next.filter(|next| next.created_at >= since);
            if from.is_none() {
                return Ok(());
            }
        }
    }

    async fn take_down(&self) -> StoreResult<()> {
        self.cluster.writes.finish().await;
        let mut page = self.older_links(None, LINKS_AT_ONCE).await?;
        if page.next.is_some() {
            for keys in self.hot_keys(HOT_LINKS).await.chunks(LINKS_AT_ONCE) {
                self.apply_blocklists(self.links_with(keys).await?).await?;
            }
        }
        loop {
            self.apply_blocklists(page.links).await?;
            let Some(next) = page.next else { return Ok(()) };
            page = self.older_links(Some(next), LINKS_AT_ONCE).await?;
        }
    }
}
