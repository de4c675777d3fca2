//! What an analytics store is asked, and what it answers. It knows nothing of time zones.

use jiff::Timestamp;

use crate::{ClickTotals, Dimension, LinkId, LinkKey};

/// Whole minutes since 1970, which is as fine as clicks are kept.
pub type Minute = u32;

pub const MINUTES_PER_DAY: Minute = 24 * 60;

/// The minute that holds `time`, or the first one.
pub fn minute(time: Timestamp) -> Minute {
    (time.as_second().max(0) / 60) as Minute
}

#[derive(Debug, Clone)]
pub struct TallyQuery {
    /// Each only once.
    pub links: Vec<LinkId>,
    /// Bucket `n` is `edges[n]..edges[n + 1]`. There are at least two, and they never fall.
    pub edges: Vec<Minute>,
    /// A click must have all of these values. ASCII letters match in either case.
    pub filters: Vec<(Dimension, String)>,
    /// The breakdowns to return.
    pub dimensions: &'static [Dimension],
    /// The length of each breakdown, and of the top links.
    pub max_rows: usize,
}

/// Apart from `totals.bots`, all of it counts people.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tally {
    pub totals: ClickTotals,
    pub unique_visitors: u64,
    pub series: Vec<u64>,
    /// The commonest values in each of the query's dimensions, most clicks first.
    pub breakdowns: Vec<Vec<Row>>,
    /// Most first, and none without a click.
    pub top_links: Vec<(LinkKey, u64)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    pub value: String,
    pub clicks: u64,
}

/// One link's clicks in a period.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Minutes {
    /// In order, and only the minutes that have any.
    pub people: Vec<(Minute, u64)>,
    pub bots: u64,
}

/// The people of each of the last days in UTC, today's last.
pub type RecentDays = [u64; RECENT_DAYS];

pub const RECENT_DAYS: usize = 30;

/// A link's place among the most clicked. The greatest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub people: u64,
    pub id: LinkId,
}
