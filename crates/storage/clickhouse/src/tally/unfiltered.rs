//! The sources of a report without a filter: rollups, and raw clicks only for the odd minutes at its
//! two ends.

use hopwell_core::tally::Minute;

use super::{Sources, scope::Scope};
use crate::{
    db::{Db, Result},
    places,
};

pub(super) async fn sources(db: &Db, scope: &Scope<'_>, raw_horizon: Minute) -> Result<Sources> {
    let (rollups, raw) = (scope.in_rollups("period"), scope.in_raw());
    let not_rebuilt = places::not_rebuilt(db, raw_horizon).await?;
    let breakdowns = format!(
        "SELECT facet, 0, value, toUInt64(people), 0 FROM rollups
         WHERE facet IN ({wanted}) AND {rollups}
         UNION ALL
         {old_places}
         UNION ALL
         SELECT facet, 0, value, 1, 0 FROM clicks ARRAY JOIN {facets} WHERE NOT is_bot AND {raw}",
        wanted = db.facets(),
        old_places = places::of_first_release(&not_rebuilt, &rollups, &scope.under_rollups()),
        facets = db.facet_arrays(),
    );
    let sketches = format!(
        "SELECT sketch FROM visitors WHERE {rollups}
         UNION ALL
         SELECT uniqCombinedState(17)(visitor) FROM clicks WHERE NOT is_bot AND {raw}"
    );
    let (series, by_link) = (scope.totals("series"), scope.totals("period"));
    Ok(Sources { series, by_link, breakdowns, sketches })
}
