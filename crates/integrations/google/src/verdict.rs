//! What the two services share: how long an answer holds, and which threat to name.

use hopwell_core::ports::Threat;
use jiff::{SignedDuration, Timestamp};

/// What the port promises.
pub const MAX_THREAT_AGE: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone)]
pub struct Cached<T> {
    pub value: T,
    pub asked_at: Timestamp,
    pub lifetime: SignedDuration,
}

impl<T> Cached<T> {
    /// The age counts both ways, so that a clock that is set far back does not preserve it.
    pub fn is_fresh(&self, now: Timestamp) -> bool {
        now.duration_since(self.asked_at).abs() < self.lifetime
    }
}

/// Google's lists come in no order, and the threat of a link should not change with that.
pub fn gravest(threats: impl IntoIterator<Item = Threat>) -> Option<Threat> {
    threats.into_iter().min_by_key(|threat| match threat {
        Threat::Malware => 0,
        Threat::Phishing => 1,
        Threat::HarmfulApp => 2,
        Threat::UnwantedSoftware => 3,
    })
}
