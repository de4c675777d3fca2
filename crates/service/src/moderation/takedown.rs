//! Brings all links in line with an administrator's decision, as fast as the store gives them.
//!
//! It keeps no record of its progress. If it is cut short, the rescan finishes the job.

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
/// After this long the administrator gets an answer, and the rest follows.
const MAX_WAIT: Duration = Duration::from_secs(3);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// More than nodes' clocks differ by.
const RECENT: Duration = Duration::from_secs(10);

/// Decisions are numbered.
#[derive(Default)]
pub(super) struct Takedown {
    made: watch::Sender<u64>,
    carried_out: watch::Sender<u64>,
}

impl Moderator {
    /// `change` runs as a task of its own. A caller who hangs up could otherwise leave it stored
    /// and not in force.
    pub(super) async fn change_lists<T, F>(
        self: &Arc<Self>,
        caller: &Caller,
        change: impl FnOnce(Arc<Self>) -> F + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send,
    {
        self.must_moderate(caller).await?;
        self.screen.lists.loaded().await?;
        let this = self.clone();
        let task = self.context.background.to_completion(async move {
            let _turn = this.screen.lists.turn().await;
            let outcome = change(this.clone()).await?;
            this.takedown.made.send_modify(|number| *number += 1);
            Ok::<_, Error>((outcome, *this.takedown.made.borrow()))
        });
        let (outcome, number) = task.await.map_err(StoreError::unavailable)??;
        let mut carried_out = self.takedown.carried_out.subscribe();
        let _ = timeout(MAX_WAIT, carried_out.wait_for(|&done| done >= number)).await;
        Ok(outcome)
    }

    pub(super) async fn keep_taking_down(self: Arc<Self>) {
        let mut made = self.takedown.made.subscribe();
        loop {
            let done = *self.takedown.carried_out.borrow();
            let Ok(number) = made.wait_for(|&made| made > done).await.map(|made| *made) else {
                return;
            };
            tokio::select! {
                // Starting again reaches the links that matter most soonest.
                _ = made.changed() => {}
                outcome = try_join(self.take_down(), self.take_down_latecomers()) => match outcome {
                    Ok(_) => _ = self.takedown.carried_out.send_replace(number),
                    Err(error) => {
                        tracing::warn!(%error, "a takedown will start again");
                        sleep(PAUSE_AFTER_FAILURE).await;
                    }
                },
            }
        }
    }

    /// Other nodes go on making such links until they know of the decision.
    async fn take_down_latecomers(&self) -> StoreResult<()> {
        if !self.cluster.has_others {
            return Ok(());
        }
        let since = time::before(self.context.now(), RECENT);
        self.cluster.until_others_know().await;
        let mut from = None;
        loop {
            let page = self.older_links(from, LINKS_AT_ONCE).await?;
            self.apply_lists(page.links).await?;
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
                self.apply_lists(self.links_with(keys).await?).await?;
            }
        }
        loop {
            self.apply_lists(page.links).await?;
            let Some(next) = page.next else { return Ok(()) };
            page = self.older_links(Some(next), LINKS_AT_ONCE).await?;
        }
    }
}
