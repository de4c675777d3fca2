//! The rollups of regions and cities, whose values also name the country and the region.
//!
//! The first release kept only the names, in facets 2 and 3. Its clicks have an `arrival` of 0, and
//! their places are rebuilt from the raw clicks into facets of their own, a day at a time and from the
//! newest. Until a day has been rebuilt, reports read its raw clicks. If those have expired, only the
//! names are left.

use std::ops::Range;

use hopwell_core::{
    Dimension, Traits,
    tally::{MINUTES_PER_DAY, Minute, Row},
};

use crate::{
    db::{Db, Result},
    schema::{fact, set_fact},
};

pub(crate) const REGIONS: u8 = 202;
const CITIES: u8 = 203;
/// A rebuilt facet's number is this much above that of the facet which steps write.
const REBUILT: u8 = 10;
/// A facet of names has a number that is this much below.
const NAMES: u8 = 200;
const REBUILT_FROM: &str = "places_rebuilt_from";

pub(crate) fn facet(dimension: Dimension) -> Option<u8> {
    match dimension {
        Dimension::REGION => Some(REGIONS),
        Dimension::CITY => Some(CITIES),
        _ => None,
    }
}

/// Returns the expression for a click's value in a facet of places: the names from the country down,
/// with a NUL between them, or only `unknown`.
pub(crate) fn value(dimension: Dimension) -> Option<String> {
    let above = match dimension {
        Dimension::REGION => r"country, '\0'",
        Dimension::CITY => r"country, '\0', region, '\0'",
        _ => return None,
    };
    let (name, unknown) = (dimension.name, Traits::UNKNOWN);
    Some(format!("toString(if({name} = '{unknown}', '{unknown}', concat({above}, {name})))"))
}

/// Turns a facet's value into a report's row.
pub(crate) fn row(dimension: Dimension, value: &str, clicks: u64) -> Row {
    let names = if facet(dimension).is_some() { dimension.index() + 1 } else { 1 };
    let mut names = Vec::from_iter(value.splitn(names, '\0').map(String::from));
    let (value, mut above) = (names.pop().unwrap_or_default(), names.into_iter());
    Row { value, clicks, country: above.next(), region: above.next() }
}

/// Returns the minutes in which the first release's places must be read from the raw clicks. Before
/// them only names are left, and after them come the rebuilt rollups.
pub(crate) async fn not_rebuilt(db: &Db, raw_horizon: Minute) -> Result<Range<Minute>> {
    let end = fact(db, REBUILT_FROM).await?;
    Ok(raw_horizon.next_multiple_of(MINUTES_PER_DAY).min(end)..end)
}

/// Returns a query for the `facet`, `value` and people of the first release's places.
///
/// `rollups` is the condition for a report's rollups, and `raw` for the raw clicks that those cover.
pub(crate) fn of_first_release(not_rebuilt: &Range<Minute>, rollups: &str, raw: &str) -> String {
    let Range { start, end } = not_rebuilt;
    let rebuilt = format!(
        "SELECT toUInt8(facet - {REBUILT}), 0, value, toUInt64(people), 0 FROM rollups
         WHERE facet IN ({REGIONS} + {REBUILT}, {CITIES} + {REBUILT}) AND minute >= {end}
           AND {rollups}"
    );
    if *end == 0 {
        return rebuilt;
    }
    format!(
        "{rebuilt}
         UNION ALL
         SELECT toUInt8(facet + {NAMES}), 0, value, toUInt64(people), 0 FROM rollups
         WHERE facet IN ({REGIONS} - {NAMES}, {CITIES} - {NAMES}) AND minute < {start} AND {rollups}
         UNION ALL
         SELECT facet, 0, value, 1, 0 FROM clicks ARRAY JOIN {arrays}
         WHERE arrival = 0 AND NOT is_bot AND minute >= {start} AND minute < {end} AND {raw}",
        arrays = arrays(),
    )
}

/// Rebuilds the newest day that is left, and returns `false` if there was none.
pub(crate) async fn rebuild_a_day(db: &Db, raw_horizon: Minute) -> Result<bool> {
    let left = not_rebuilt(db, raw_horizon).await?;
    if left.is_empty() {
        return Ok(false);
    }
    let sql = format!(
        "SELECT count(), max(minute) FROM rollups
         WHERE span = 1440 AND facet = {REGIONS} - {NAMES} AND minute < {{end:UInt32}}"
    );
    let (rows, day): (u64, Minute) = db.query(&sql).param("end", left.end).fetch_one().await?;
    if rows == 0 || day < left.start {
        let end = if rows == 0 { 0 } else { left.start };
        return set_fact(db, REBUILT_FROM, end).await.map(|()| false);
    }
    // A day is one block of one partition, so it is inserted whole or not at all. The token covers an
    // insert that is still running, and the check one whose token ClickHouse has forgotten.
    let sql = format!(
        "SELECT count() FROM rollups
         WHERE span = 1440 AND facet = {REGIONS} + {REBUILT} AND minute = {{day:UInt32}}"
    );
    if db.query(&sql).param("day", day).fetch_one::<u64>().await? == 0 {
        let sql = format!(
            "INSERT INTO rollups
             SELECT link, span, facet + {REBUILT}, intDiv(first, span) * span, value, people, 0
             FROM (
                 SELECT link, facet, toUInt32(intDiv(minute, 15) * 15) AS first, value,
                        count() AS people
                 FROM clicks ARRAY JOIN {arrays}
                 WHERE arrival = 0 AND NOT is_bot
                   AND minute >= {{day:UInt32}} AND minute < {{day:UInt32}} + 1440
                 GROUP BY link, facet, first, value
             ) ARRAY JOIN [15, 1440] AS span ORDER BY link",
            arrays = arrays(),
        );
        db.once(&format!("places of {day}")).query(&sql).param("day", day).execute().await?;
    }
    set_fact(db, REBUILT_FROM, day).await.map(|()| true)
}

/// Returns the arrays that turn a click into a row of `facet` and `value` for its region and its city.
fn arrays() -> String {
    let values = Vec::from_iter([Dimension::REGION, Dimension::CITY].into_iter().filter_map(value));
    format!("[{}] AS value, [{REGIONS}, {CITIES}] AS facet", values.join(", "))
}
