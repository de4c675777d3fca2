//! Adding one step's clicks to each table.

use futures_util::future::try_join_all;

use crate::db::{Db, Result};

/// None once the step is closed, so that a writer who wakes late adds nothing.
const BATCHES: &str = "
    SELECT batch.1 AS made, batch.2 AS id FROM steps ARRAY JOIN batches AS batch
    WHERE version = {version:UInt64} AND version = (SELECT max(version) FROM steps)";

const CLICKS: &str = "
    SELECT link, domain, code, owner, minute, is_bot, visitor, ordinal,
           country, region, city, referrer, device, browser, os, source, variant
    FROM (SELECT * FROM inbox WHERE (made, id) IN (SELECT * FROM planned) LIMIT 1 BY made, id)
    ARRAY JOIN link, domain, code, owner, minute, is_bot, visitor, ordinal,
               traits[1] AS country, traits[2] AS region, traits[3] AS city, traits[4] AS referrer,
               traits[5] AS device, traits[6] AS browser, traits[7] AS os, traits[8] AS source,
               traits[9] AS variant";

const TABLES: [(&str, &str); 4] = [
    (
        "clicks",
        "SELECT link, minute, is_bot, visitor,
                country, region, city, referrer, device, browser, os, source, variant
         FROM new",
    ),
    (
        "rollups",
        "SELECT link, span, facet, intDiv(first, span) * span, value, people, bots
         FROM (
             SELECT link, 0 AS facet, minute AS first, '' AS value,
                    countIf(NOT is_bot) AS people, countIf(is_bot) AS bots
             FROM new GROUP BY link, minute
             UNION ALL
             SELECT link, facet, toUInt32(intDiv(minute, 15) * 15) AS first, value, count(), 0
             FROM new ARRAY JOIN
                 [country, region, city, referrer, device, browser, os, source, variant] AS value,
                 [1, 2, 3, 4, 5, 6, 7, 8, 9] AS facet
             WHERE NOT is_bot GROUP BY link, facet, first, value
         ) ARRAY JOIN if(facet = 0, [1, 15, 1440], [15, 1440]) AS span",
    ),
    (
        "visitors",
        "SELECT link, span, intDiv(minute, span) * span AS first, uniqCombinedState(17)(visitor)
         FROM new ARRAY JOIN [15, 1440] AS span WHERE NOT is_bot GROUP BY link, span, first",
    ),
    (
        // An owner's version leaves room for the reassignments before the next step.
        "links",
        "SELECT link, any(domain), any(code), ({version:UInt64} * 1000000, argMax(owner, minute)),
                max(minute), countIf(ordinal = 0 AND NOT is_bot), countIf(ordinal = 0 AND is_bot),
                0, 0, max(ordinal), (9223372036854775807, 0)
         FROM new GROUP BY link",
    ),
];

pub(super) async fn step(db: &Db, version: u64) -> Result<()> {
    let once = db.once(&version.to_string());
    let fold = |(table, select)| {
        let sql = format!(
            "INSERT INTO {table} WITH planned AS ({BATCHES}), new AS ({CLICKS}) SELECT * FROM ({select})"
        );
        once.query(&sql).param("version", version).execute()
    };
    try_join_all(TABLES.map(fold)).await?;
    // Last, since whoever finds a batch here takes it to show in reports.
    Ok(db
        .query(&format!("INSERT INTO batches {BATCHES}"))
        .param("version", version)
        .execute()
        .await?)
}
