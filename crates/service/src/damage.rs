//! Counting and naming the links whose rows cannot be read.

use hopwell_core::LinkKey;
use quick_cache::sync::Cache;

use crate::Node;

const MAX_REMEMBERED: usize = 1_000;

/// Those that the log has named, since every walk meets them again.
pub(crate) struct NamedDamage(Cache<LinkKey, ()>);

impl Default for NamedDamage {
    fn default() -> Self {
        Self(Cache::new(MAX_REMEMBERED))
    }
}

impl Node {
    pub(crate) fn note_damage(&self, key: &LinkKey) {
        self.metrics.damaged_links.inc();
        if self.named_damage.0.get(key).is_none() {
            self.named_damage.0.insert(key.clone(), ());
            let link = key.name();
            tracing::error!(
                ?link,
                "a link is damaged and is left out; delete it, or restore a backup"
            );
        }
    }
}
