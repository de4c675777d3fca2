//! Compares a store's totals with a click-by-click count, for seeded clicks and queries.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
};

use fastrand::Rng;
use hopwell_core::{
    Click, ClickTotals, Dimension, LinkRef, Owners, Visitor,
    ports::Analytics,
    tally::{ClickQuery, Minute, Scope, Tally, TallyQuery, minute},
};
use siphasher::sip::SipHasher13;

use super::list::newest_first;
use crate::samples::{batch, click, link_ref, time};

/// Enough for the busiest link to have rollups of rollups, and columns.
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
    let known = [
        (Dimension::COUNTRY, country),
        (Dimension::REGION, ["North", "South"][rng.usize(..2)]),
        (Dimension::CITY, ["Newtown", "Oldtown"][rng.usize(..2)]),
        (Dimension::REFERRER, &host),
        (Dimension::UTM_SOURCE, ["mail", "unknown", "unknown"][rng.usize(..3)]),
    ];
    click(link, second, visitor, &known)
}

async fn check_queries(analytics: &dyn Analytics, rng: &mut Rng, links: &[LinkRef], all: &[Click]) {
    for (round, step) in [1_440, 60, 1, 45, 7, 50_000].repeat(2).into_iter().enumerate() {
        let is_whole = round < 6;
        let span = DAYS as Minute * 1_440;
        let from = minute(time(0)) + if is_whole { 0 } else { rng.u32(..span / 2) };
        let to = from + if is_whole { span + 1 } else { rng.u32(1..span) };
        let filters = [
            (Dimension::COUNTRY, vec!["gb".into(), "NP".into()]),
            (Dimension::REFERRER, vec!["7.test".into()]),
            (Dimension::UTM_SOURCE, vec!["unknown".into()]),
            (Dimension::CITY, vec!["oldtown".into()]),
        ];
        let query = TallyQuery {
            scope: match round % 4 {
                3 => Scope::of(Owners::All),
                last => Scope::Links(links[..=last].iter().map(|link| link.id).collect()),
            },
            edges: (from..to).step_by(step).chain([to]).collect(),
            filters: filters[[0..0, 0..0, 0..0, 2..4, 0..1, 0..0, 0..2][round % 7].clone()]
                .to_vec(),
            dimensions: &Dimension::ALL,
            max_rows: 250,
        };
        let wanted = Vec::from_iter(all.iter().filter(|click| is_wanted(click, &query)));
        check(&analytics.tally(query.clone()).await.unwrap(), &query, &wanted);
        if round % 5 == 1 {
            check_list(analytics, query, &wanted).await;
        }
    }
}

fn is_wanted(click: &Click, TallyQuery { scope, edges, filters, .. }: &TallyQuery) -> bool {
    let has = |of: Dimension, value: &String| click.traits[of].eq_ignore_ascii_case(value);
    (edges[0]..edges[edges.len() - 1]).contains(&minute(click.at))
        && (matches!(scope, Scope::Owners { .. }) || scope.listed().contains(&click.link.id))
        && filters.iter().all(|(of, values)| values.iter().any(|value| has(*of, value)))
}

async fn check_list(analytics: &dyn Analytics, query: TallyQuery, wanted: &[&Click]) {
    let TallyQuery { scope, edges, filters, .. } = query;
    let period = edges[0]..edges[edges.len() - 1];
    let mut query = ClickQuery { scope, period, filters, before: None, limit: 100 };
    for expected in newest_first(wanted.iter().copied()).chunks(query.limit).take(2) {
        let page = analytics.clicks(query.clone()).await.unwrap();
        assert!(page.clicks == expected, "the list differs for {:?}", query.period);
        query.before = page.next;
    }
}

fn check(tally: &Tally, query: &TallyQuery, wanted: &[&Click]) {
    let period = query.edges[0]..query.edges[query.edges.len() - 1];
    let (people, bots): (Vec<&Click>, Vec<_>) =
        wanted.iter().partition(|click| click.visitor != Visitor::Bot);
    assert_eq!(tally.totals, ClickTotals { people: people.len() as u64, bots: bots.len() as u64 });

    let (mut series, mut visitors) = (vec![0; query.edges.len() - 1], BTreeSet::new());
    for click in &people {
        series[query.edges.partition_point(|&edge| edge <= minute(click.at)) - 1] += 1;
        visitors.extend(if let Visitor::Person(hash) = click.visitor { Some(hash) } else { None });
    }
    assert!(tally.series == series, "the series differs for {period:?}");
    assert!(tally.unique_visitors.abs_diff(visitors.len() as u64) <= visitors.len() as u64 / 50);

    for dimension in [Dimension::COUNTRY, Dimension::REFERRER, Dimension::UTM_SOURCE] {
        let rows = tally.breakdowns[dimension.index()].iter();
        let values = people.iter().map(|click| click.traits[dimension].as_str());
        check_rows(rows.map(|row| (row.value.as_str(), row.clicks)).collect(), values);
    }
    let city = |names: [&str; 3]| names.concat();
    let cities = tally.breakdowns[Dimension::CITY.index()].iter().map(|row| {
        let above = [&row.country, &row.region].map(|name| name.as_deref().unwrap());
        (city([above[0], above[1], &row.value]), row.clicks)
    });
    let place = [Dimension::COUNTRY, Dimension::REGION, Dimension::CITY];
    check_rows(cities.collect(), people.iter().map(|it| city(place.map(|of| &*it.traits[of]))));
    let top_links = tally.top_links.iter().map(|(key, people)| (key.code.as_str(), *people));
    check_rows(top_links.collect(), people.iter().map(|click| click.link.key.code.as_str()));
}

fn check_rows<T: Ord + Debug>(rows: Vec<(T, u64)>, values: impl Iterator<Item = T>) {
    assert!(rows.is_sorted_by(|a, b| a.1 >= b.1));
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    assert_eq!(BTreeMap::from_iter(rows), counts);
}
