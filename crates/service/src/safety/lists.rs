//! All that links are checked against without leaving this node: administrators' entries, the
//! feeds, and who is suspended.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use hopwell_core::{
    BlocklistEntry, Canonical, EntryId, Link, LinkSettings, Pattern, Restriction, Safety, UserId,
    ports::{Directory, StoreResult},
};
use jiff::Timestamp;
use parking_lot::RwLock;
use tokio::{sync::watch, time::sleep};

use super::{FeedHealth, decided::Decided, feeds::WatchedFeed};
use crate::{Context, Wiring, cluster::DirectoryCache};

const RETRY_LOADING: Duration = Duration::from_secs(1);

pub(crate) struct Lists {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    feeds: Vec<Arc<WatchedFeed>>,
    decided: RwLock<Decided>,
    mirror: DirectoryCache,
    /// `None` until the first attempt to load them has ended.
    loading: watch::Sender<Option<StoreResult<()>>>,
}

impl Lists {
    pub(super) fn start(wiring: &Wiring) -> Arc<Self> {
        let lists = Arc::new(Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            feeds: WatchedFeed::all(wiring),
            decided: RwLock::default(),
            mirror: DirectoryCache::new(&wiring.cluster, |generations| generations.lists),
            loading: watch::Sender::new(None),
        });
        wiring.context.background.until_stopped(lists.clone().load_and_watch());
        lists
    }

    /// Nothing may be judged before this has succeeded.
    pub async fn loaded(&self) -> StoreResult<()> {
        let mut loading = self.loading.subscribe();
        let outcome = loading.wait_for(Option::is_some).await.ok().and_then(|done| done.clone());
        outcome.unwrap_or(Ok(()))
    }

    /// The entries that cover any of the destinations, and then the feeds that do.
    pub fn findings(&self, settings: &LinkSettings) -> Vec<Restriction> {
        let decided = self.decided.read();
        if decided.entries.is_empty() && self.feeds.is_empty() {
            return Vec::new();
        }
        let mut hashes = Vec::with_capacity(16);
        for address in settings.destinations().flat_map(Canonical::readings) {
            Pattern::each_covering(&address, |key| hashes.push(self.context.hash(key)));
        }
        let entries = hashes.iter().filter_map(|hash| decided.entries.get(hash));
        let feeds = self.feeds.iter().filter(|feed| feed.has_any(&hashes));
        entries
            .map(|(id, pattern)| Restriction::Blocklist {
                entry: *id,
                pattern: pattern.to_string(),
            })
            .chain(feeds.map(|feed| Restriction::Feed { name: feed.name.clone() }))
            .collect()
    }

    /// Brings a link's `safety` in line with the lists. What a remote feed found stays.
    pub fn apply(&self, link: &Link, safety: &mut Safety) {
        let mut findings = self.findings(&link.settings);
        let suspended = |user| Some((user, *self.decided.read().suspended.get(&user)?));
        let suspension = link.owner.and_then(suspended);
        findings.extend(suspension.map(|(user, since)| Restriction::Suspended { user, since }));
        safety.lift(|restriction| match restriction {
            Restriction::Blocklist { .. } => !findings.contains(restriction),
            Restriction::Feed { name } => {
                !findings.contains(restriction)
                    && self.feeds.iter().any(|feed| feed.name == *name && feed.releases_unlisted())
            }
            // A removed user's links pass to an administrator, which must not set them free.
            &Restriction::Suspended { user, .. } => {
                link.owner == Some(user) && !findings.contains(restriction)
            }
            _ => false,
        });
        findings.into_iter().for_each(|finding| safety.impose(finding));
    }

    /// Changes when the lists do, and is 0 while they are empty.
    pub fn fingerprint(&self) -> u64 {
        let decided = self.decided.read().fingerprint;
        self.feeds.iter().fold(decided, |sum, feed| sum.wrapping_add(feed.fingerprint()))
    }

    pub fn entry_count(&self) -> usize {
        self.decided.read().entries.len()
    }

    pub fn feed_health(&self) -> Vec<FeedHealth> {
        self.feeds.iter().map(|feed| feed.health()).collect()
    }

    /// To be held while this node changes an entry or a suspension, in the directory and here.
    pub async fn turn(&self) -> impl Sized {
        self.mirror.turn().await
    }

    /// Takes in what other nodes have changed.
    pub async fn catch_up(&self) -> StoreResult<()> {
        self.mirror.catch_up(self.load_decided()).await
    }

    pub fn add(&self, entry: &BlocklistEntry) {
        self.decided.write().add(&self.context, entry);
    }

    pub fn remove(&self, id: EntryId) {
        self.decided.write().remove(&self.context, id);
    }

    pub fn set_suspension(&self, user: UserId, since: Option<Timestamp>) {
        self.decided.write().set_suspension(&self.context, user, since);
    }

    async fn load_and_watch(self: Arc<Self>) {
        while let Err(error) = self.load().await {
            tracing::warn!(%error, "cannot load the blocklist yet");
            self.loading.send_replace(Some(Err(error)));
            sleep(RETRY_LOADING).await;
        }
        join_all(self.feeds.iter().map(|feed| feed.clone().start_watching())).await;
        self.loading.send_replace(Some(Ok(())));
        if let Err(error) = WatchedFeed::forget_others(&*self.directory, &self.feeds).await {
            tracing::warn!(%error, "the copies of former feeds will be removed at the next start");
        }
        self.mirror.keep_up(|| self.load_decided()).await;
    }

    async fn load(&self) -> StoreResult<()> {
        self.load_decided().await?;
        for feed in &self.feeds {
            feed.load_copy().await?;
        }
        Ok(())
    }

    async fn load_decided(&self) -> StoreResult<()> {
        let decided = Decided::load(&self.context, &*self.directory).await?;
        // Freed after the lock, which creates wait for.
        let _old = std::mem::replace(&mut *self.decided.write(), decided);
        Ok(())
    }
}
