//! The format in which SQLite and PostgreSQL store clicks, and the code that copies them between
//! stores.
//!
//! A click becomes a [fact](facts) of some twenty bytes, whose texts are numbered labels. A link's
//! row has its [`Counters`] and a tail of its latest facts. The tail passes them on to
//! [chunks], and a [tree] of rollups sums those. A [`LabelTally`] adds up all three.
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
mod sum;
mod tally;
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
pub use sum::{Filter, Sum};
pub use tally::LabelTally;

/// The number that stands for a text that many clicks share, such as `GB` or `Firefox`.
pub type Label = u32;

/// Returns a minute such that, once this batch has arrived, no batch made earlier will be sent
/// again.
pub fn batches_lapse_before(batch: &ClickBatch) -> Minute {
    // One lifetime in the spool, another on the bus, and a day for clock skew.
    minute(time::before(batch.made_at, 2 * ClickBatch::LIFETIME)).saturating_sub(MINUTES_PER_DAY)
}
