//! Answers statistics queries. An unfiltered one reads rollups, and raw clicks only for the odd
//! minutes at its two ends.

mod scope;

use std::ops::Range;

use hopwell_core::{
    ClickTotals, Dimension, LinkKey, Traits,
    tally::{Minute, Row, Tally, TallyQuery},
};
use scope::Scope;

use crate::{
    db::{Db, Result},
    dimensions::{facet, has_value},
    ids, links, places,
};

/// A facet, the minute for facet 0 or else the value, people, bots, and the whole facet's people.
type Count = (u8, Minute, String, u64, u64, u64);

pub(crate) async fn tally(db: &Db, query: TallyQuery, raw_horizon: Minute) -> Result<Tally> {
    let scope = Scope::new(db, &query, raw_horizon).await?;
    let not_rebuilt = places::not_rebuilt(db, raw_horizon).await?;
    let (counts, unique_visitors) =
        tokio::try_join!(counts(db, &scope, &not_rebuilt), visitors(&scope))?;
    let (mut totals, mut series) = (ClickTotals::default(), vec![0; query.edges.len() - 1]);
    let inner_edges = &query.edges[1..series.len()];
    for &(_, minute, _, people, bots, _) in counts.iter().filter(|count| count.0 == 0) {
        totals += ClickTotals { people, bots };
        series[inner_edges.partition_point(|&edge| edge <= minute)] += people;
    }
    let breakdowns = (query.dimensions.iter())
        .map(|&dimension| breakdown(dimension, &counts, totals.people, query.max_rows))
        .collect();
    let (mut top, links_clicked) = match scope.selection.links[..] {
        _ if totals.people == 0 => (Vec::new(), 0),
        [link] => (vec![(link, totals.people)], 1),
        _ => top_links(&scope).await?,
    };
    top.truncate(query.max_rows);
    let top_links = with_keys(db, top).await?;
    Ok(Tally { totals, unique_visitors, series, breakdowns, top_links, links_clicked })
}

fn breakdown(dimension: Dimension, counts: &[Count], people: u64, max_rows: usize) -> Vec<Row> {
    let (mut rows, mut unknown) = (Vec::new(), people);
    for (_, _, value, clicks, _, of_facet) in counts.iter().filter(|it| it.0 == facet(dimension)) {
        rows.push(places::row(dimension, value, *clicks));
        unknown = people.saturating_sub(*of_facet);
    }
    // The rollups from before an extra dimension existed have no rows for it.
    if dimension.is_extra() && unknown > 0 {
        let at = rows.partition_point(|row| row.clicks >= unknown);
        rows.insert(at, places::row(dimension, Traits::UNKNOWN, unknown));
    }
    rows.truncate(max_rows);
    rows
}

/// Reads the series and the breakdowns in one statement, so that they agree while clicks are coming
/// in.
async fn counts(db: &Db, scope: &Scope<'_>, not_rebuilt: &Range<Minute>) -> Result<Vec<Count>> {
    let (rollups, raw) = (scope.in_rollups("period"), scope.in_raw());
    let sql = format!(
        "SELECT facet, first, value, sum(some_people) AS all_people, sum(some_bots),
                sum(sum(some_people)) OVER (PARTITION BY facet)
         FROM (
             SELECT 0 AS facet, minute AS first, '' AS value, people AS some_people, bots AS some_bots
             FROM ({totals})
             UNION ALL
             SELECT facet, 0, value, toUInt64(people), 0 FROM rollups
             WHERE facet IN ({wanted}) AND {rollups}
             UNION ALL
             {old_places}
             UNION ALL
             SELECT facet, 0, value, 1, 0 FROM clicks ARRAY JOIN {facets}
             WHERE NOT is_bot AND {raw})
         WHERE {has_value}
         GROUP BY facet, first, value ORDER BY all_people DESC, value
         LIMIT {{max_rows:UInt64}} BY facet, first",
        totals = scope.totals("series"),
        facets = db.facet_arrays(),
        wanted = db.facets(),
        old_places = places::of_first_release(not_rebuilt, &rollups, &scope.under_rollups()),
        has_value = has_value(),
    );
    Ok(scope.query(&sql).fetch_all().await?)
}

async fn visitors(scope: &Scope<'_>) -> Result<u64> {
    let (rollups, raw) = (scope.in_rollups("period"), scope.in_raw());
    let sql = format!(
        "SELECT uniqCombinedMerge(17)(sketch) FROM (
             SELECT sketch FROM visitors WHERE {rollups}
             UNION ALL
             SELECT uniqCombinedState(17)(visitor) FROM clicks WHERE NOT is_bot AND {raw})"
    );
    Ok(scope.query(&sql).fetch_one().await?)
}

/// Also returns the number of all links that people have clicked.
async fn top_links(scope: &Scope<'_>) -> Result<(Vec<(u128, u64)>, u64)> {
    let sql = format!(
        "SELECT link, sum(people) AS all_people, count() OVER () FROM ({})
         GROUP BY link HAVING all_people > 0
         ORDER BY all_people DESC, link DESC LIMIT {{max_rows:UInt64}}",
        scope.totals("period"),
    );
    let rows: Vec<(u128, u64, u64)> = scope.query(&sql).fetch_all().await?;
    let clicked = rows.first().map_or(0, |&(.., clicked)| clicked);
    Ok((rows.into_iter().map(|(link, people, _)| (link, people)).collect(), clicked))
}

async fn with_keys(db: &Db, top: Vec<(u128, u64)>) -> Result<Vec<(LinkKey, u64)>> {
    let (links, people): (Vec<_>, Vec<_>) =
        top.into_iter().map(|(id, n)| (ids::link(id), n)).unzip();
    let mut keys = links::keys(db, &links).await?;
    Ok(links.iter().zip(people).filter_map(|(link, n)| Some((keys.remove(link)?, n))).collect())
}
