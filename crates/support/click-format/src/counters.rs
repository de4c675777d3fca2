//! What a link's row says without any fact being read.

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

/// What links are indexed by, since an index on the people would change with every click.
pub fn magnitude(people: u64) -> u32 {
    u64::BITS - people.leading_zeros()
}
