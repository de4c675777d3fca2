//! A link's clicks by people on its latest days in UTC. They are kept in its row, so a sparkline
//! costs one read.

use hopwell_core::tally::{MINUTES_PER_DAY, Minute, RECENT_DAYS, RecentDays};
use serde::{Deserialize, Serialize};

use crate::codec::{Result, decode, encode};

/// A stored format, in postcard's encoding.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Days {
    /// In days since 1970.
    latest: u32,
    /// From the latest day backwards.
    people: Vec<u64>,
}

impl Days {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode(bytes)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode(self, Vec::new())
    }

    pub fn add_person(&mut self, minute: Minute) {
        let day = minute / MINUTES_PER_DAY;
        if day > self.latest {
            let gap = ((day - self.latest) as usize).min(RECENT_DAYS);
            self.people.truncate(RECENT_DAYS - gap);
            if !self.people.is_empty() {
                self.people.splice(..0, std::iter::repeat_n(0, gap));
            }
            self.latest = day;
        }
        let age = (self.latest - day) as usize;
        if age < RECENT_DAYS {
            self.people.resize(self.people.len().max(age + 1), 0);
            self.people[age] += 1;
        }
    }

    pub fn up_to(&self, now: Minute) -> RecentDays {
        std::array::from_fn(|n| {
            let day = (now / MINUTES_PER_DAY).checked_sub((RECENT_DAYS - 1 - n) as u32);
            let age = day.and_then(|day| self.latest.checked_sub(day));
            age.and_then(|age| self.people.get(age as usize)).copied().unwrap_or(0)
        })
    }
}
