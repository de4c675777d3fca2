//! What the two services share: how long a verdict is cached, and which threat is reported.

use hopwell_core::ports::Threat;
use jiff::{SignedDuration, Timestamp};

/// The longest that the `ThreatService` trait allows a threat to be cached.
pub const MAX_THREAT_AGE: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone)]
pub struct Cached<T> {
    pub value: T,
    pub fetched_at: Timestamp,
    pub lifetime: SignedDuration,
}

impl<T> Cached<T> {
    /// Uses the absolute age, so that an entry also expires if the clock is set far back.
    pub fn is_fresh(&self, now: Timestamp) -> bool {
        now.duration_since(self.fetched_at).abs() < self.lifetime
    }
}

/// Picks the most severe threat, so that the result does not depend on the order of Google's lists.
pub fn most_severe(threats: impl IntoIterator<Item = Threat>) -> Option<Threat> {
    threats.into_iter().min_by_key(|threat| match threat {
        Threat::Malware => 0,
        Threat::Phishing => 1,
        Threat::HarmfulApp => 2,
        Threat::UnwantedSoftware => 3,
    })
}
