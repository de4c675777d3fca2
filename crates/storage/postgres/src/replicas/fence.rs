//! The *fence* is the position that a replica must have replayed before this process reads from it.

use parking_lot::Mutex;
use tokio_postgres::types::PgLsn;

/// A position in the write-ahead log. Positions from two eras cannot be compared, because a replica
/// that still follows a former primary may be further along an abandoned history.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Progress {
    pub era: i64,
    pub lsn: PgLsn,
}

impl Progress {
    pub fn reaches(self, other: Self) -> bool {
        self.era == other.era && self.lsn >= other.lsn
    }
}

#[derive(Default)]
pub(crate) struct Fence(Mutex<State>);

#[derive(Default)]
struct State {
    furthest: Option<Progress>,
    /// How many writes may lie beyond `furthest`, and how many of those it is known to cover.
    writes: u64,
    covered: u64,
}

/// Taken before the primary is asked for its position, so that the answer covers only earlier
/// writes.
#[derive(Clone, Copy)]
pub(crate) struct Ticket(u64);

pub(crate) struct WriteGuard<'a>(&'a Fence);

impl Fence {
    /// Returns the position that a replica must have reached, or `None` while no replica may be
    /// used.
    pub fn needed(&self) -> Option<Progress> {
        let state = self.0.lock();
        state.furthest.filter(|_| state.covered == state.writes)
    }

    /// Returns a guard to hold during a write, which may have committed even if it fails or is
    /// cancelled.
    pub fn track_write(&self) -> WriteGuard<'_> {
        WriteGuard(self)
    }

    pub fn ticket(&self) -> Ticket {
        Ticket(self.0.lock().writes)
    }

    pub fn raise(&self, primary: Progress, ticket: Ticket) {
        let mut state = self.0.lock();
        match state.furthest {
            Some(known) if known.era > primary.era => return state.writes += 1,
            Some(known) if known.reaches(primary) => {}
            _ => state.furthest = Some(primary),
        }
        state.covered = state.covered.max(ticket.0);
    }
}

impl Drop for WriteGuard<'_> {
    fn drop(&mut self) {
        self.0.0.lock().writes += 1;
    }
}

#[cfg(test)]
mod tests;
