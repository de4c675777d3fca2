use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Destination, Pattern};

/// A list of bad hosts and addresses that somebody else keeps.
pub trait Feed: Send + Sync {
    /// Short, and free of any key that its address holds. Owners of links see it.
    fn name(&self) -> &str;

    /// Its whole address, which may hold a key.
    fn source(&self) -> &str;

    /// Whether it can be asked every few seconds if it has changed.
    fn is_local(&self) -> bool;

    /// Hands each entry to `found`, unless the feed is still at the edition `known`. It blocks.
    /// After an error, what was handed over is void. A download with no entry is an error, and so
    /// is a file of no bytes.
    fn read(
        &self,
        known: Option<&str>,
        found: &mut dyn FnMut(Pattern),
    ) -> Result<FeedReading, SourceError>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FeedReading {
    Unchanged,
    Read {
        /// What tells a later read that nothing has changed.
        edition: Option<String>,
        skipped: SkippedLines,
    },
}

/// Lines that were neither an entry, a comment nor blank. Their text may hold a key, so only their
/// numbers are kept.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SkippedLines {
    pub count: u64,
    /// Up to [`Self::MAX_NAMED`], counted from 1.
    pub first: Vec<u64>,
}

impl SkippedLines {
    pub const MAX_NAMED: usize = 20;

    pub fn add(&mut self, first: u64, count: u64) {
        self.count += count;
        let room = Self::MAX_NAMED - self.first.len();
        self.first.extend((first..first + count).take(room));
    }
}

/// A remote service that knows dangerous addresses.
#[async_trait]
pub trait ThreatService: Send + Sync {
    fn advisor(&self) -> Advisor;

    /// Whether a check would be answered without a request.
    fn is_cached(&self, destination: &Destination, now: Timestamp) -> bool;

    /// A threat that it gives was confirmed by the service at most ten minutes before `now`.
    /// The caller sets the deadline, by dropping the future.
    async fn check(
        &self,
        destination: &Destination,
        now: Timestamp,
    ) -> Result<Option<Threat>, SourceError>;
}

/// Whose verdict it is. Each has its own terms. Stored with a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Advisor {
    SafeBrowsing,
    WebRisk,
}

/// Stored with a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Threat {
    Phishing,
    Malware,
    UnwantedSoftware,
    HarmfulApp,
}

impl Threat {
    /// Completes "suspected of …".
    pub fn harm(self) -> &'static str {
        match self {
            Self::Phishing => "phishing: tricking people into giving away passwords or money",
            Self::Malware => "installing malware",
            Self::UnwantedSoftware => "installing unwanted software",
            Self::HarmfulApp => "installing a harmful app",
        }
    }
}

/// Why a feed or a service gave no answer. It is logged and shown, so it holds no key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SourceError(pub String);
