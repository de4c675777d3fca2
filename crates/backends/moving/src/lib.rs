//! Moves a deployment from SQLite to PostgreSQL, or its links on to Cassandra, while it runs.
//!
//! 1. Triggers on the source start a journal of the keys that change.
//! 2. Every key is copied, with a checkpoint after each page.
//! 3. The journal's keys are copied again and read back, until few are left.
//! 4. Both sides are compared in full, by count and checksum.
//! 5. To finish, the triggers refuse writes while step 3 is repeated, and then for good.
//!
//! This crate is internal: its interface may change in any release.

mod cargo;
mod checksum;
mod error;
mod journal;
mod mover;
mod postgres;
mod progress;
mod rest;
mod retry;
mod source;
mod sqlite;
mod target;
mod whereabouts;

pub use checksum::Checksum;
pub use error::MoveError;
pub use mover::{Finished, Mover};
pub use postgres::holds_unfinished_copy;
pub use progress::{Progress, Stage};
pub use source::{Abandoned, Source};
pub use target::TargetUrl;
pub use whereabouts::{Whereabouts, is_copy_of};

type Result<T, E = MoveError> = std::result::Result<T, E>;
