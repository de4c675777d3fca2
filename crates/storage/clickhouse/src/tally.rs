//! Answers statistics queries.

mod filtered;
mod scope;
mod unfiltered;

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

/// The queries for the rows that a report adds up.
struct Sources {
    /// `link`, `minute`, `people` and `bots`. No row spans two buckets of the series.
    series: String,
    /// The same, in spans that may be longer.
    by_link: String,
    /// The first five columns of a [`Count`], for the facets of the dimensions.
    breakdowns: String,
    /// The column `sketch`.
    sketches: String,
}

pub(crate) async fn tally(db: &Db, query: TallyQuery, raw_horizon: Minute) -> Result<Tally> {
    let scope = Scope::new(db, &query, raw_horizon).await?;
    let sources = match query.filters.is_empty() {
        true => unfiltered::sources(db, &scope, raw_horizon).await?,
        false => filtered::sources(db, &scope, &query).await?,
    };
    let (counts, unique_visitors) =
        tokio::try_join!(counts(&scope, &sources), visitors(&scope, &sources))?;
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
        _ => top_links(&scope, &sources).await?,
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
async fn counts(scope: &Scope<'_>, sources: &Sources) -> Result<Vec<Count>> {
    let (Sources { series, breakdowns, .. }, has_value) = (sources, has_value());
    let sql = format!(
        "SELECT facet, first, value, sum(some_people) AS all_people, sum(some_bots),
                sum(sum(some_people)) OVER (PARTITION BY facet)
         FROM (
             SELECT 0 AS facet, minute AS first, '' AS value, people AS some_people, bots AS some_bots
             FROM ({series})
             UNION ALL
             {breakdowns})
         WHERE {has_value}
         GROUP BY facet, first, value ORDER BY all_people DESC, value
         LIMIT {{max_rows:UInt64}} BY facet, first"
    );
    Ok(scope.query(&sql).fetch_all().await?)
}

async fn visitors(scope: &Scope<'_>, sources: &Sources) -> Result<u64> {
    let sql = format!("SELECT uniqCombinedMerge(17)(sketch) FROM ({})", sources.sketches);
    Ok(scope.query(&sql).fetch_one().await?)
}

/// Also returns the number of all links that people have clicked.
async fn top_links(scope: &Scope<'_>, sources: &Sources) -> Result<(Vec<(u128, u64)>, u64)> {
    let sql = format!(
        "SELECT link, sum(people) AS all_people, count() OVER () FROM ({})
         GROUP BY link HAVING all_people > 0
         ORDER BY all_people DESC, link DESC LIMIT {{max_rows:UInt64}}",
        sources.by_link,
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
