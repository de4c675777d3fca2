//! Places, UTM values and filters.

use hopwell_core::{
    Dimension, Traits,
    ports::Analytics,
    tally::{Row, Scope, TallyQuery},
};

use super::{SOMEBODY, first_day, first_day_of, link, settle};
use crate::samples::{batch, click};

pub async fn places_of_one_name_have_a_row_each(analytics: &dyn Analytics) {
    let (a, mut clicks) = (link("a"), Vec::new());
    for (names, people) in [
        (["FR", "Île-de-France", "Paris"], 32),
        (["US", "Texas", "Paris"], 16),
        (["US", "Maine", "Paris"], 8),
        (["NL", "Limburg", "unknown"], 4),
        (["BE", "Limburg", "unknown"], 2),
        (["SG", "unknown", "Singapore"], 1),
        (["GB", "unknown", "unknown"], 64),
    ] {
        let known = [Dimension::COUNTRY, Dimension::REGION, Dimension::CITY].into_iter().zip(names);
        clicks.extend(vec![click(&a, 0, SOMEBODY, &Vec::from_iter(known)); people]);
    }
    analytics.accept(batch(clicks)).await.unwrap();

    let tally = first_day(analytics, &[a.id]).await;
    let described = |dimension: Dimension| {
        let describe = |Row { value, clicks, country, region }: &Row| {
            let names = [Some(value), region.as_ref(), country.as_ref()].into_iter().flatten();
            format!("{} {clicks}", Vec::from_iter(names.cloned()).join("/"))
        };
        Vec::from_iter(tally.breakdowns[dimension.index()].iter().map(describe)).join(", ")
    };
    assert_eq!(described(Dimension::COUNTRY), "GB 64, FR 32, US 24, NL 4, BE 2, SG 1");
    assert_eq!(
        described(Dimension::REGION),
        "unknown 65, Île-de-France/FR 32, Texas/US 16, Maine/US 8, Limburg/NL 4, Limburg/BE 2"
    );
    assert_eq!(
        described(Dimension::CITY),
        "unknown 70, Paris/Île-de-France/FR 32, Paris/Texas/US 16, Paris/Maine/US 8, \
         Singapore/unknown/SG 1"
    );
}

pub async fn a_filter_takes_any_of_its_values(analytics: &dyn Analytics) {
    let (a, referrer, medium) = (link("a"), Dimension::REFERRER, Dimension::UTM_MEDIUM);
    let from = |host, value| click(&a, 0, SOMEBODY, &[(referrer, host), (medium, value)]);
    let clicks =
        [("t.co", "Social"), ("x.com", "unknown"), ("x.com", "paid"), ("bing.com", "paid")];
    analytics.accept(batch(clicks.map(|(host, value)| from(host, value)))).await.unwrap();

    let texts = |values: &[&str]| Vec::from_iter(values.iter().map(ToString::to_string));
    let mut hosts = texts(&["T.CO", "x.com", "x.com"]);
    hosts.extend((0..297).map(|n| format!("{n}.{}", "a".repeat(240))));
    for (filters, people) in [
        (vec![(referrer, hosts.clone())], 3),
        (vec![(referrer, hosts.clone()), (medium, texts(&["social", "Unknown"]))], 2),
        (vec![(referrer, hosts), (referrer, texts(&["t.co", "bing.com"]))], 1),
        (vec![(referrer, Vec::new())], 0),
    ] {
        let query = TallyQuery { filters, ..first_day_of(Scope::Links(vec![a.id])) };
        assert_eq!(analytics.tally(query).await.unwrap().totals.people, people);
    }
}

pub async fn a_flood_of_utm_values_is_capped_and_still_counted(analytics: &dyn Analytics) {
    let (a, source) = (link("a"), Dimension::UTM_SOURCE);
    // Three hours admit more values than a rollup keeps, and the plain clicks complete that rollup.
    let invented = |n: i64| click(&a, n % 3 * 3_600, SOMEBODY, &[(source, &format!("value {n}"))]);
    let mut clicks = Vec::from_iter((0..3_000).map(invented));
    clicks.extend(vec![click(&a, 0, SOMEBODY, &[]); 13_384]);
    analytics.accept(batch(clicks)).await.unwrap();
    settle(analytics).await;

    let tally = first_day(analytics, &[a.id]).await;
    let rows = &tally.breakdowns[source.index()];
    let gist = Vec::from_iter(rows[..2].iter().map(|row| (row.value.as_str(), row.clicks)));
    assert_eq!(tally.totals.people, 16_384);
    assert_eq!((gist[0], gist[1].0), ((Traits::UNKNOWN, 13_384), Traits::OTHER));
    assert!(gist[1].1 >= 1_500 && (1_000..=1_502).contains(&rows.len()), "{}", rows.len());
}
