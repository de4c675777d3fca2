//! What a person can tell us that a file does not.

use std::str::FromStr;

use encoding_rs::Encoding;
use hopwell_core::InvalidValue;
use jiff::tz::TimeZone;

#[derive(Debug, Clone)]
pub struct Hints {
    /// For times with no offset.
    pub zone: TimeZone,
    /// For a file whose own dates do not settle it.
    pub date_order: Option<DateOrder>,
    /// For a file with no byte-order mark that is not in UTF-8.
    pub encoding: Option<Charset>,
}

impl Default for Hints {
    fn default() -> Self {
        Self { zone: TimeZone::UTC, date_order: None, encoding: None }
    }
}

/// How to read 03/04/2025.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        match text.trim().to_ascii_lowercase().as_str() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            _ => Err(InvalidValue::new("A date order is dmy (day first) or mdy (month first).")),
        }
    }
}

/// An encoding, by one of its WHATWG labels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Charset(pub(crate) &'static Encoding);

impl FromStr for Charset {
    type Err = InvalidValue;

    fn from_str(label: &str) -> Result<Self, InvalidValue> {
        Encoding::for_label_no_replacement(label.as_bytes()).map(Self).ok_or_else(|| {
            InvalidValue::new("An encoding is a name such as windows-1252, shift_jis or utf-16le.")
        })
    }
}
