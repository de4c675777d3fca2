use std::collections::BTreeMap;

use super::TABLES;

/// These go through the `Records` port, whose suite must cover a column that is added here.
const AS_RECORDS: [(&str, &str); 3] = [
    (
        "links",
        "row domain code origin folded fate id version created_at owner long_url title tags \
         expires_at paused redirect_status safety campaign clicks_taken imported_at imported_clicks \
         submissions extra",
    ),
    ("link_history", "link version at user fields reason"),
    ("idempotency_records", "caller key body_hash lapses_at domain code link_id"),
];

/// The target makes its own.
const LEFT_BEHIND: [(&str, &str); 5] = [
    ("link_tags", "link tag owner created_at id"),
    ("link_marks", "link mark created_at id"),
    ("leases", "name node ends_at"),
    ("editions", "only sites lists"),
    ("sent_forms", "id sender sent_at expires_at content"),
];

#[tokio::test]
async fn every_table_and_column_of_the_source_is_accounted_for() {
    let dir = tempfile::tempdir().unwrap();
    let _ports = hopwell_sqlite::open(dir.path()).unwrap();
    let db = hopwell_sqlite::moving::Source::open(dir.path()).unwrap().snapshot().unwrap();
    let sql = "SELECT t.name, group_concat(c.name, ' ' ORDER BY c.cid)
               FROM sqlite_schema AS t, pragma_table_xinfo(t.name) AS c
               WHERE t.type = 'table' GROUP BY t.name";
    let mut select = db.prepare(sql).unwrap();
    let found = select.query_map([], |row| row.try_into()).unwrap();
    let found: BTreeMap<String, String> = found.map(Result::unwrap).collect();

    let copied = TABLES.iter().map(|table| (table.name, table.names().replace(['"', ','], "")));
    let others = AS_RECORDS.iter().chain(&LEFT_BEHIND).map(|&(name, all)| (name, all.to_owned()));
    let known = copied.chain(others).map(|(name, columns)| (name.to_owned(), columns)).collect();
    assert_eq!(found, known, "`hopwell admin copy` must learn of this change");
}
