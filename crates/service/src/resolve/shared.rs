//! Links in the shared cache, which spares the store the misses of many nodes.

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
use value::{Held, Value};

use super::{cache::SHORT_MISS, min_versions::MinVersions};
use crate::{Context, Wiring, random::jittered, sharing::Sharing};

/// Longer than any entry lives.
pub(super) const REMEMBER_CHANGES_FOR: Duration = Duration::from_secs(3_600);
const LIFETIME: Duration = Duration::from_secs(40 * 60);
/// It also covers a replica's answer, which is as of the change feed's last read.
const CLOCKS_DIFFER_BY: Duration = Duration::from_secs(60);
const MIN_LIFETIME: Duration = Duration::from_millis(1);

pub(super) struct SharedLinks {
    context: Arc<Context>,
    sharing: Arc<Sharing>,
    /// Deployments may share a server.
    prefix: String,
    /// In each name, so that nothing is read from a history that has been given up.
    pub era: AtomicU64,
    pub floors: MinVersions,
}

impl SharedLinks {
    pub fn of(wiring: &Wiring, era: u64) -> Option<Self> {
        let skew = if wiring.cluster.has_others { CLOCKS_DIFFER_BY } else { Duration::ZERO };
        Some(Self {
            context: wiring.context.clone(),
            sharing: wiring.sharing.clone()?,
            prefix: format!(
                "hopwell:{:016x}:link{}:",
                wiring.context.hash("shared cache"),
                value::FORMAT
            ),
            era: era.into(),
            floors: MinVersions::new(wiring.context.now(), skew),
        })
    }

    /// The store's answer, if the cache has it.
    pub async fn get(&self, key: &LinkKey) -> Option<Option<Entry>> {
        let (name, metrics) = (self.name(key), &self.context.metrics.cluster);
        let bytes = self.sharing.attempt(|cache| cache.get(&name)).await?;
        let (answer, outcome) = match bytes.and_then(|bytes| Value::read(key, &bytes)) {
            None | Some(Value { held: Held::AskTheStore, .. }) => (None, &metrics.shared_misses),
            Some(Value { held: Held::Nothing, .. }) => (Some(None), &metrics.shared_hits),
            Some(Value { held: Held::Entry(entry), read_at }) => {
                match self.floors.vouch_for(key, Revision::of(&entry), read_at) {
                    true => (Some(Some(*entry)), &metrics.shared_hits),
                    false => (None, &metrics.shared_outdated),
                }
            }
        };
        outcome.inc();
        answer
    }

    /// Under its stored spelling alone, so that an edit has one value to outrank.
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
            // Its clicks are taken without a new version.
            is_kept &= link.settings.campaign.max_clicks.is_none();
        }
        let held = if is_kept { Held::Entry(Box::new(entry)) } else { Held::AskTheStore };
        self.set(&key, rank, Value { held, read_at }, lifetime).await;
    }

    /// After a write of this node's. A new alias also answers to a spelling that was just refused.
    pub async fn put_written(&self, entry: Entry, began_at: Timestamp) {
        let is_new_alias = |link: &hopwell_core::Link| {
            link.origin == Origin::Alias && Revision(link.version) == Revision::FIRST
        };
        let folded = entry.key().folded();
        if matches!(&entry, Entry::Live(link) if is_new_alias(link) && link.key != folded) {
            let value = Value { held: Held::AskTheStore, read_at: began_at };
            self.set(&folded, 1, value, SHORT_MISS).await;
        }
        self.put(entry, began_at).await;
    }

    /// Only for a spelling that a create would overwrite.
    pub async fn put_nothing(&self, key: &LinkKey, may_be_generated: bool, read_at: Timestamp) {
        if may_be_generated || *key == key.folded() {
            self.set(key, 0, Value { held: Held::Nothing, read_at }, SHORT_MISS).await;
        }
    }

    async fn set(&self, key: &LinkKey, rank: u64, value: Value, lifetime: Duration) {
        let (name, Some(bytes)) = (self.name(key), value.write()) else { return };
        // A value that is outranked or lost costs a read.
        let _ =
            self.sharing.attempt(|cache| cache.set_if_newer(&name, rank, &bytes, lifetime)).await;
    }

    fn name(&self, key: &LinkKey) -> String {
        format!(
            "{}{:x}:{}/{}",
            self.prefix,
            self.era.load(Relaxed),
            key.domain.as_stored(),
            key.code
        )
    }
}
