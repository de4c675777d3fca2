//! The form in which SQLite and PostgreSQL keep clicks, and the way from one store to another.
//!
//! A click becomes a [fact](facts) of some twenty bytes, whose texts are numbered labels. A link's
//! row has its [`Counters`] and a tail of its latest facts. The tail passes them on to
//! [chunks], and a [tree] of rollups sums those. A [`Report`] adds up all three.
//!
//! This crate is internal: its interface may change in any release.

pub mod chunks;
mod codec;
pub mod copy;
mod counters;
mod days;
pub mod export;
pub mod facts;
pub mod referrers;
mod report;
mod sum;
pub mod tree;
pub mod unused_labels;

pub use codec::Damage;
pub use counters::{Counters, magnitude};
pub use days::Days;
use hopwell_core::{
    ClickBatch,
    tally::{MINUTES_PER_DAY, Minute, minute},
    time,
};
pub use report::Report;
pub use sum::{Filter, Sum};

/// The number of a text that clicks have in common, such as `GB` or `Firefox`.
pub type Label = u32;

/// Once this batch has come, those made before the minute given will not be sent again.
pub fn batches_lapse_before(batch: &ClickBatch) -> Minute {
    // As long again for a wait on the bus, and a day more for clocks that differ.
    minute(time::before(batch.made_at, 2 * ClickBatch::LIFETIME)).saturating_sub(MINUTES_PER_DAY)
}
