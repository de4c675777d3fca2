//! Sort orders and pagination cursors for lists of links.

use std::{fmt, str::FromStr};

use hopwell_core::{InvalidValue, Position, tally::Rank};
use jiff::Timestamp;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Newest,
    /// By clicks from people, and then newest first.
    MostClicked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cursor {
    Older(Position),
    LessClicked(Rank),
    /// The previous page held only the search's exact match.
    AfterExactMatch,
}

const AFTER_EXACT_MATCH: &str = "rest";

impl FromStr for Order {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        match text.to_ascii_lowercase().as_str() {
            "newest" => Ok(Self::Newest),
            "clicks" => Ok(Self::MostClicked),
            _ => Err(InvalidValue::new("`sort` is newest or clicks.")),
        }
    }
}

impl Cursor {
    pub(super) fn invalid() -> InvalidValue {
        InvalidValue::new("`cursor` must be the `next_cursor` of an earlier page, unchanged.")
    }

    fn parse(text: &str) -> Option<Self> {
        if text == AFTER_EXACT_MATCH {
            return Some(Self::AfterExactMatch);
        }
        let (id, place) = text.split_once('_')?;
        let id = id.parse().ok()?;
        Some(match place.strip_suffix('c') {
            Some(people) => Self::LessClicked(Rank { people: people.parse().ok()?, id }),
            None => {
                let created_at = Timestamp::from_second(place.parse().ok()?).ok()?;
                Self::Older(Position { created_at, id })
            }
        })
    }
}

impl FromStr for Cursor {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        Self::parse(text).ok_or_else(Self::invalid)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Older(Position { created_at, id }) => {
                write!(f, "{id}_{}", created_at.as_second())
            }
            Self::LessClicked(Rank { people, id }) => write!(f, "{id}_{people}c"),
            Self::AfterExactMatch => f.write_str(AFTER_EXACT_MATCH),
        }
    }
}
