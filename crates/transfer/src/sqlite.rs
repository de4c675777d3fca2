//! A data directory as a source.

mod journal;
mod triggers;

pub(crate) use journal::SqliteJournal;
