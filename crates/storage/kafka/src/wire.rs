//! The records' format, which `docs/reference/click-events.md` promises to other programs.

mod read;
mod write;

pub use read::{Unreadable, read};
pub use write::{Record, write};

const VERSION: u32 = 1;
const MAX_EVENTS: usize = 1_000;

#[cfg(test)]
mod tests;
