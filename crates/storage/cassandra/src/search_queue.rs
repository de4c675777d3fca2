//! Queues writes for the search index, which is in another database.
//!
//! A write's intent stays until the write is queued, so recovery queues what a crash or an outage
//! has kept out. Neither makes the write fail.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use hopwell_core::ports::{QueuedLink, Revision, SearchIndex, StoreResult};
use tokio::time::timeout;

use crate::{intents::Intent, links::Written, lists, store::Store};

/// A write waits this long to be queued, so that a search right after it finds the link.
const MAX_WAIT: Duration = Duration::from_millis(500);

/// It is empty where no search index exists, as in `admin copy`.
#[derive(Default)]
pub(crate) struct SearchQueue(pub OnceLock<Arc<dyn SearchIndex>>);

impl SearchQueue {
    pub async fn add(&self, written: &[Written]) -> StoreResult<()> {
        match self.0.get() {
            Some(index) if !written.is_empty() => index.enqueue(queued(written)).await,
            _ => Ok(()),
        }
    }
}

/// Queues the writes, and then completes their intent.
pub(crate) async fn complete(store: &Store, intent: Intent, written: &[Written]) {
    let Some(index) = store.search_queue.0.get().filter(|_| !written.is_empty()).cloned() else {
        return intent.complete(&store.db).await;
    };
    let (db, links) = (store.db.clone(), queued(written));
    let task = tokio::spawn(async move {
        match index.enqueue(links).await {
            Ok(()) => intent.complete(&db).await,
            Err(error) => {
                tracing::debug!(%error, "recovery will queue a write for the search index")
            }
        }
    });
    // The index may be in another region, which a write must not wait for.
    if !store.db.spans_regions() {
        let _goes_on_by_itself = timeout(MAX_WAIT, task).await;
    }
}

fn queued(written: &[Written]) -> Vec<QueuedLink> {
    let one = |Written { row, former }: &Written| match row.link() {
        Some(link) => Some(QueuedLink::of(link)),
        None => {
            let (position, owner) = lists::position_and_owner(&former.as_ref()?.spots)?;
            let (revision, key) = (Revision::TOMBSTONE, row.key().clone());
            Some(QueuedLink { position, revision, owner, key })
        }
    };
    written.iter().filter_map(one).collect()
}
