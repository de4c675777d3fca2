//! Import options, for what cannot be detected from the file.

use std::str::FromStr;

use encoding_rs::Encoding;
use hopwell_core::InvalidValue;
use jiff::{Timestamp, tz::TimeZone};

#[derive(Debug, Clone)]
pub struct Hints {
    /// The time zone of times that have no offset.
    pub zone: TimeZone,
    /// The order to use if the file's dates are ambiguous.
    pub date_order: Option<DateOrder>,
    /// The encoding of a file that is not UTF-8 and has no byte-order mark.
    pub encoding: Option<Charset>,
    /// Whether codes are case-insensitive. `None` follows the product that wrote the file.
    pub ignore_case: Option<bool>,
    /// An A/B test that has ended by this time is not kept.
    pub now: Timestamp,
}

impl Default for Hints {
    fn default() -> Self {
        let (date_order, encoding, ignore_case, now) = Default::default();
        Self { zone: TimeZone::UTC, date_order, encoding, ignore_case, now }
    }
}

/// How to read 03/04/25.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

impl FromStr for DateOrder {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        match text.trim().to_ascii_lowercase().as_str() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            "ymd" => Ok(Self::YearFirst),
            _ => Err(InvalidValue::new(
                "A date order is dmy (day first), mdy (month first) or ymd (year first).",
            )),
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
