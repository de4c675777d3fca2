//! Refreshes a threat feed, and keeps its last good copy in use across failures and restarts.

use std::{sync::Arc, thread, time::Duration};

use hopwell_core::{
    Backoff,
    ports::{Checkpoints, SkippedLines, SourceError, StoreResult, ThreatFeed, ThreatFeedReading},
};
use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep, timeout},
};

use super::digest::Digest;
use crate::{Context, Wiring, metrics::ThreatFeedMetrics};

pub(super) const CHECKPOINT_PREFIX: &str = "feed ";
const POLL_FILE_EVERY: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_secs(60);
/// At startup, creates wait this long for a feed. A rescan later catches any link that slips
/// through.
const MAX_WAIT_FOR_FILE: Duration = Duration::from_secs(30);
const MAX_WAIT_FOR_DOWNLOAD: Duration = Duration::from_secs(5);

pub(super) struct WatchedThreatFeed {
    pub name: String,
    context: Arc<Context>,
    checkpoints: Arc<dyn Checkpoints>,
    refresh_every: Duration,
    feed: Arc<dyn ThreatFeed>,
    copy: RwLock<Digest>,
    health: Mutex<ThreatFeedHealth>,
    metrics: ThreatFeedMetrics,
}

#[derive(Debug, Clone, Default)]
pub struct ThreatFeedHealth {
    pub name: String,
    pub entries: usize,
    /// The last successful read since this node started.
    pub read_at: Option<Timestamp>,
    /// Why the latest attempt failed.
    pub failure: Option<String>,
    /// The lines skipped in this node's last successful read.
    pub skipped: SkippedLines,
}

/// The state that is kept between attempts to read the feed.
#[derive(Default)]
struct Attempts {
    edition: Option<String>,
    failures: u32,
    is_copy_unsaved: bool,
}

impl WatchedThreatFeed {
    pub fn all(wiring: &Wiring) -> Vec<Arc<Self>> {
        let feeds = &wiring.config.safety.threat_feeds;
        let watched = feeds.iter().enumerate().map(|(index, feed)| {
            let name = match feeds[..index].iter().filter(|f| f.name() == feed.name()).count() {
                0 => feed.name().to_owned(),
                namesakes => format!("{} ({})", feed.name(), namesakes + 1),
            };
            Arc::new(Self {
                context: wiring.context.clone(),
                checkpoints: wiring.ports.directory.clone(),
                refresh_every: wiring.config.safety.threat_feed_refresh,
                feed: feed.clone(),
                copy: RwLock::default(),
                health: Mutex::default(),
                metrics: wiring.context.metrics.safety.of_threat_feed(&name),
                name,
            })
        });
        watched.collect()
    }

    pub fn has_any(&self, hashes: &[u64]) -> bool {
        let copy = self.copy.read();
        hashes.iter().any(|&hash| copy.contains(hash))
    }

    /// Whether to release a link that the feed no longer lists. This applies only to the operator's
    /// own file, because a remote feed drops entries by age, and not because they became safe.
    pub fn releases_unlisted(&self) -> bool {
        self.feed.is_local() && self.health.lock().read_at.is_some()
    }

    pub fn fingerprint(&self) -> u64 {
        self.copy.read().fingerprint
    }

    pub fn health(&self) -> ThreatFeedHealth {
        let (name, entries) = (self.name.clone(), self.copy.read().len());
        ThreatFeedHealth { name, entries, ..self.health.lock().clone() }
    }

    pub async fn load_copy(&self) -> StoreResult<()> {
        let stored = self.checkpoints.checkpoint(&self.checkpoint_name()).await?;
        self.activate(stored.as_deref().and_then(Digest::from_stored).unwrap_or_default());
        Ok(())
    }

    /// Starts refreshing the feed, and returns once creates need not wait for it any longer.
    pub async fn start_watching(self: Arc<Self>) {
        let max_wait = match self.health().entries {
            _ if self.feed.is_local() => MAX_WAIT_FOR_FILE,
            0 => MAX_WAIT_FOR_DOWNLOAD,
            _ => Duration::ZERO,
        };
        let (tried, first_attempt) = oneshot::channel();
        self.context.clone().background.until_stopped(self.keep_fresh(tried));
        let _ = timeout(max_wait, first_attempt).await;
    }

    async fn keep_fresh(self: Arc<Self>, tried: oneshot::Sender<()>) {
        let (mut attempts, mut tried) = (Attempts::default(), Some(tried));
        let refresh = self.refresh_every;
        loop {
            let began = Instant::now();
            let outcome = self.refresh(&mut attempts).await;
            attempts.failures = if outcome.is_ok() { 0 } else { attempts.failures + 1 };
            self.record_outcome(outcome);
            drop(tried.take());
            let pause = match attempts.failures {
                0 if self.feed.is_local() => POLL_FILE_EVERY,
                // A broken file is read in full on every attempt, so pause in proportion to that
                // work.
                _ if self.feed.is_local() => POLL_FILE_EVERY + began.elapsed() * 20,
                0 => refresh,
                failures => Backoff::new(FIRST_RETRY, refresh).delay(failures - 1),
            };
            attempts.is_copy_unsaved = attempts.is_copy_unsaved && self.save_copy().await.is_err();
            sleep(pause).await;
        }
    }

    async fn refresh(&self, attempts: &mut Attempts) -> Result<(), SourceError> {
        let (reading, digest) = self.read(attempts.edition.clone()).await?;
        if let ThreatFeedReading::Read { edition, skipped } = reading {
            if !self.feed.is_local() && is_collapse(self.health().entries, digest.len()) {
                let cause = "it has shrunk to what is probably an error's text";
                return Err(SourceError(cause.into()));
            }
            attempts.edition = edition;
            let (entries, old) = (digest.len(), self.fingerprint());
            let count = skipped.count;
            self.activate(digest);
            self.note_reading(skipped);
            attempts.is_copy_unsaved |= self.fingerprint() != old;
            tracing::info!(feed = self.name, entries, skipped = count, "read a threat feed");
        }
        Ok(())
    }

    /// Uses its own thread, because the runtime would wait for a blocking task's slow download at
    /// shutdown.
    async fn read(
        &self,
        known: Option<String>,
    ) -> Result<(ThreatFeedReading, Digest), SourceError> {
        let (feed, keyed_hasher, (reply, outcome)) =
            (self.feed.clone(), self.context.keyed_hasher, oneshot::channel());
        let _ = thread::Builder::new().spawn(move || {
            let mut hashes = Vec::new();
            let reading = feed.read(known.as_deref(), &mut |pattern| {
                hashes.push(keyed_hasher.hash(pattern.key().as_bytes()));
            });
            let _ = reply.send(reading.map(|reading| (reading, Digest::new(hashes))));
        });
        outcome.await.unwrap_or_else(|_| Err(SourceError("reading it broke off".into())))
    }

    fn note_reading(&self, skipped: SkippedLines) {
        let mut health = self.health.lock();
        (health.skipped, health.read_at) = (skipped, Some(self.context.now()));
    }

    fn activate(&self, digest: Digest) {
        self.metrics.entries.set(digest.len() as i64);
        *self.copy.write() = digest;
    }

    async fn save_copy(&self) -> StoreResult<()> {
        let bytes = self.copy.read().to_stored();
        self.checkpoints.save_checkpoint(&self.checkpoint_name(), bytes).await
    }

    pub fn checkpoint_name(&self) -> String {
        format!("{CHECKPOINT_PREFIX}{:016x}", self.context.hash(self.feed.source()))
    }

    fn record_outcome(&self, outcome: Result<(), SourceError>) {
        let (mut health, failure) = (self.health.lock(), outcome.err().map(|error| error.0));
        self.metrics.failing.set(failure.is_some().into());
        match &failure {
            None => health.read_at = Some(self.context.now()),
            Some(_) => _ = self.metrics.failures.inc(),
        }
        if let Some(error) = failure.as_ref().filter(|_| failure != health.failure) {
            let (feed, entries) = (&self.name, self.metrics.entries.get());
            let effect =
                if entries == 0 { "it blocks nothing" } else { "its last good copy stays" };
            tracing::warn!(feed, error, entries, "a threat feed failed; {effect}");
        }
        health.failure = failure;
    }
}

/// Detects an error page in place of the feed. A page with a help link would parse as a valid, tiny
/// list.
fn is_collapse(before: usize, after: usize) -> bool {
    before >= 100 && after <= 2
}
