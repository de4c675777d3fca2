//! The files that links move in and out by: any shortener's export or a person's spreadsheet on the
//! way in, and our CSV on the way out. It knows nothing of storage, and every call blocks.
//!
//! A file is read twice. [`survey`] settles what the columns mean and finds whatever refuses the
//! file as a whole; [`Survey::read`] then yields its rows. Neither holds more than one row.
//!
//! This crate is internal: its interface may change in any release.

mod columns;
mod error;
mod export;
mod foreign;
mod formula;
mod hints;
mod json;
mod product;
mod record;
mod row;
mod survey;
mod table;
mod value;
mod window;

pub use error::Unreadable;
pub use export::{DAMAGED, DELETED, csv_header, csv_row, csv_row_of_code, is_damaged_row};
pub use formula::as_text;
pub use hints::{Charset, DateOrder, Hints};
pub use row::{Meant, Row};
pub use survey::{Survey, survey};

pub const MAX_ROWS: u64 = 5_000_000;
/// Room for a link with every rule and variant at full length.
const MAX_ROW_BYTES: usize = 8 << 20;
const MAX_COLUMNS: usize = 1_000;
