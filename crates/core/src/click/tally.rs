//! The queries that an analytics store answers, and their results. Time zones play no part here.

mod list;
mod scope;

use jiff::Timestamp;
pub use list::{ClickCursor, ClickPage, ClickQuery, ListedClick};
pub use scope::Scope;

use crate::{ClickTotals, Dimension, LinkId, LinkKey};

/// Whole minutes since 1970. Clicks are stored at this resolution.
pub type Minute = u32;

pub const MINUTES_PER_DAY: Minute = 24 * 60;

/// Returns the minute that contains `time`, or 0 for a time before 1970.
pub fn minute(time: Timestamp) -> Minute {
    (time.as_second().max(0) / 60) as Minute
}

pub fn start_of(minute: Minute) -> Timestamp {
    Timestamp::from_second(i64::from(minute) * 60).unwrap_or(Timestamp::MAX)
}

/// For every pair, a click must have one of the values. ASCII letters match in either case.
pub type Filters = Vec<(Dimension, Vec<String>)>;

#[derive(Debug, Clone)]
pub struct TallyQuery {
    pub scope: Scope,
    /// Bucket `n` is `edges[n]..edges[n + 1]`. There are at least two edges, in ascending order.
    pub edges: Vec<Minute>,
    pub filters: Filters,
    /// The breakdowns to return.
    pub dimensions: &'static [Dimension],
    /// The maximum length of each breakdown, and of the top links.
    pub max_rows: usize,
}

/// The result of a [`TallyQuery`]. Every count except `totals.bots` is of people.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tally {
    pub totals: ClickTotals,
    pub unique_visitors: u64,
    pub series: Vec<u64>,
    /// The commonest values in each of the query's dimensions, most clicks first.
    pub breakdowns: Vec<Vec<Row>>,
    /// Most clicks first. Links without a click are left out.
    pub top_links: Vec<(LinkKey, u64)>,
    /// How many links have a click, including those that `top_links` has no room for.
    pub links_clicked: u64,
}

/// Regions and cities of one name have a row each. All clicks whose value is `unknown` share one
/// row, which has no country and no region.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Row {
    pub value: String,
    pub clicks: u64,
    /// The country of a region or a city. It can be `unknown`.
    pub country: Option<String>,
    /// The region of a city. It can be `unknown`.
    pub region: Option<String>,
}

/// One link's clicks in a period.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Minutes {
    /// The minutes in which people clicked, in order, with their counts.
    pub people: Vec<(Minute, u64)>,
    pub bots: u64,
}

/// The clicks by people on each recent day in UTC, with today last.
pub type RecentDays = [u64; RECENT_DAYS];

pub const RECENT_DAYS: usize = 30;

/// A link's sort key in the ranking by clicks, which is in descending order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub people: u64,
    pub id: LinkId,
}
