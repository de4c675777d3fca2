//! Keeps each node's list of the links that Google has flagged, and counts the lapsed ones.

use std::{sync::Arc, time::Duration};

use hopwell_core::{Link, Restriction, ports::StoreResult};
use tokio::time::{sleep, timeout};

use super::Moderator;

/// Only the newest links are loaded: this many flagged ones, and this many lapsed ones.
const MAX_LINKS: usize = 1_000;
/// Another node's changes are picked up within this time.
const REFRESH_EVERY: Duration = Duration::from_secs(15);
const MIN_PAUSE: Duration = Duration::from_secs(1);

impl Moderator {
    pub(super) async fn keep_listing_flagged(self: Arc<Self>) {
        // After a failure the previous list stays in use. Other metrics show the outage.
        while self.list_flagged().await != Ok(0) || self.screener.remote.is_configured() {
            sleep(MIN_PAUSE).await;
            _ = timeout(REFRESH_EVERY, self.flagged_changed.notified()).await;
        }
    }

    /// Returns how many links it found.
    async fn list_flagged(&self) -> StoreResult<usize> {
        // Flagged links are read first, so that a link that lapses between the two reads is not
        // missed.
        let confirmed = self.links_restricted_by(Restriction::GOOGLE, None, MAX_LINKS).await?.links;
        let lapsed = self.links_restricted_by(Restriction::LAPSED, None, MAX_LINKS).await?.links;
        self.screener.flagged.replace(&self.context, confirmed.iter().chain(&lapsed));
        let is_waiting = |link: &&Link| link.safety.in_force() == Some(&Restriction::Lapsed);
        let waiting = lapsed.iter().filter(is_waiting).count();
        self.context.metrics.safety.lapsed_advisories.set(waiting as i64);
        Ok(confirmed.len() + lapsed.len())
    }
}
