//! Rescans existing links, because a destination can turn malicious after its link was created.
//!
//! A round checks the most clicked links first, and then makes a lap through all links, newest
//! first. A new round continues the lap in progress, or frequent list changes would keep it from
//! ever reaching the oldest links.

use std::{sync::Arc, time::Duration};

use hopwell_core::{Link, LinkKey, Position, Rate, ports::StoreResult, time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout};

use super::{Moderator, walk::HOT_LINKS};
use crate::{checkpoint, token_bucket::TokenBucket};

const POLL_EVERY: Duration = Duration::from_millis(500);
const PAUSE_AFTER_NOTHING: Duration = Duration::from_millis(10);
const SAVE_EVERY: Duration = Duration::from_secs(5);
const MAX_LAST_SAVE: Duration = Duration::from_millis(500);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RescanKind {
    Blocklists,
    Services,
}

#[derive(Default, Clone, Copy, Serialize, Deserialize)]
struct Progress {
    /// The fingerprint of the lists when the round began.
    lists: u64,
    began_at: Timestamp,
    stage: Stage,
    laps_left: u8,
    reached: Option<Position>,
}

/// Each stage checks a limited number of links, so that no stage starves the others.
#[derive(Default, Clone, Copy, Serialize, Deserialize)]
enum Stage {
    MostClicked {
        done: usize,
    },
    /// Used only while the lap is among older links.
    Newest {
        done: usize,
        reached: Option<Position>,
    },
    Lap {
        done: usize,
    },
    /// The lap goes on, but a new round may begin.
    #[default]
    Open,
}

struct Rescan<'a> {
    moderator: &'a Moderator,
    kind: RescanKind,
    rate: Rate,
    pace: TokenBucket,
    progress: Progress,
    most_clicked: Option<Vec<LinkKey>>,
    saved_at: Instant,
}

impl Moderator {
    pub(super) async fn rescan_until_stopped(self: Arc<Self>, kind: RescanKind, rate: Rate) {
        let mut rescan = Rescan {
            moderator: &self,
            kind,
            rate,
            pace: TokenBucket::new(rate),
            progress: Progress::default(),
            most_clicked: None,
            saved_at: Instant::now(),
        };
        let until_stopped = self.context.background.stopping.run_until_cancelled(async {
            loop {
                if let Some(Err(error)) = self.cluster.run_as_leader(rescan.resume()).await {
                    tracing::warn!(%error, "the rescan will go on later");
                    sleep(PAUSE_AFTER_FAILURE).await;
                }
            }
        });
        until_stopped.await;
        if rescan.progress.laps_left > 0 && self.cluster.is_leader() {
            // If saving fails, a few seconds of work are repeated after the restart.
            let _ = timeout(MAX_LAST_SAVE, rescan.save()).await;
        }
    }
}

impl Rescan<'_> {
    /// Returns only on an error.
    async fn resume(&mut self) -> StoreResult<()> {
        let Moderator { directory, screener, .. } = self.moderator;
        screener.blocklists.loaded().await?;
        self.progress = checkpoint::load(&**directory, self.name()).await?;
        loop {
            self.begin_round_if_due().await?;
            if self.progress.laps_left > 0 {
                self.progress.stage = self.step().await?;
                if self.progress.laps_left == 0 || self.saved_at.elapsed() >= SAVE_EVERY {
                    self.save().await?;
                }
            }
            if self.progress.laps_left == 0 {
                sleep(POLL_EVERY).await;
            }
        }
    }

    async fn begin_round_if_due(&mut self) -> StoreResult<()> {
        let Moderator { context, config, cluster, .. } = self.moderator;
        let (now, lists, old) = (context.now(), self.fingerprint(), self.progress);
        let is_due = now >= time::after(old.began_at, config.rescan_every);
        if matches!(old.stage, Stage::Open) && (lists != old.lists || (is_due && lists != 0)) {
            cluster.finish_writes().await?;
            let (stage, laps_left) =
                (Stage::MostClicked { done: 0 }, 1 + u8::from(old.reached.is_some()));
            self.progress = Progress { lists, began_at: now, stage, laps_left, ..old };
            self.most_clicked = None;
        }
        Ok(())
    }

    /// Checks one batch, and returns the next stage.
    async fn step(&mut self) -> StoreResult<Stage> {
        let (share, batch) = (self.share(), self.batch());
        Ok(match self.progress.stage {
            Stage::MostClicked { done } => {
                if self.most_clicked.is_none() {
                    self.most_clicked = Some(self.moderator.hot_keys(share).await);
                }
                let left = self.most_clicked.as_ref().and_then(|keys| keys.get(done..));
                match left.and_then(|keys| keys.chunks(batch).next()) {
                    Some(keys) => {
                        self.check(self.moderator.links_with(keys).await?).await?;
                        Stage::MostClicked { done: done + batch }
                    }
                    None if self.progress.reached.is_none() => Stage::Lap { done: 0 },
                    None => Stage::Newest { done: 0, reached: None },
                }
            }
            Stage::Newest { done, .. } if done >= share => Stage::Lap { done: 0 },
            Stage::Newest { done, reached } => match self.check_page(reached).await? {
                None => Stage::Lap { done: 0 },
                reached => Stage::Newest { done: done + batch, reached },
            },
            stage @ (Stage::Lap { .. } | Stage::Open) => {
                self.progress.reached = self.check_page(self.progress.reached).await?;
                self.progress.laps_left -= u8::from(self.progress.reached.is_none());
                match stage {
                    Stage::Lap { done } if done + batch < share && self.progress.laps_left > 0 => {
                        Stage::Lap { done: done + batch }
                    }
                    _ => Stage::Open,
                }
            }
        })
    }

    async fn check_page(&self, after: Option<Position>) -> StoreResult<Option<Position>> {
        let page = self.moderator.older_links(after, self.batch()).await?;
        self.check(page.links).await?;
        Ok(page.next)
    }

    async fn check(&self, mut links: Vec<Link>) -> StoreResult<()> {
        if self.kind == RescanKind::Services {
            links.retain(|link| self.moderator.is_worth_scanning(link));
        }
        if links.is_empty() {
            sleep(PAUSE_AFTER_NOTHING).await;
            return Ok(());
        }
        while let Err(wait) = self.pace.take(links.len() as u32) {
            sleep(wait).await;
        }
        match self.kind {
            RescanKind::Blocklists => self.moderator.apply_blocklists(links).await,
            RescanKind::Services => self.moderator.rescan_remotely(links).await,
        }
    }

    async fn save(&mut self) -> StoreResult<()> {
        self.saved_at = Instant::now();
        checkpoint::save(&*self.moderator.directory, self.name(), &self.progress).await
    }

    /// The remote services' lists change constantly and cannot be observed, so their fingerprint is
    /// fixed.
    fn fingerprint(&self) -> u64 {
        match self.kind {
            RescanKind::Blocklists => self.moderator.screener.blocklists.fingerprint(),
            RescanKind::Services => 1,
        }
    }

    fn name(&self) -> &'static str {
        if self.kind == RescanKind::Blocklists { "rescan lists" } else { "rescan services" }
    }

    /// Returns the number of links per stage: at most a third of what the rate allows in one
    /// period.
    fn share(&self) -> usize {
        let period = self.moderator.config.rescan_every;
        (period.div_duration_f64(self.rate.per_token()) as usize / 3).min(HOT_LINKS)
    }

    /// Returns the number of links that the rate allows in 50 ms.
    fn batch(&self) -> usize {
        (Duration::from_millis(50).div_duration_f64(self.rate.per_token()) as usize).clamp(1, 250)
    }
}
