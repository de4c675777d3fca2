//! A busy link's sums for each country and day, which answer a report that is filtered by country.
//!
//! A projection cannot do this, because ClickHouse would have to rebuild it whenever a link is erased.
//! A day is summed in the background once it has ended, so steps take no longer. Its rows note how many
//! clicks the day had. If a late click changes that number, reports read the day's raw clicks until it
//! has been summed again.

use std::{cmp::Reverse, ops::Range};

use hopwell_core::tally::{MINUTES_PER_DAY, Minute};

use crate::{
    db::{Db, Result},
    dimensions::has_value,
    selection::Selection,
};

/// A day with fewer clicks is quick to read as it is.
const MIN_CLICKS: u64 = 10_000;
/// Bounds the length of a report's statement. Further runs are read as raw clicks.
const MAX_RUNS: usize = 50;
const DAYS_AT_ONCE: usize = 10_000;
const FOLDED: &str = "toString(lower(country))";

/// A link, and the first minute of a day.
pub(crate) type Day = (u128, Minute);

/// The runs of consecutive days, each of one link, that a report takes from `country_days`.
#[derive(Default)]
pub(crate) struct Runs(Vec<(u128, Range<Minute>)>);

impl Runs {
    /// Finds the selected links' days that have been summed, and have had no click since.
    pub async fn within(db: &Db, selection: &Selection<'_>, days: &Range<Minute>) -> Result<Self> {
        let period = "minute >= {start:UInt32} AND minute < {end:UInt32}";
        let summed = format!("FROM country_days WHERE {} AND {period}", selection.links());
        let sql = format!(
            "SELECT link, minute FROM rollups
             WHERE link IN (SELECT link {summed}) AND span = 1440 AND facet = 0 AND {period}
             GROUP BY link, minute
             HAVING (link, minute, sum(people + bots)) IN (SELECT link, minute, clicks {summed})
             ORDER BY link, minute"
        );
        let query =
            selection.bind(db.query(&sql)).param("start", days.start).param("end", days.end);
        let days = query.fetch_all::<Day>().await?;
        let runs = days.chunk_by(|a, b| (a.0, a.1 + MINUTES_PER_DAY) == *b);
        let mut runs = Vec::from_iter(runs.map(|run| {
            let (link, start) = run[0];
            (link, start..start + run.len() as Minute * MINUTES_PER_DAY)
        }));
        runs.sort_by_key(|(_, minutes)| Reverse(minutes.len()));
        runs.truncate(MAX_RUNS);
        Ok(Self(runs))
    }

    /// Returns the condition for the rows in these runs, in a form that the primary keys can use.
    pub fn condition(&self) -> Option<String> {
        let run = |(link, Range { start, end }): &(u128, Range<Minute>)| {
            format!("link = toUInt128('{link}') AND minute >= {start} AND minute < {end}")
        };
        let runs = Vec::from_iter(self.0.iter().map(run));
        (!runs.is_empty()).then(|| format!("({})", runs.join(" OR ")))
    }
}

/// Returns busy days that have ended, and whose sums are missing or out of date, newest first.
pub(crate) async fn missing(db: &Db, raw_horizon: Minute) -> Result<Vec<Day>> {
    let sql = "SELECT link, minute FROM rollups
               WHERE link IN (SELECT link FROM link_totals WHERE people + bots >= {min:UInt64})
                 AND span = 1440 AND facet = 0 AND minute >= {horizon:UInt32}
                 AND minute + 1440 <= (SELECT max(last_minute) FROM links)
               GROUP BY link, minute
               HAVING sum(people + bots) >= {min:UInt64} AND (link, minute, sum(people + bots))
                      NOT IN (SELECT link, minute, clicks FROM country_days)
               ORDER BY minute DESC, link LIMIT {limit:UInt64}";
    let query = db.query(sql).param("min", MIN_CLICKS).param("horizon", raw_horizon);
    Ok(query.param("limit", DAYS_AT_ONCE as u64).fetch_all().await?)
}

/// Sums a day. A repeat does no harm, because the table keeps one row for each country.
pub(crate) async fn build(db: &Db, (link, day): Day) -> Result<()> {
    let of_day =
        "link = {link:UInt128} AND minute >= {day:UInt32} AND minute < {day:UInt32} + 1440";
    let query = |sql: &str| db.query(sql).param("link", link).param("day", day);
    let extent = query(&format!("SELECT count(), max(arrival) FROM clicks WHERE {of_day}"));
    let (clicks, last): (u64, u64) = extent.fetch_one().await?;
    // The statement reads the clicks several times, and must not see one that arrives in between.
    let raw = format!("{of_day} AND arrival <= {{last:UInt64}}");
    let sql = format!(
        "INSERT INTO country_days
         SELECT {{link:UInt128}}, folded, {{day:UInt32}}, {{clicks:UInt64}},
                facets, starts, texts, all_people, all_bots, sketch
         FROM (
             SELECT folded, groupArray(facet) AS facets, groupArray(first) AS starts,
                    groupArray(value) AS texts, groupArray(people) AS all_people,
                    groupArray(bots) AS all_bots
             FROM (
                 SELECT folded, facet, first, value, sum(some_people) AS people, sum(some_bots) AS bots
                 FROM (
                     SELECT {FOLDED} AS folded, 0 AS facet, toUInt32(intDiv(minute, 15) * 15) AS first,
                            '' AS value, countIf(NOT is_bot) AS some_people, countIf(is_bot) AS some_bots
                     FROM clicks WHERE {raw} GROUP BY folded, first
                     UNION ALL
                     SELECT folded, facet, 0, value, people, 0 FROM ({breakdowns}))
                 WHERE {has_value} GROUP BY folded, facet, first, value)
             GROUP BY folded
         ) AS sums JOIN (
             SELECT {FOLDED} AS folded, uniqCombinedStateIf(17)(visitor, NOT is_bot) AS sketch
             FROM clicks WHERE {raw} GROUP BY folded
         ) AS sketches USING (folded)",
        breakdowns = db.breakdowns_of_many(FOLDED, &raw),
        has_value = has_value(),
    );
    query(&sql).param("clicks", clicks).param("last", last).execute().await?;

    // An erasure that ran meanwhile has missed the new rows.
    let erased = query("SELECT count() FROM forgotten WHERE link = {link:UInt128}");
    if erased.fetch_one::<u64>().await? > 0 {
        query("DELETE FROM country_days WHERE link = {link:UInt128}").execute().await?;
    }
    Ok(())
}
