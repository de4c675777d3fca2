//! An account's abuse score. It is a sum of points, so that an administrator can see how it arose.

use std::time::Duration;

use hopwell_core::{Offence, Strike, time};
use jiff::Timestamp;

pub const SLOWED_AT: u32 = 30;
pub const HELD_AT: u32 = 60;

pub(super) const STRIKE_LIFETIME: Duration = Duration::from_secs(30 * 86_400);
const NEW_FOR: Duration = Duration::from_secs(7 * 86_400);
const POINTS_IF_NEW: u32 = 10;

#[derive(Debug, Clone, Default)]
pub struct Score {
    /// One part for each kind of offence that has a strike.
    pub parts: Vec<ScorePart>,
    pub points_for_age: u32,
}

#[derive(Debug, Clone)]
pub struct ScorePart {
    pub offence: Offence,
    pub points: u32,
    /// Newest first.
    pub strikes: Vec<Strike>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    Full,
    /// The account's create rate is a tenth of one key's rate.
    Slowed,
    /// The account is slowed, and its new destinations also wait for an administrator's review.
    Held,
}

/// Returns the points per strike, and how many strikes count. Legitimate use causes bursts too, so
/// bursts alone never slow an established account.
pub(super) fn weight(offence: Offence) -> (u32, usize) {
    match offence {
        Offence::RefusedDestination => (10, 10),
        Offence::UpheldReport => (30, 10),
        Offence::Burst => (5, 4),
    }
}

impl Score {
    pub(super) fn of(strikes: &[Strike], joined: Timestamp, now: Timestamp) -> Self {
        let parts = Offence::ALL.into_iter().filter_map(|offence| {
            let (each, most) = weight(offence);
            let strikes = strikes.iter().filter(|strike| strike.offence == offence);
            let strikes: Vec<_> = strikes.take(most).cloned().collect();
            let points = each * strikes.len() as u32;
            (points > 0).then_some(ScorePart { offence, points, strikes })
        });
        let is_new = now < time::after(joined, NEW_FOR);
        Self { parts: parts.collect(), points_for_age: if is_new { POINTS_IF_NEW } else { 0 } }
    }

    pub fn points(&self) -> u32 {
        self.points_for_age + self.parts.iter().map(|part| part.points).sum::<u32>()
    }

    pub fn trust(&self) -> Trust {
        match self.points() {
            ..SLOWED_AT => Trust::Full,
            SLOWED_AT..HELD_AT => Trust::Slowed,
            HELD_AT.. => Trust::Held,
        }
    }
}
