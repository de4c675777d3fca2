//! An account's abuse score: a sum of points, so that a person can see why it is what it is.

use std::time::Duration;

use hopwell_core::{Offence, Strike, time};
use jiff::Timestamp;

pub const SLOWED_AT: u32 = 30;
pub const HELD_AT: u32 = 60;

pub(super) const STRIKES_LAST: Duration = Duration::from_secs(30 * 86_400);
const NEW_FOR: Duration = Duration::from_secs(7 * 86_400);
const POINTS_IF_NEW: u32 = 10;

#[derive(Debug, Clone, Default)]
pub struct Score {
    /// One for each offence that has a strike.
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
    /// The account has a tenth of one key's rate.
    Slowed,
    /// As well, its new destinations wait for an administrator.
    Held,
}

/// The points for each strike, and how many strikes count. Bursts are also what honest work looks
/// like, so they are never enough to slow an account that is not new.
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
