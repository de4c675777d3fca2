//! The clicks that the first release stored, whose rollups have only the names of places.

use hopwell_clickhouse::testing::Scratch;
use hopwell_core::{Dimension, ports::Analytics, tally::Tally};
use hopwell_testkit::upgrade::{fill, listed_by_country, reports};

use crate::{empty, open};

/// Returns a database in the first release's format, and the reports that it must give.
async fn of_first_release() -> (Scratch, Vec<Tally>) {
    let (scratch, store) = empty();
    fill(&store, 210).await;
    let expected = reports(&store).await;
    for sql in [
        r"INSERT INTO rollups
          SELECT link, span, facet - 200, minute, splitByChar('\0', value)[-1], people, bots
          FROM rollups WHERE facet > 200",
        "DELETE FROM rollups WHERE facet > 200",
        "ALTER TABLE clicks DROP COLUMN arrival",
        "INSERT INTO hopwell_facts (name, value) SELECT 'schema', 1",
    ] {
        scratch.execute(sql).await.unwrap();
    }
    (scratch, expected)
}

#[tokio::test]
async fn places_are_rebuilt_once_and_reports_are_right_meanwhile() {
    let (scratch, expected) = of_first_release().await;
    let store = open(scratch.text());
    assert_eq!(reports(&store).await, expected);
    assert_eq!(listed_by_country(&store, 50).await, [120, 60, 30]);

    store.rebuild().await.unwrap();
    assert_eq!(reports(&store).await, expected);
    // This is the state after a crash between the second day's rollups and the note of progress.
    let rewind = "INSERT INTO hopwell_facts (name, value) SELECT 'places_rebuilt_from', 31560480";
    scratch.execute(rewind).await.unwrap();
    assert_eq!(reports(&store).await, expected);
    store.rebuild().await.unwrap();
    scratch.execute("TRUNCATE TABLE clicks").await.unwrap();
    assert_eq!(reports(&store).await[0], expected[0]);
}

#[tokio::test]
async fn places_whose_raw_clicks_have_expired_keep_their_names() {
    let (scratch, _) = of_first_release().await;
    // The raw clicks of the first two days are gone.
    let expire = "INSERT INTO hopwell_facts (name, value) SELECT 'raw_gone_before', 31560480";
    scratch.execute(expire).await.unwrap();
    let store = open(scratch.text());
    for _ in 0..2 {
        let report = reports(&store).await.remove(0);
        let rows = report.breakdowns[Dimension::REGION.index()].iter();
        let rows =
            Vec::from_iter(rows.map(|row| (&*row.value, row.country.as_deref(), row.clicks)));
        let expected = [
            ("Nord", None, 90),
            ("Nord", Some("FR"), 36),
            ("Texas", None, 36),
            ("Texas", Some("US"), 18),
            ("Nord", Some("CM"), 9),
        ];
        assert_eq!(rows, expected);
        store.rebuild().await.unwrap();
    }
}
