//! Adds one step's clicks to each table.

use futures_util::future::try_join_all;

use crate::{
    db::{Db, Result},
    dimensions::has_value,
};

/// Selects the step's batches, or none once the step is closed, so that a delayed writer adds
/// nothing.
const BATCHES: &str = "
    SELECT batch.1 AS made, batch.2 AS id FROM steps ARRAY JOIN batches AS batch
    WHERE version = {version:UInt64} AND version = (SELECT max(version) FROM steps)";

/// For each table: the insert's target, the inbox's arrays that it needs besides `link`, `minute`
/// and `is_bot`, and the query for its rows. [`step`] fills in the words that start with `$`.
const TABLES: [(&str, &str, &str); 4] = [
    (
        // The clicks of a later step have a higher `arrival`, so they never move a list's cursor.
        "clicks (link, minute, is_bot, visitor, arrival, $COLUMNS)",
        "visitor, range(size) AS place, $TRAITS",
        "SELECT link, minute, is_bot, visitor, {version:UInt64} * 16777216 + place, $COLUMNS
         FROM $NEW_CLICKS",
    ),
    (
        "rollups",
        "$TRAITS",
        "SELECT link, span, facet, intDiv(first, span) * span, value, people, bots
         FROM (
             SELECT link, 0 AS facet, minute AS first, '' AS value,
                    countIf(NOT is_bot) AS people, countIf(is_bot) AS bots
             FROM $NEW_CLICKS GROUP BY link, minute
             UNION ALL
             SELECT link, facet, toUInt32(intDiv(minute, 15) * 15) AS first, value, count(), 0
             FROM $NEW_CLICKS ARRAY JOIN $FACETS
             WHERE NOT is_bot AND $HAS_VALUE GROUP BY link, facet, first, value
         ) ARRAY JOIN if(facet = 0, [1, 15, 1440], [15, 1440]) AS span",
    ),
    (
        "visitors",
        "visitor",
        "SELECT link, span, intDiv(minute, span) * span AS first, uniqCombinedState(17)(visitor)
         FROM $NEW_CLICKS ARRAY JOIN [15, 1440] AS span WHERE NOT is_bot GROUP BY link, span, first",
    ),
    (
        // The owner has version 0, so it never replaces one that a reassignment has set.
        "links",
        "domain, code, owner, ordinal",
        "SELECT link, any(domain), any(code), (0, any(owner)),
                max(minute), countIf(ordinal = 0 AND NOT is_bot), countIf(ordinal = 0 AND is_bot),
                0, 0, max(ordinal), (9223372036854775807, 0)
         FROM $NEW_CLICKS GROUP BY link",
    ),
];

pub(super) async fn step(db: &Db, version: u64) -> Result<()> {
    let once = db.once(&version.to_string());
    let fold = |(table, arrays, select): (&str, &str, &str)| {
        let new = format!(
            "(SELECT * FROM inbox WHERE (made, id) IN ({BATCHES}) LIMIT 1 BY made, id)
             ARRAY JOIN link, minute, is_bot, {arrays}"
        );
        let sql = format!("INSERT INTO {table} {select} ORDER BY link")
            .replace("$NEW_CLICKS", &new)
            .replace("$COLUMNS", &db.dimension_columns())
            .replace("$TRAITS", &db.inbox_traits())
            .replace("$HAS_VALUE", &has_value())
            .replace("$FACETS", &db.facet_arrays());
        // The rows are already grouped, and combining them again would take a third of the time.
        once.query(&sql).with_setting("optimize_on_insert", "0").param("version", version).execute()
    };
    try_join_all(TABLES.map(fold)).await?;
    // `batches` is written last, because a batch that is listed there is assumed to show in
    // reports.
    let record = db.query(&format!("INSERT INTO batches {BATCHES}"));
    Ok(record.param("version", version).execute().await?)
}
