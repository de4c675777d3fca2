use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Destination, Pattern};

/// A third party's list of dangerous hosts and URLs.
pub trait ThreatFeed: Send + Sync {
    /// A short name that is shown to link owners. It omits any API key in the feed's URL.
    fn name(&self) -> &str;

    /// The feed's full URL or path, which may contain an API key.
    fn source(&self) -> &str;

    /// Whether the feed is a local file, which can be checked for changes every few seconds.
    fn is_local(&self) -> bool;

    /// Passes each entry to `found`, unless the feed is still at the edition `known`. The call
    /// blocks. After an error, the entries passed so far must be discarded. A download with no
    /// entry is an error, and so is an empty file.
    fn read(
        &self,
        known: Option<&str>,
        found: &mut dyn FnMut(Pattern),
    ) -> Result<ThreatFeedReading, SourceError>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ThreatFeedReading {
    Unchanged,
    Read {
        /// An opaque version, by which a later read can tell that nothing has changed.
        edition: Option<String>,
        skipped: SkippedLines,
    },
}

/// Lines that were neither an entry, a comment nor blank. Their text may hold a key, so only their
/// numbers are kept.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SkippedLines {
    pub count: u64,
    /// The first line numbers, up to [`Self::MAX_NAMED`], counted from 1.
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

    /// Returns a threat only if the service confirmed it at most ten minutes before `now`. The
    /// caller sets the deadline, by dropping the future.
    async fn check(
        &self,
        destination: &Destination,
        now: Timestamp,
    ) -> Result<Option<Threat>, SourceError>;
}

/// The service that gave a verdict. Each has its own terms of use. This is stored with a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Advisor {
    SafeBrowsing,
    WebRisk,
}

/// The kind of threat that a service found. This is stored with a link.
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

/// Why a threat feed or a service gave no answer. It is logged and shown, so it must contain no API
/// key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SourceError(pub String);
