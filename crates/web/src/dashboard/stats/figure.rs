//! One of a report's headline figures.

use hopwell_service::stats::Change;

use crate::dashboard::format;

pub(in crate::dashboard) struct Figure {
    pub label: &'static str,
    pub value: String,
    /// The change since the period before: its text, its CSS class, and the earlier value.
    pub change: Option<(String, &'static str, String)>,
}

impl Figure {
    pub fn count(label: &'static str, now: u64, before: Option<u64>) -> Self {
        Self::new(label, now, before, format::number)
    }

    pub fn new(
        label: &'static str,
        now: u64,
        before: Option<u64>,
        written: impl Fn(u64) -> String,
    ) -> Self {
        let change = before.filter(|&before| before > 0 || now > 0).map(|before| {
            let (text, tone) = match Change::between(before, now) {
                None => ("from 0".into(), "plain"),
                Some(change @ Change(1..)) => (change.to_string(), "good"),
                Some(change @ Change(0)) => (change.to_string(), "plain"),
                Some(change) => (change.to_string(), "bad"),
            };
            (text, tone, written(before))
        });
        Self { label, value: written(now), change }
    }

    /// For a figure of which more is neither good nor bad.
    pub fn neutral(self) -> Self {
        Self { change: self.change.map(|(text, _, before)| (text, "plain", before)), ..self }
    }
}
