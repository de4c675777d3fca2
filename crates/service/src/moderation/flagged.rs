//! Keeps each node's list of the links that Google has flagged, and counts the lapsed ones.

use std::{sync::Arc, time::Duration};

use hopwell_core::{Link, Restriction, ports::StoreResult};
use tokio::time::{sleep, timeout};

use super::Moderator;

/// Of each kind, the newest.
const MAX_LINKS: usize = 1_000;
/// A change that another node has made shows after this long.
const REFRESH_EVERY: Duration = Duration::from_secs(15);
const MIN_PAUSE: Duration = Duration::from_secs(1);

impl Moderator {
    pub(super) async fn keep_listing_flagged(self: Arc<Self>) {
        // After a failure the last list stays, and other metrics show the outage.
        while self.list_flagged().await != Ok(0) || self.screen.remote.is_configured() {
            sleep(MIN_PAUSE).await;
            _ = timeout(REFRESH_EVERY, self.flagged_changed.notified()).await;
        }
    }

    /// Says how many links it found.
    async fn list_flagged(&self) -> StoreResult<usize> {
        // In this order, a link that lapses meanwhile is not missed.
        let confirmed = self.marked(Restriction::GOOGLE, None, MAX_LINKS).await?.links;
        let lapsed = self.marked(Restriction::LAPSED, None, MAX_LINKS).await?.links;
        self.screen.flagged.replace(&self.context, confirmed.iter().chain(&lapsed));
        let is_waiting = |link: &&Link| link.safety.in_force() == Some(&Restriction::Lapsed);
        let waiting = lapsed.iter().filter(is_waiting).count();
        self.context.metrics.safety.lapsed_advisories.set(waiting as i64);
        Ok(confirmed.len() + lapsed.len())
    }
}
