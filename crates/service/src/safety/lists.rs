//! All that links are checked against without leaving this node: administrators' entries, the
//! feeds, and who is suspended.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::future::join_all;
use hopwell_core::{
    BlocklistEntry, Canonical, EntryId, Link, LinkSettings, Pattern, Restriction, Safety, UserId,
    ports::StoreResult,
};
use jiff::Timestamp;
use parking_lot::RwLock;
use tokio::{sync::watch, time::sleep};

use super::{FeedHealth, feeds::WatchedFeed};
use crate::Node;

const ENTRIES_AT_ONCE: usize = 5_000;
const RETRY_LOADING: Duration = Duration::from_secs(1);

pub(crate) struct Lists {
    node: Arc<Node>,
    feeds: Vec<Arc<WatchedFeed>>,
    decided: RwLock<Decided>,
    /// `None` until the first attempt to load them has ended.
    loading: watch::Sender<Option<StoreResult<()>>>,
}

/// What administrators have decided.
#[derive(Default)]
struct Decided {
    /// By the hash of the pattern.
    entries: HashMap<u64, (EntryId, Pattern)>,
    suspended: HashMap<UserId, Timestamp>,
    /// A sum over both, so that it does not depend on their order.
    fingerprint: u64,
}

impl Lists {
    pub(super) fn start(node: &Arc<Node>) -> Arc<Self> {
        let lists = Arc::new(Self {
            node: node.clone(),
            feeds: WatchedFeed::all(node),
            decided: RwLock::default(),
            loading: watch::Sender::new(None),
        });
        node.background.until_stopped(lists.clone().load_and_watch());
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
            Pattern::each_covering(&address, |key| hashes.push(self.node.hash(key)));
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

    /// Brings a link's `safety` in line with the lists. What a feed found stays: feeds drop an
    /// entry for its age, and not because it has become safe.
    pub fn apply(&self, link: &Link, safety: &mut Safety) {
        let mut findings = self.findings(&link.settings);
        let suspended = |user| Some((user, *self.decided.read().suspended.get(&user)?));
        let suspension = link.owner.and_then(suspended);
        findings.extend(suspension.map(|(user, since)| Restriction::Suspended { user, since }));
        safety.lift(|restriction| match restriction {
            Restriction::Blocklist { .. } => !findings.contains(restriction),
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

    pub fn add(&self, entry: &BlocklistEntry) {
        let (hash, value) =
            (self.node.hash(entry.pattern.key()), (entry.id, entry.pattern.clone()));
        let mut decided = self.decided.write();
        let old = decided.entries.insert(hash, value);
        decided.replace(old.map(|(id, _)| self.term(id)), Some(self.term(entry.id)));
    }

    pub fn remove(&self, id: EntryId) {
        let mut decided = self.decided.write();
        let old = decided.entries.extract_if(|_, entry| entry.0 == id).next();
        decided.replace(old.map(|_| self.term(id)), None);
    }

    pub fn set_suspension(&self, user: UserId, since: Option<Timestamp>) {
        let mut decided = self.decided.write();
        let old = match since {
            Some(since) => decided.suspended.insert(user, since),
            None => decided.suspended.remove(&user),
        };
        let term = |since| self.term(format!("{user} {since}"));
        decided.replace(old.map(term), since.map(term));
    }

    fn term(&self, item: impl ToString) -> u64 {
        self.node.hash(&item.to_string())
    }

    async fn load_and_watch(self: Arc<Self>) {
        while let Err(error) = self.load().await {
            tracing::warn!(%error, "cannot load the blocklist yet");
            self.loading.send_replace(Some(Err(error)));
            sleep(RETRY_LOADING).await;
        }
        join_all(self.feeds.iter().map(|feed| feed.clone().start_watching())).await;
        self.loading.send_replace(Some(Ok(())));
        if let Err(error) = WatchedFeed::forget_others(&self.node, &self.feeds).await {
            tracing::warn!(%error, "the copies of former feeds will be removed at the next start");
        }
    }

    async fn load(&self) -> StoreResult<()> {
        let directory = &self.node.ports.directory;
        let mut below = None;
        while let entries @ [.., last] = &directory.entries(below, ENTRIES_AT_ONCE).await?[..] {
            entries.iter().for_each(|entry| self.add(entry));
            below = Some(last.id);
        }
        for user in directory.users().await? {
            self.set_suspension(user.id, user.suspended_at);
        }
        for feed in &self.feeds {
            feed.load_copy().await?;
        }
        Ok(())
    }
}

impl Decided {
    fn replace(&mut self, old: Option<u64>, new: Option<u64>) {
        let rest = self.fingerprint.wrapping_sub(old.unwrap_or(0));
        self.fingerprint = rest.wrapping_add(new.unwrap_or(0));
    }
}
