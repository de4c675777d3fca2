//! What reports read, and what is left of old clicks.

use hopwell_core::{
    Click, Dimension,
    Visitor::Person,
    ports::{Analytics, ClickSink},
    tally::{MINUTES_PER_DAY, Scope, TallyQuery, minute},
};
use hopwell_testkit::{
    engines::with_option,
    samples::{batch, click, link_ref, time},
};
use jiff::Timestamp;

use crate::{empty, open, tally};

#[tokio::test(flavor = "multi_thread")]
async fn an_unfiltered_report_in_any_time_zone_needs_no_raw_click() {
    let ((scratch, store), link) = (empty(), link_ref("a", None));
    let hourly = (0..96).map(|hour| click(&link, hour * 3_600, Person(hour as u32 % 5), &[]));
    store.accept(batch(hourly.collect::<Vec<_>>())).await.unwrap();
    scratch.execute("TRUNCATE TABLE clicks").await.unwrap();
    let in_kathmandu = [1, 2, 3, 4].map(|day| minute(time(0)) + day * MINUTES_PER_DAY - 345);
    let tally = tally(&store, &link, &in_kathmandu).await;
    assert_eq!((tally.series, tally.unique_visitors), (vec![24; 3], 5));
    assert_eq!(tally.breakdowns[0][0].clicks, 72);
}

#[tokio::test(flavor = "multi_thread")]
async fn raw_clicks_expire_by_their_ttl_and_the_rollups_stay() {
    let ((scratch, store), link) = (empty(), link_ref("a", None));
    let today = minute(Timestamp::now()) / MINUTES_PER_DAY * MINUTES_PER_DAY;
    let old = today - 9 * MINUTES_PER_DAY;
    let at = |minute: u32| Click {
        at: Timestamp::from_second(i64::from(minute) * 60).unwrap(),
        ..click(&link, 0, Person(1), &[])
    };
    store.accept(batch([at(old + 1), at(old + 9), at(today)])).await.unwrap();
    let (links, edges) = (vec![link.id], vec![old, today + 1]);
    let filters = vec![(Dimension::OS, vec!["unknown".into()])];
    let filtered = TallyQuery {
        scope: Scope::Links(links),
        edges,
        filters,
        dimensions: &Dimension::ALL,
        max_rows: 1,
    };
    assert_eq!(store.tally(filtered.clone()).await.unwrap().totals.people, 3);

    for ttl in ["raw_ttl=3d", "raw_ttl=forever"] {
        let store = open(&with_option(scratch.text(), ttl));
        assert_eq!(store.tally(filtered.clone()).await.unwrap().totals.people, 1);
        scratch.execute("OPTIMIZE TABLE clicks FINAL").await.unwrap();
        assert_eq!(scratch.count("clicks").await.unwrap(), 1, "{ttl}");
        let widened = tally(&store, &link, &[old + 5, today + 1]).await;
        assert_eq!((widened.totals.people, widened.breakdowns[0][0].clicks), (3, 3));
    }
    store.accept(batch([at(old)])).await.unwrap();
    scratch.execute("OPTIMIZE TABLE clicks FINAL").await.unwrap();
    assert_eq!(scratch.count("clicks").await.unwrap(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn forgetting_and_purging_reach_every_table() {
    let ((scratch, store), [gone, old]) = (empty(), ["a", "b"].map(|code| link_ref(code, None)));
    let clicks = [(&gone, 99), (&old, 0), (&old, 89)];
    let clicks = clicks.map(|(link, day)| click(link, day * 86_400, Person(1), &[]));
    store.accept(batch(clicks)).await.unwrap();
    store.forget(&[gone.id]).await.unwrap();
    store.purge(minute(time(90 * 86_400))).await.unwrap();
    for (table, rows) in [("clicks", 0), ("rollups", 0), ("visitors", 0), ("links", 1)] {
        assert_eq!(scratch.count(table).await.unwrap(), rows, "{table}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_filter_is_only_ever_text() {
    let ((_scratch, store), link) = (empty(), link_ref("a", None));
    let values = ["' OR 1 --", "a\\", "{links:String}", "?", "a\tb\r\n", "\\N", "%"];
    let clicks = values.map(|value| click(&link, 0, Person(1), &[(Dimension::CITY, value)]));
    store.accept(batch(clicks)).await.unwrap();
    for value in values {
        let (links, filters) = (vec![link.id], vec![(Dimension::CITY, vec![value.into()])]);
        let query = TallyQuery {
            scope: Scope::Links(links),
            edges: vec![0, 40_000_000],
            filters,
            dimensions: &Dimension::ALL,
            max_rows: 9,
        };
        let cities = &store.tally(query).await.unwrap().breakdowns[Dimension::CITY.index()];
        assert_eq!(cities.iter().map(|row| &*row.value).collect::<Vec<_>>(), [value]);
    }
}
