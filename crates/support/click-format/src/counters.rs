//! The totals in a link's row, which can be read without decoding any fact.

use hopwell_core::{ClickTotals, tally::Minute};

use crate::{Days, codec::Result, facts};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Counters {
    pub totals: ClickTotals,
    /// No fact is older.
    pub first_minute: Minute,
    pub last_minute: Minute,
    pub days: Days,
}

impl Counters {
    pub fn none() -> Self {
        let (totals, days) = Default::default();
        Self { totals, days, first_minute: Minute::MAX, last_minute: 0 }
    }

    /// Returns the [`recency`] of the last fact, or 0 if there has been none.
    pub fn recency(&self) -> u32 {
        if self.last_minute == 0 && self.first_minute > 0 { 0 } else { recency(self.last_minute) }
    }

    pub fn add(&mut self, run: &[u8]) -> Result<()> {
        facts::each(run, |fact| {
            self.first_minute = self.first_minute.min(fact.minute);
            self.last_minute = self.last_minute.max(fact.minute);
            if fact.person.is_some() {
                self.totals.people += 1;
                self.days.add_person(fact.minute);
            } else {
                self.totals.bots += 1;
            }
        })
    }
}

/// Returns the number of bits in `people`. Links are indexed by this, since an index on the count
/// itself would change with every click.
pub fn magnitude(people: u64) -> u32 {
    u64::BITS - people.leading_zeros()
}

/// Numbers the quarter hour of a minute, from 1. Links are indexed by that of their last click, since
/// an index on the minute itself would change fifteen times as often.
pub fn recency(minute: Minute) -> u32 {
    minute / 15 + 1
}
