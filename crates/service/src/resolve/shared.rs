//! Links in the shared cache, which protects the store from the cache misses of many nodes.

mod value;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use hopwell_core::{Entry, LinkKey, Origin, ports::Revision};
use jiff::Timestamp;
use value::{Content, Value};

use super::{cache::SHORT_MISS_LIFETIME, min_versions::MinVersions};
use crate::{Context, Wiring, random::jittered, shared_cache::SharedCacheClient};

/// Longer than any entry's lifetime.
pub(super) const REMEMBER_CHANGES_FOR: Duration = Duration::from_secs(3_600);
const LIFETIME: Duration = Duration::from_secs(40 * 60);
/// This also covers a read from a replica, which is only as recent as the last read of the change
/// feed.
const MAX_CLOCK_SKEW: Duration = Duration::from_secs(60);
const MIN_LIFETIME: Duration = Duration::from_millis(1);

pub(super) struct SharedLinks {
    context: Arc<Context>,
    client: Arc<SharedCacheClient>,
    /// Unique to this deployment, because several deployments may share one cache server.
    prefix: String,
    /// Part of every cache key, so that entries from before a database failover are never read.
    pub era: AtomicU64,
    pub min_versions: MinVersions,
}

impl SharedLinks {
    pub fn of(wiring: &Wiring, era: u64) -> Option<Self> {
        let skew = if wiring.cluster.has_other_nodes { MAX_CLOCK_SKEW } else { Duration::ZERO };
        let deployment = wiring.context.hash("shared cache");
        Some(Self {
            context: wiring.context.clone(),
            client: wiring.shared_cache_client.clone()?,
            prefix: format!("hopwell:{deployment:016x}:link{}:", value::FORMAT),
            era: era.into(),
            min_versions: MinVersions::new(wiring.context.now(), skew),
        })
    }

    /// Returns the cached answer, if there is one. The inner `None` is a cached miss.
    pub async fn get(&self, key: &LinkKey) -> Option<Option<Entry>> {
        let (name, metrics) = (self.name(key), &self.context.metrics.cluster);
        let bytes = self.client.attempt(|cache| cache.get(&name)).await?;
        let (answer, outcome) = match bytes.and_then(|bytes| Value::read(key, &bytes)) {
            None | Some(Value { content: Content::AskTheStore, .. }) => {
                (None, &metrics.shared_misses)
            }
            Some(Value { content: Content::Nothing, .. }) => (Some(None), &metrics.shared_hits),
            Some(Value { content: Content::Entry(entry), read_at }) => {
                match self.min_versions.is_up_to_date(key, Revision::of(&entry), read_at) {
                    true => (Some(Some(*entry)), &metrics.shared_hits),
                    false => (None, &metrics.shared_outdated),
                }
            }
        };
        outcome.inc();
        answer
    }

    /// Caches an entry only under its stored spelling, so that an edit has only one value to
    /// replace.
    pub async fn put(&self, entry: Entry, read_at: Timestamp) {
        let (key, rank) = (entry.key().clone(), 1 + u64::from(Revision::of(&entry).0));
        let (mut lifetime, mut is_kept) = (jittered(LIFETIME), true);
        if let Entry::Live(link) = &entry {
            let left = link.settings.expires_at.map(|at| at.duration_since(self.context.now()));
            match left.map(Duration::try_from) {
                Some(Ok(left)) => lifetime = lifetime.min(left).max(MIN_LIFETIME),
                Some(Err(_)) => is_kept = false,
                None => {}
            }
            // A link with a click limit is not cached, because its count changes without a new
            // version.
            is_kept &= link.settings.campaign.max_clicks.is_none();
        }
        let content = if is_kept { Content::Entry(Box::new(entry)) } else { Content::AskTheStore };
        self.set(&key, rank, Value { content, read_at }, lifetime).await;
    }

    /// Caches what this node has written. A new alias also replaces a cached miss for its folded
    /// spelling.
    pub async fn put_written(&self, entry: Entry, began_at: Timestamp) {
        let is_new_alias = match &entry {
            Entry::Live(link) => {
                link.origin == Origin::Alias && Revision(link.version) == Revision::FIRST
            }
            other => matches!(other, Entry::Alias(..)),
        };
        let folded = entry.key().folded();
        if is_new_alias && *entry.key() != folded {
            let value = Value { content: Content::AskTheStore, read_at: began_at };
            self.set(&folded, 1, value, SHORT_MISS_LIFETIME).await;
        }
        self.put(entry, began_at).await;
    }

    /// Caches a miss, but only under a spelling that creating the link would overwrite.
    pub async fn put_nothing(&self, key: &LinkKey, may_be_generated: bool, read_at: Timestamp) {
        if may_be_generated || *key == key.folded() {
            self.set(key, 0, Value { content: Content::Nothing, read_at }, SHORT_MISS_LIFETIME)
                .await;
        }
    }

    async fn set(&self, key: &LinkKey, rank: u64, value: Value, lifetime: Duration) {
        let (name, Some(bytes)) = (self.name(key), value.write()) else { return };
        // A failure is ignored, because a missing value only costs a read.
        let _ =
            self.client.attempt(|cache| cache.set_if_newer(&name, rank, &bytes, lifetime)).await;
    }

    fn name(&self, key: &LinkKey) -> String {
        let era = self.era.load(Relaxed);
        format!("{}{era:x}:{}/{}", self.prefix, key.domain.as_stored(), key.code)
    }
}
