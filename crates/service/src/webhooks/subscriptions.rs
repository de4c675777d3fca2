//! Each node's copy of which webhook wants what, so that a write without webhooks costs nothing.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use hopwell_core::{
    OwnerId, WebhookId,
    ports::{Directory, StoreResult, Write},
    webhook::{Event, Pause, Subscription},
};
use parking_lot::RwLock;
use tokio::time::sleep;

use crate::cluster::{Cluster, DirectoryCache};

const RETRY_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct Subscriptions {
    directory: Arc<dyn Directory>,
    directory_cache: DirectoryCache,
    table: RwLock<Arc<Table>>,
    /// The copy may lack one of this node's own changes.
    is_stale: AtomicBool,
}

#[derive(Default)]
pub(super) struct Table {
    by_owner: HashMap<OwnerId, Vec<Subscription>>,
    paused: HashSet<WebhookId>,
    /// The events that any running webhook wants.
    wanted: Vec<Event>,
}

impl Table {
    pub fn is_empty(&self) -> bool {
        self.by_owner.is_empty()
    }

    pub fn is_wanted(&self, event: Event) -> bool {
        self.wanted.contains(&event)
    }

    pub fn is_paused(&self, id: WebhookId) -> bool {
        self.paused.contains(&id)
    }

    pub fn receivers(
        &self,
        owner: Option<OwnerId>,
        event: Event,
    ) -> impl Iterator<Item = WebhookId> {
        let all = owner.and_then(|owner| self.by_owner.get(&owner)).into_iter().flatten();
        all.filter(move |it| it.pause.is_none() && it.events.contains(&event)).map(|it| it.id)
    }
}

impl Subscriptions {
    pub async fn load(
        cluster: &Arc<Cluster>,
        directory: Arc<dyn Directory>,
    ) -> StoreResult<Arc<Self>> {
        let subscriptions = Self {
            directory,
            directory_cache: DirectoryCache::new(cluster, |generations| generations.webhooks),
            table: RwLock::default(),
            is_stale: AtomicBool::new(false),
        };
        subscriptions.read().await.map(|()| Arc::new(subscriptions))
    }

    pub(super) fn table(&self) -> Arc<Table> {
        self.table.read().clone()
    }

    pub(super) fn paused_by_server(&self, owner: OwnerId) -> Option<WebhookId> {
        let is_wanted = |it: &&Subscription| it.pause.is_some_and(|it| it != Pause::ByUser);
        self.table().by_owner.get(&owner)?.iter().find(is_wanted).map(|it| it.id)
    }

    /// Makes a write to the webhooks, and brings the copy up to date.
    pub(super) async fn change(
        &self,
        write: impl Future<Output = StoreResult<Write>>,
    ) -> StoreResult<Write> {
        let _lock = self.directory_cache.lock().await;
        self.is_stale.store(true, Ordering::Relaxed);
        let written = write.await?;
        // After a failure, `keep_fresh` reads again.
        let _ = self.read().await;
        Ok(written)
    }

    pub(super) async fn keep_fresh(self: Arc<Self>) {
        let repair = async {
            loop {
                sleep(RETRY_EVERY).await;
                if self.is_stale.load(Ordering::Relaxed) {
                    let _lock = self.directory_cache.lock().await;
                    let _ = self.read().await;
                }
            }
        };
        tokio::join!(self.directory_cache.keep_refreshing(|| self.read()), repair);
    }

    async fn read(&self) -> StoreResult<()> {
        let mut table = Table::default();
        for one in self.directory.subscriptions().await? {
            match one.pause {
                Some(_) => _ = table.paused.insert(one.id),
                None => table.wanted.extend(&one.events),
            }
            table.by_owner.entry(one.owner).or_default().push(one);
        }
        table.wanted.sort();
        table.wanted.dedup();
        *self.table.write() = Arc::new(table);
        self.is_stale.store(false, Ordering::Relaxed);
        Ok(())
    }
}
