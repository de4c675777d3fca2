//! The sums by country and day, which must give what the raw clicks give.

use hopwell_core::{
    Dimension, Owners,
    Visitor::{Bot, Person},
    ports::{Analytics, ClickSink},
    tally::{Scope, TallyQuery, minute},
};
use hopwell_testkit::samples::{batch, click, link_ref, time};

use crate::empty;

const DAY: i64 = 86_400;

#[tokio::test]
async fn a_busy_days_sums_stand_in_for_its_clicks_until_a_late_one_comes() {
    let ((scratch, store), [busy, quiet]) =
        (empty(), ["busy", "quiet"].map(|it| link_ref(it, None)));
    let numbered = |link, day: i64, n: usize| {
        let known = [
            (Dimension::COUNTRY, ["GB", "gb", "DE"][n % 3]),
            (Dimension::CITY, ["Perth", "Bath", "unknown", "Perth"][n % 4]),
            (Dimension::UTM_SOURCE, ["mail", "unknown"][n % 2]),
        ];
        let visitor = if n.is_multiple_of(7) { Bot } else { Person(n as u32 % 500) };
        click(link, day * DAY + n as i64 * 8, visitor, &known)
    };
    let mut clicks = Vec::from_iter((0..10_000).map(|n| numbered(&busy, 1, n)));
    clicks.extend(
        (0..30)
            .flat_map(|n| [(&busy, 0), (&quiet, 1), (&busy, 2)].map(|it| numbered(it.0, it.1, n))),
    );
    store.accept(batch(clicks)).await.unwrap();
    let report = async || {
        let edges = [60, DAY + 3_600, DAY + 7_200, 3 * DAY].map(|at| minute(time(at))).into();
        let (scope, filters) =
            (Scope::of(Owners::All), vec![(Dimension::COUNTRY, vec!["Gb".into()])]);
        let query = TallyQuery { scope, edges, filters, dimensions: &Dimension::ALL, max_rows: 9 };
        store.tally(query).await.unwrap()
    };
    let from_clicks = report().await;
    store.rebuild().await.unwrap();
    assert_eq!(scratch.count("country_days").await.unwrap(), 2);

    store.accept(batch([numbered(&busy, 1, 1)])).await.unwrap();
    let with_late = report().await;
    assert_eq!(with_late.totals.people, from_clicks.totals.people + 1);
    store.rebuild().await.unwrap();
    let (link, start) = (u128::from_be_bytes(busy.id.to_bytes()), minute(time(DAY)));
    let summed = format!("link = toUInt128('{link}') AND intDiv(minute, 1440) * 1440 = {start}");
    scratch.execute(&format!("DELETE FROM clicks WHERE {summed}")).await.unwrap();
    assert_eq!(report().await, with_late);

    store.forget(&[busy.id]).await.unwrap();
    assert_eq!(scratch.count("country_days").await.unwrap(), 0);
}
