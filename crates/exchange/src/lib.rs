//! Import and export formats. Reads other shorteners' exports and hand-made spreadsheets, and
//! writes Hopwell's CSV. The crate knows nothing of storage, and every call blocks.
//!
//! A file is read twice. [`survey`] detects what the columns mean and finds any error that rejects
//! the whole file. [`Survey::read`] then yields the rows. Neither pass holds more than one row in
//! memory.
//!
//! This crate is internal: its interface may change in any release.

mod columns;
mod error;
mod export;
mod formula;
mod hints;
mod json;
mod product;
mod record;
mod row;
mod survey;
mod table;
mod unsupported;
mod value;
mod window;

pub use error::Unreadable;
pub use export::{DAMAGED, DELETED, csv_header, csv_row, csv_row_of_code, is_damaged_row};
pub use formula::as_text;
pub use hints::{Charset, DateOrder, Hints};
pub use row::{IntendedLink, Row};
pub use survey::{Survey, survey};

pub const MAX_ROWS: u64 = 5_000_000;
/// Room for a link with every rule and variant at full length.
const MAX_ROW_BYTES: usize = 8 << 20;
const MAX_COLUMNS: usize = 1_000;
