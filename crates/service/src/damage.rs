//! Counts and logs the links whose stored rows cannot be read.

use hopwell_core::LinkKey;
use prometheus_client::metrics::counter::Counter;
use quick_cache::sync::Cache;

const MAX_REMEMBERED_LINKS: usize = 1_000;

pub(crate) struct DamageLog {
    counter: Counter,
    /// Each link is logged only once, because every scan of the store finds it again.
    logged: Cache<LinkKey, ()>,
}

impl DamageLog {
    pub fn new(counter: Counter) -> Self {
        Self { counter, logged: Cache::new(MAX_REMEMBERED_LINKS) }
    }

    pub fn record(&self, key: &LinkKey) {
        self.counter.inc();
        if self.logged.get(key).is_none() {
            self.logged.insert(key.clone(), ());
            let link = key.name();
            tracing::error!(
                ?link,
                "a link is damaged and is left out; delete it, or restore a backup"
            );
        }
    }
}
