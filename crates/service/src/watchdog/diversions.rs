//! The broken destinations whose visitors get their link's fallback. Each node keeps them in memory,
//! so that no redirect waits for the directory.

use std::{collections::HashMap, sync::Arc, time::Duration};

use hopwell_core::LinkId;
use parking_lot::RwLock;
use tokio::{sync::Mutex, time::sleep};

use crate::{Context, Wiring};

const RELOAD_EVERY: Duration = Duration::from_secs(10);
const MAX_LINKS: usize = 100_000;

pub(crate) struct Diversions {
    context: Arc<Context>,
    /// Holds the hashes of the destinations.
    by_link: RwLock<HashMap<LinkId, Vec<u32>>>,
    /// Keeps a slow reload from undoing what a check has just set.
    changing: Mutex<()>,
}

impl Diversions {
    pub fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), by_link: RwLock::default(), changing: Mutex::default() }
    }

    pub(super) fn start(self: &Arc<Self>, wiring: &Wiring) {
        let (this, directory) = (self.clone(), wiring.ports.directory.clone());
        self.context.background.until_stopped(async move {
            loop {
                let guard = this.changing.lock().await;
                // While the directory is down, what was last read stays in force.
                if let Ok(all) = directory.diversions(MAX_LINKS).await {
                    let _old = std::mem::replace(&mut *this.by_link.write(), all);
                }
                drop(guard);
                sleep(RELOAD_EVERY).await;
            }
        });
    }

    pub fn covers(&self, link: LinkId, destination: &str) -> bool {
        self.by_link.read().get(&link).is_some_and(|all| all.contains(&self.hash(destination)))
    }

    pub(super) async fn set(&self, link: LinkId, hashes: Vec<u32>) {
        let _guard = self.changing.lock().await;
        match hashes.is_empty() {
            true => self.by_link.write().remove(&link),
            false => self.by_link.write().insert(link, hashes),
        };
    }

    pub(super) fn hash(&self, destination: &str) -> u32 {
        self.context.hash(destination) as u32
    }
}
