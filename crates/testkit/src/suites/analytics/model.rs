//! Compares a store's totals with a click-by-click count, for seeded clicks and queries.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use hopwell_core::{
    Click, ClickTotals, Dimension, LinkRef, Visitor,
    ports::Analytics,
    tally::{Minute, Tally, TallyQuery, minute},
};
use siphasher::sip::SipHasher13;

use crate::samples::{batch, click, link_ref, time};

/// Enough for the busiest link to have rollups of rollups.
const CLICKS: i64 = 90_000;
const DAYS: i64 = 20;

pub async fn tallies_match_a_plain_count(analytics: &dyn Analytics) {
    let mut rng = Rng::with_seed(3);
    let links = ["busy", "steady", "rare"].map(|code| link_ref(code, None));
    let mut clicks: Vec<_> = (0..CLICKS).map(|n| some_click(&mut rng, &links, n)).collect();
    for (index, some) in clicks.chunks(3_001).enumerate() {
        analytics.accept(batch(some)).await.unwrap();
        // This query makes a store do its deferred work. The last batches stay deferred.
        if index % 9 == 0 {
            analytics.top_links(time(0), 1).await.unwrap();
        }
    }
    check_queries(analytics, &mut rng, &links, &clicks).await;

    let ids = links.each_ref().map(|link| link.id);
    let lifetime = analytics.lifetime_totals(&ids).await.unwrap();
    for cutoff in [1, DAYS - 1].map(|day| minute(time(day * 86_400))) {
        analytics.purge(cutoff).await.unwrap();
        clicks.retain(|click| minute(click.at) >= cutoff);
        let later: Vec<_> = (0..9_000).map(|_| some_click(&mut rng, &links, CLICKS)).collect();
        assert!(lifetime[0].people <= analytics.lifetime_totals(&ids).await.unwrap()[0].people);
        analytics.accept(batch(&*later)).await.unwrap();
        analytics.top_links(time(0), 1).await.unwrap();
        clicks.extend(later);
        check_queries(analytics, &mut rng, &links, &clicks).await;
    }
}

/// Makes a click. A third of them come in a burst on the first day, and a few arrive late.
fn some_click(rng: &mut Rng, links: &[LinkRef; 3], n: i64) -> Click {
    let on_time = if n < CLICKS / 3 { n } else { n * DAYS * 86_400 / CLICKS };
    let second = if rng.u32(..2_000) == 0 { rng.i64(0..=on_time) } else { on_time };
    let link = &links[[0, 0, 0, 0, 0, 0, 0, 1][rng.usize(..8)] + usize::from(rng.u32(..999) == 0)];
    let person = Visitor::Person(SipHasher13::new().hash(&rng.u32(..20_000).to_le_bytes()) as u32);
    let visitor = if rng.u32(..10) == 0 { Visitor::Bot } else { person };
    let (country, host) = (["GB", "DE", "NP"][rng.usize(..3)], format!("{}.test", rng.u32(..200)));
    click(link, second, visitor, &[(Dimension::COUNTRY, country), (Dimension::REFERRER, &host)])
}

async fn check_queries(analytics: &dyn Analytics, rng: &mut Rng, links: &[LinkRef], all: &[Click]) {
    for (round, step) in [1_440, 60, 1, 45, 7, 50_000].repeat(2).into_iter().enumerate() {
        let is_whole = round < 6;
        let span = DAYS as Minute * 1_440;
        let from = minute(time(0)) + if is_whole { 0 } else { rng.u32(..span / 2) };
        let to = from + if is_whole { span + 1 } else { rng.u32(1..span) };
        let filters = [(Dimension::COUNTRY, "gb".into()), (Dimension::REFERRER, "7.test".into())];
        let query = TallyQuery {
            links: links[..=round % 3].iter().map(|link| link.id).collect(),
            edges: (from..to).step_by(step).chain([to]).collect(),
            filters: filters[..[0, 0, 0, 0, 1, 0, 2][round % 7]].to_vec(),
            dimensions: &Dimension::ALL,
            max_rows: 250,
        };
        check(&analytics.tally(query.clone()).await.unwrap(), &query, all);
    }
}

fn check(tally: &Tally, query: &TallyQuery, all: &[Click]) {
    let period = query.edges[0]..query.edges[query.edges.len() - 1];
    let (people, bots): (Vec<_>, Vec<_>) = (all.iter())
        .filter(|click| period.contains(&minute(click.at)) && query.links.contains(&click.link.id))
        .filter(|click| query.filters.iter().all(|(d, v)| click.traits[*d].eq_ignore_ascii_case(v)))
        .partition(|click| click.visitor != Visitor::Bot);
    assert_eq!(tally.totals, ClickTotals { people: people.len() as u64, bots: bots.len() as u64 });

    let (mut series, mut visitors) = (vec![0; query.edges.len() - 1], BTreeSet::new());
    for click in &people {
        series[query.edges.partition_point(|&edge| edge <= minute(click.at)) - 1] += 1;
        visitors.extend(if let Visitor::Person(hash) = click.visitor { Some(hash) } else { None });
    }
    assert!(tally.series == series, "the series differs for {period:?}");
    assert!(tally.unique_visitors.abs_diff(visitors.len() as u64) <= visitors.len() as u64 / 50);

    for dimension in [Dimension::COUNTRY, Dimension::REFERRER, Dimension::VARIANT] {
        let rows = tally.breakdowns[dimension.index()].iter();
        let values = people.iter().map(|click| click.traits[dimension].as_str());
        check_rows(rows.map(|row| (row.value.as_str(), row.clicks)).collect(), values);
    }
    let top_links = tally.top_links.iter().map(|(key, people)| (key.code.as_str(), *people));
    check_rows(top_links.collect(), people.iter().map(|click| click.link.key.code.as_str()));
}

fn check_rows<'a>(rows: Vec<(&'a str, u64)>, values: impl Iterator<Item = &'a str>) {
    assert!(rows.is_sorted_by(|a, b| a.1 >= b.1));
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    assert_eq!(BTreeMap::from_iter(rows), counts);
}
