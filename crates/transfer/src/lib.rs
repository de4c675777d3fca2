//! Transfers a running deployment from SQLite to PostgreSQL, or its links on to Cassandra.
//!
//! 1. Triggers on the source start a journal of the keys that change.
//! 2. Every key is copied, with a checkpoint after each page.
//! 3. The journal's keys are copied again and read back, until few are left.
//! 4. Both sides are compared in full, by count and checksum.
//! 5. To finish, the triggers refuse writes while step 3 is repeated, and then permanently.
//!
//! This crate is internal: its interface may change in any release.

mod checksum;
mod copyable;
mod directory_and_clicks;
mod error;
mod journal;
mod move_state;
mod postgres;
mod progress;
mod retry;
mod source;
mod sqlite;
mod target;
mod transfer;

pub use checksum::Checksum;
pub use error::TransferError;
pub use move_state::{MoveState, is_copy_of};
pub use postgres::holds_unfinished_copy;
pub use progress::{Progress, Stage};
pub use source::{Abandoned, Source};
pub use target::TargetUrl;
pub use transfer::{Finished, Transfer};

type Result<T, E = TransferError> = std::result::Result<T, E>;
