//! Keeps the last good copy of a feed in force, across failures and restarts.

use std::{sync::Arc, thread, time::Duration};

use hopwell_core::ports::{
    Directory, SkippedLines, SourceError, StoreResult, ThreatFeed, ThreatFeedReading,
};
use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep, timeout},
};

use super::digest::Digest;
use crate::{Context, Wiring, metrics::FeedMetrics};
use hopwell_core::Backoff;

const COPIES: &str = "feed ";
const LOOK_AT_FILE_EVERY: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_secs(60);
/// After a start, creates wait this long for a feed. A rescan catches what they then miss.
const PATIENCE_WITH_FILE: Duration = Duration::from_secs(30);
const PATIENCE_WITH_DOWNLOAD: Duration = Duration::from_secs(5);

pub(super) struct WatchedFeed {
    pub name: String,
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    refresh_every: Duration,
    feed: Arc<dyn ThreatFeed>,
    copy: RwLock<Digest>,
    health: Mutex<FeedHealth>,
    metrics: FeedMetrics,
}

#[derive(Debug, Clone, Default)]
pub struct FeedHealth {
    pub name: String,
    pub entries: usize,
    /// Since this node started.
    pub read_at: Option<Timestamp>,
    /// Why the latest attempt failed.
    pub failure: Option<String>,
    /// Of the last reading that succeeded on this node.
    pub skipped: SkippedLines,
}

/// What the next attempt needs to know of the earlier ones.
#[derive(Default)]
struct Attempts {
    edition: Option<String>,
    failures: u32,
    is_copy_unsaved: bool,
}

impl WatchedFeed {
    pub fn all(wiring: &Wiring) -> Vec<Arc<Self>> {
        let feeds = &wiring.config.safety.feeds;
        let watched = feeds.iter().enumerate().map(|(index, feed)| {
            let name = match feeds[..index].iter().filter(|f| f.name() == feed.name()).count() {
                0 => feed.name().to_owned(),
                namesakes => format!("{} ({})", feed.name(), namesakes + 1),
            };
            Arc::new(Self {
                context: wiring.context.clone(),
                directory: wiring.ports.directory.clone(),
                refresh_every: wiring.config.safety.feed_refresh,
                feed: feed.clone(),
                copy: RwLock::default(),
                health: Mutex::new(FeedHealth { name: name.clone(), ..FeedHealth::default() }),
                metrics: wiring.context.metrics.safety.of_feed(&name),
                name,
            })
        });
        watched.collect()
    }

    pub fn has_any(&self, hashes: &[u64]) -> bool {
        let copy = self.copy.read();
        hashes.iter().any(|&hash| copy.contains(hash))
    }

    /// Whether a link that it does not list is to be let go. Only the operator's own file counts:
    /// a remote feed drops an entry for its age, and not because it has become safe.
    pub fn releases_unlisted(&self) -> bool {
        self.feed.is_local() && self.health.lock().read_at.is_some()
    }

    pub fn fingerprint(&self) -> u64 {
        self.copy.read().fingerprint
    }

    pub fn health(&self) -> FeedHealth {
        FeedHealth { entries: self.copy.read().len(), ..self.health.lock().clone() }
    }

    pub async fn load_copy(&self) -> StoreResult<()> {
        let stored = self.directory.checkpoint(&self.name_of_copy()).await?;
        self.put_in_force(stored.as_deref().and_then(Digest::from_stored).unwrap_or_default());
        Ok(())
    }

    pub async fn forget_others(directory: &dyn Directory, feeds: &[Arc<Self>]) -> StoreResult<()> {
        let kept: Vec<_> = feeds.iter().map(|feed| feed.name_of_copy()).collect();
        directory.prune_checkpoints(COPIES, &kept).await
    }

    /// Returns when creates need wait no longer.
    pub async fn start_watching(self: Arc<Self>) {
        let patience = match self.health().entries {
            _ if self.feed.is_local() => PATIENCE_WITH_FILE,
            0 => PATIENCE_WITH_DOWNLOAD,
            _ => Duration::ZERO,
        };
        let (tried, first_attempt) = oneshot::channel();
        self.context.clone().background.until_stopped(self.keep_fresh(tried));
        let _ = timeout(patience, first_attempt).await;
    }

    async fn keep_fresh(self: Arc<Self>, tried: oneshot::Sender<()>) {
        let (mut attempts, mut tried) = (Attempts::default(), Some(tried));
        let refresh = self.refresh_every;
        loop {
            let began = Instant::now();
            let outcome = self.refresh(&mut attempts).await;
            attempts.failures = if outcome.is_ok() { 0 } else { attempts.failures + 1 };
            self.report(outcome);
            drop(tried.take());
            let pause = match attempts.failures {
                0 if self.feed.is_local() => LOOK_AT_FILE_EVERY,
                // A file that fails is read in full each time.
                _ if self.feed.is_local() => LOOK_AT_FILE_EVERY + began.elapsed() * 20,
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
                return Err(SourceError(
                    "it has shrunk to what is probably an error's text".into(),
                ));
            }
            attempts.edition = edition;
            let (entries, old) = (digest.len(), self.fingerprint());
            let count = skipped.count;
            self.put_in_force(digest);
            self.note_reading(skipped);
            attempts.is_copy_unsaved |= self.fingerprint() != old;
            tracing::info!(feed = self.name, entries, skipped = count, "read a threat feed");
        }
        Ok(())
    }

    /// On a thread of its own, since the runtime would wait for a slow download when it stops.
    async fn read(
        &self,
        known: Option<String>,
    ) -> Result<(ThreatFeedReading, Digest), SourceError> {
        let (feed, keyed, (reply, outcome)) =
            (self.feed.clone(), self.context.keyed_hasher, oneshot::channel());
        let _ = thread::Builder::new().spawn(move || {
            let mut hashes = Vec::new();
            let reading = feed.read(known.as_deref(), &mut |pattern| {
                hashes.push(keyed.hash(pattern.key().as_bytes()));
            });
            let _ = reply.send(reading.map(|reading| (reading, Digest::new(hashes))));
        });
        outcome.await.unwrap_or_else(|_| Err(SourceError("reading it broke off".into())))
    }

    fn note_reading(&self, skipped: SkippedLines) {
        let mut health = self.health.lock();
        (health.skipped, health.read_at) = (skipped, Some(self.context.now()));
    }

    fn put_in_force(&self, digest: Digest) {
        self.metrics.entries.set(digest.len() as i64);
        *self.copy.write() = digest;
    }

    async fn save_copy(&self) -> StoreResult<()> {
        let bytes = self.copy.read().to_stored();
        self.directory.save_checkpoint(&self.name_of_copy(), bytes).await
    }

    fn name_of_copy(&self) -> String {
        format!("{COPIES}{:016x}", self.context.hash(self.feed.source()))
    }

    fn report(&self, outcome: Result<(), SourceError>) {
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

/// A message with a link for help in it is also a valid list.
fn is_collapse(before: usize, after: usize) -> bool {
    before >= 100 && after <= 2
}
