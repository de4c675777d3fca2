use std::fmt;

use hopwell_core::with_commas;

/// How a figure has changed since the period before, in whole percent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Change(pub i64);

impl Change {
    /// Returns `None` if there was nothing before, of which no percentage can be given.
    pub fn between(before: u64, now: u64) -> Option<Self> {
        (before > 0).then(|| Self(((now as f64 / before as f64 - 1.0) * 100.0).round() as i64))
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.0 {
            ..0 => '−',
            0 => '±',
            _ => '+',
        };
        write!(f, "{sign}{}%", with_commas(self.0.unsigned_abs()))
    }
}
