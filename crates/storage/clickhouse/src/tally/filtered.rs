//! The sources of a filtered report: raw clicks, and the [sums by country](crate::country_days) of the
//! days that have them.

use hopwell_core::{
    Dimension,
    tally::{Minute, TallyQuery},
};

use super::{Sources, scope::Scope};
use crate::{
    country_days::Runs,
    db::{Db, Result},
    spans::{QUARTER, Spans},
};

pub(super) async fn sources(db: &Db, scope: &Scope<'_>, query: &TallyQuery) -> Result<Sources> {
    let inner_edges = &query.edges[1..query.edges.len() - 1];
    let step: Minute = if inner_edges.iter().all(|edge| edge % QUARTER == 0) { QUARTER } else { 1 };
    let days = Spans::between(&[scope.whole().start, scope.whole().end]).days;
    let runs = match query.filters[..] {
        [(Dimension::COUNTRY, _)] if step == QUARTER && !days.is_empty() => {
            Runs::within(db, &scope.selection, &days).await?
        }
        _ => Runs::default(),
    };
    let (summed, mut raw) = (runs.condition(), scope.in_raw());
    raw.extend(summed.iter().map(|summed| format!(" AND NOT {summed}")));

    let mut totals = format!(
        "SELECT link, toUInt32(intDiv(minute, {step}) * {step}) AS first,
                countIf(NOT is_bot) AS some_people, countIf(is_bot) AS some_bots
         FROM clicks WHERE {raw} GROUP BY link, first"
    );
    let mut breakdowns =
        format!("SELECT facet, 0, value, people, 0 FROM ({})", db.breakdowns_of_many("''", &raw));
    let mut sketches = format!(
        "SELECT uniqCombinedState(17)(visitor) AS sketch FROM clicks WHERE NOT is_bot AND {raw}"
    );
    if let Some(summed) = summed {
        let rows = format!(
            "(SELECT * FROM country_days FINAL WHERE {summed} AND folded IN {{filter_0:Array(String)}})"
        );
        totals += &format!(
            " UNION ALL SELECT link, start, some_people, some_bots FROM {rows}
              ARRAY JOIN facets AS facet, starts AS start, people AS some_people, bots AS some_bots
              WHERE facet = 0"
        );
        breakdowns += &format!(
            " UNION ALL SELECT facet, 0, value, some_people, 0 FROM {rows}
              ARRAY JOIN facets AS facet, texts AS value, people AS some_people
              WHERE facet IN ({})",
            db.facets()
        );
        sketches += &format!(" UNION ALL SELECT sketch FROM {rows}");
    }
    let totals = format!(
        "SELECT link, first AS minute, some_people AS people, some_bots AS bots FROM ({totals})"
    );
    Ok(Sources { series: totals.clone(), by_link: totals, breakdowns, sketches })
}
