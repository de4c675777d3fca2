//! Checks old links again, since destinations turn bad after their links are made.
//!
//! A round starts with the most clicked links and then goes through all, newest first. A new round
//! does not abandon the lap under way, or frequent changes would keep it from the oldest links.

use std::{sync::Arc, time::Duration};

use hopwell_core::{Link, Position, Rate, ports::StoreResult, time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout};

use super::{Moderator, walk::HOT_LINKS};
use crate::bucket::TokenBucket;

const FORMAT: u8 = 1;
const LOOK_EVERY: Duration = Duration::from_millis(500);
const SAVE_EVERY: Duration = Duration::from_secs(5);
const LONGEST_LAST_SAVE: Duration = Duration::from_millis(500);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Against {
    Lists,
    Services,
}

#[derive(Default, Clone, Copy, Serialize, Deserialize)]
struct Progress {
    /// The fingerprint of the lists when the round began.
    lists: u64,
    began_at: Timestamp,
    laps_left: u8,
    reached: Option<Position>,
}

struct Rescan<'a> {
    moderator: &'a Moderator,
    against: Against,
    rate: Rate,
    pace: TokenBucket,
    progress: Progress,
    saved_at: Instant,
}

impl Moderator {
    pub(super) async fn rescan_until_stopped(self: Arc<Self>, against: Against, rate: Rate) {
        let (pace, saved_at) = (TokenBucket::new(rate), Instant::now());
        let mut rescan = Rescan {
            moderator: &self,
            against,
            rate,
            pace,
            progress: Progress::default(),
            saved_at,
        };
        let until_stopped = self.node.background.stopping.run_until_cancelled(async {
            while let Err(error) = rescan.resume().await {
                tracing::warn!(%error, "the rescan will go on later");
                sleep(PAUSE_AFTER_FAILURE).await;
            }
        });
        until_stopped.await;
        if rescan.progress.laps_left > 0 {
            // If this fails, a few seconds of it are done again.
            let _ = timeout(LONGEST_LAST_SAVE, rescan.save()).await;
        }
    }
}

impl Rescan<'_> {
    /// Ends only with an error.
    async fn resume(&mut self) -> StoreResult<()> {
        let Moderator { node, screen, .. } = self.moderator;
        screen.lists.loaded().await?;
        let stored = node.ports.directory.checkpoint(self.name()).await?.unwrap_or_default();
        let stored =
            stored.strip_prefix(&[FORMAT]).and_then(|json| serde_json::from_slice(json).ok());
        self.progress = stored.unwrap_or_default();
        loop {
            let (now, lists, old) = (node.clock.now(), self.fingerprint(), self.progress);
            let is_due = now >= time::after(old.began_at, node.config.safety.rescan_every);
            if lists != old.lists || (is_due && lists != 0) {
                self.check_urgent(old.reached.is_some()).await?;
                let laps_left = 1 + u8::from(old.reached.is_some());
                self.progress = Progress { lists, began_at: now, laps_left, ..old };
                self.save().await?;
            }
            if self.progress.laps_left == 0 {
                sleep(LOOK_EVERY).await;
                continue;
            }
            let reached = self.check_page(self.progress.reached).await?;
            self.progress.reached = reached;
            self.progress.laps_left -= u8::from(reached.is_none());
            if reached.is_none() || self.saved_at.elapsed() >= SAVE_EVERY {
                self.save().await?;
            }
        }
    }

    /// The most clicked links, and the newest if the lap will not reach them soon. Each takes at
    /// most a third of what the rate allows in a period.
    async fn check_urgent(&self, with_newest: bool) -> StoreResult<()> {
        let moderator = self.moderator;
        moderator.accounts.finish_writes().await;
        let period = moderator.node.config.safety.rescan_every;
        let share = (period.div_duration_f64(self.rate.per_token()) as usize / 3).min(HOT_LINKS);
        for keys in moderator.hot_keys(share).await.chunks(self.batch()) {
            self.check(moderator.links_with(keys).await?).await?;
        }
        let mut reached = None;
        for _ in 0..if with_newest { share.div_ceil(self.batch()) } else { 0 } {
            reached = self.check_page(reached).await?;
            if reached.is_none() {
                break;
            }
        }
        Ok(())
    }

    async fn check_page(&self, after: Option<Position>) -> StoreResult<Option<Position>> {
        let page = self.moderator.older_links(after, self.batch()).await?;
        self.check(page.links).await?;
        Ok(page.next)
    }

    async fn check(&self, mut links: Vec<Link>) -> StoreResult<()> {
        if self.against == Against::Services {
            links.retain(|link| self.moderator.is_worth_asking_about(link));
        }
        while let Err(wait) = self.pace.take(links.len() as u32) {
            sleep(wait).await;
        }
        match self.against {
            Against::Lists => self.moderator.apply_lists(links).await,
            Against::Services => self.moderator.ask_again(links).await,
        }
    }

    async fn save(&mut self) -> StoreResult<()> {
        self.saved_at = Instant::now();
        let bytes = [vec![FORMAT], serde_json::to_vec(&self.progress).unwrap_or_default()].concat();
        self.moderator.node.ports.directory.save_checkpoint(self.name(), bytes).await
    }

    /// The services' lists change all the time, and unseen.
    fn fingerprint(&self) -> u64 {
        match self.against {
            Against::Lists => self.moderator.screen.lists.fingerprint(),
            Against::Services => 1,
        }
    }

    fn name(&self) -> &'static str {
        if self.against == Against::Lists { "rescan lists" } else { "rescan services" }
    }

    /// A twentieth of a second's worth.
    fn batch(&self) -> usize {
        (Duration::from_millis(50).div_duration_f64(self.rate.per_token()) as usize).clamp(1, 250)
    }
}
