//! Answers statistics queries. An unfiltered one reads rollups, and raw clicks only for the odd
//! minutes at its two ends.

mod scope;

use foldhash::HashMap;
use hopwell_core::{
    ClickTotals, Dimension, LinkKey, Traits,
    tally::{Minute, Row, Tally, TallyQuery},
};
use scope::Scope;

use crate::{
    db::{Db, IDS_AT_ONCE, Result},
    dimensions::facet,
    ids,
};

/// A facet, the minute for facet 0 or else the value, people, bots, and the whole facet's people.
type Count = (u8, Minute, String, u64, u64, u64);

pub(crate) async fn tally(db: &Db, query: TallyQuery, raw_horizon: Minute) -> Result<Tally> {
    let scope = Scope::new(db, &query, raw_horizon).await?;
    let (counts, unique_visitors) = tokio::try_join!(counts(db, &scope), visitors(&scope))?;
    let (mut totals, mut series) = (ClickTotals::default(), vec![0; query.edges.len() - 1]);
    let inner_edges = &query.edges[1..series.len()];
    for &(_, minute, _, people, bots, _) in counts.iter().filter(|count| count.0 == 0) {
        totals += ClickTotals { people, bots };
        series[inner_edges.partition_point(|&edge| edge <= minute)] += people;
    }
    let breakdowns = (query.dimensions.iter())
        .map(|&dimension| breakdown(dimension, &counts, totals.people, query.max_rows))
        .collect();
    let top = match query.links[..] {
        _ if totals.people == 0 || query.max_rows == 0 => Vec::new(),
        [link] => vec![(ids::of_link(link), totals.people)],
        _ => top_links(&scope).await?,
    };
    Ok(Tally { totals, unique_visitors, series, breakdowns, top_links: with_keys(db, top).await? })
}

fn breakdown(dimension: Dimension, counts: &[Count], people: u64, max_rows: usize) -> Vec<Row> {
    let (mut rows, mut unknown) = (Vec::new(), people);
    for (_, _, value, clicks, _, of_facet) in counts.iter().filter(|it| it.0 == facet(dimension)) {
        rows.push(Row { value: value.clone(), clicks: *clicks });
        unknown = people.saturating_sub(*of_facet);
    }
    // The rollups from before an extra dimension existed have no rows for it.
    if dimension.is_extra() && unknown > 0 {
        let at = rows.partition_point(|row| row.clicks >= unknown);
        rows.insert(at, Row { value: Traits::UNKNOWN.into(), clicks: unknown });
    }
    rows.truncate(max_rows);
    rows
}

/// Reads the series and the breakdowns in one statement, so that they agree while clicks are coming
/// in.
async fn counts(db: &Db, scope: &Scope<'_>) -> Result<Vec<Count>> {
    let (rollups, raw) = (scope.in_rollups("period"), scope.in_raw());
    let sql = format!(
        "SELECT facet, first, value, sum(some_people) AS all_people, sum(some_bots),
                sum(sum(some_people)) OVER (PARTITION BY facet)
         FROM (
             SELECT 0 AS facet, minute AS first, '' AS value, people AS some_people, bots AS some_bots
             FROM ({totals})
             UNION ALL
             SELECT facet, 0, value, toUInt64(people), 0 FROM rollups WHERE facet > 0 AND {rollups}
             UNION ALL
             SELECT facet, 0, toString(value), 1, 0 FROM clicks ARRAY JOIN {facets}
             WHERE NOT is_bot AND {raw})
         WHERE facet <= {fixed} OR value != '{unknown}'
         GROUP BY facet, first, value ORDER BY all_people DESC, value
         LIMIT {{max_rows:UInt64}} BY facet, first",
        totals = scope.totals("series"),
        facets = db.facet_arrays(),
        fixed = Dimension::FIXED,
        unknown = Traits::UNKNOWN,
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

async fn top_links(scope: &Scope<'_>) -> Result<Vec<(u128, u64)>> {
    let sql = format!(
        "SELECT link, sum(people) AS all_people FROM ({}) GROUP BY link HAVING all_people > 0
         ORDER BY all_people DESC, link DESC LIMIT {{max_rows:UInt64}}",
        scope.totals("period"),
    );
    Ok(scope.query(&sql).fetch_all().await?)
}

async fn with_keys(db: &Db, top: Vec<(u128, u64)>) -> Result<Vec<(LinkKey, u64)>> {
    let mut keys = HashMap::default();
    for some in top.chunks(IDS_AT_ONCE) {
        let sql = "SELECT link, toString(domain), toString(code) FROM links
                   WHERE link IN {links:Array(UInt128)} LIMIT 1 BY link";
        let links: Vec<_> = some.iter().map(|&(link, _)| link).collect();
        let query = db.query(sql).param("links", links);
        for (link, domain, code) in query.fetch_all::<(u128, String, String)>().await? {
            keys.insert(link, LinkKey::from_stored(&domain, &code));
        }
    }
    Ok(top.into_iter().filter_map(|(link, people)| Some((keys.remove(&link)?, people))).collect())
}
