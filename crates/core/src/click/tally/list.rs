//! The query for single clicks, and its result.

use std::{fmt, ops::Range, str::FromStr};

use super::{Filters, Minute, Scope};
use crate::{InvalidValue, LinkId, LinkKey, Traits};

/// Asks for clicks by people and by bots, newest first. Clicks are stored by the minute, so those of
/// one minute are ordered by their link's id, and then by their arrival.
#[derive(Debug, Clone)]
pub struct ClickQuery {
    pub scope: Scope,
    pub period: Range<Minute>,
    pub filters: Filters,
    /// The `next` of the previous page.
    pub before: Option<ClickCursor>,
    /// It must be at least 1.
    pub limit: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ClickPage {
    pub clicks: Vec<ListedClick>,
    /// `None` if there is no older click.
    pub next: Option<ClickCursor>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListedClick {
    pub link: LinkKey,
    pub minute: Minute,
    pub is_bot: bool,
    pub traits: Traits,
}

/// The place of a page's last click. Clicks that arrive later do not move it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClickCursor {
    pub minute: Minute,
    pub link: LinkId,
    /// The click's place in its link's order of arrival, as the store numbers it.
    pub arrival: u64,
    /// How many clicks with this same place have been listed. Only in ClickHouse can there be
    /// several.
    pub listed: u32,
}

impl fmt::Display for ClickCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { minute, link, arrival, listed } = self;
        write!(f, "{minute}.{link}.{arrival}.{listed}")
    }
}

impl FromStr for ClickCursor {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let parse = || {
            let mut parts = text.split('.');
            let cursor = Self {
                minute: parts.next()?.parse().ok()?,
                link: parts.next()?.parse().ok()?,
                arrival: parts.next()?.parse().ok()?,
                listed: parts.next()?.parse().ok()?,
            };
            parts.next().is_none().then_some(cursor)
        };
        parse().ok_or_else(|| InvalidValue::new("`cursor` must be a `next_cursor` from this list."))
    }
}
