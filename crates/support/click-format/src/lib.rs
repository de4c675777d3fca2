//! The format in which SQLite and PostgreSQL store clicks, and the code that copies them between
//! stores.
//!
//! A click becomes a [fact](facts) of some twenty bytes, whose texts are numbered labels. A link's
//! row has its [`Counters`] and a tail of its latest facts. The tail passes them on to
//! [chunks], and a [tree] of rollups sums those. A [`LabelTally`] adds up all three. A
//! filtered report reads a busy link's facts from a copy in [columns], and [`Newest`] lists them.
//!
//! This crate is internal: its interface may change in any release.

mod breakdowns;
pub mod chunks;
mod codec;
pub mod columns;
pub mod copy;
mod counters;
mod days;
pub mod export;
pub mod facts;
mod filter;
mod newest;
pub mod referrers;
mod rollup;
mod sum;
mod tally;
pub mod tree;
pub mod unused_labels;

pub use codec::Damage;
pub use counters::{Counters, magnitude, recency};
pub use days::Days;
pub use filter::Filter;
use hopwell_core::{
    ClickBatch,
    tally::{MINUTES_PER_DAY, Minute, minute},
    time,
};
pub use newest::Newest;
pub use sum::Sum;
pub use tally::LabelTally;

/// The number that stands for a text that many clicks share, such as `GB` or `Firefox`. Labels
/// start at 1.
pub type Label = u32;

/// Returns a minute such that, once this batch has arrived, no batch made earlier will be sent
/// again.
pub fn batches_lapse_before(batch: &ClickBatch) -> Minute {
    // One lifetime in the spool, another on the bus, and a day for clock skew.
    minute(time::before(batch.made_at, 2 * ClickBatch::LIFETIME)).saturating_sub(MINUTES_PER_DAY)
}
