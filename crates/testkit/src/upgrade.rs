//! Clicks for the tests that turn a store back into the first release's format, and open it again.

use hopwell_core::{
    Dimension, Owners,
    Visitor::{Bot, Person},
    ports::Analytics,
    tally::{ClickQuery, Minute, Scope, Tally, TallyQuery},
};

use crate::samples::{batch, click, link_ref};

/// Stores clicks on one link, from cities that share their names, over three days.
pub async fn fill(analytics: &dyn Analytics, clicks: usize) {
    let link = link_ref("a", None);
    let places = [["FR", "Nord", "Paris"], ["US", "Texas", "Paris"], ["CM", "Nord", "Garoua"]];
    let numbered = |n: usize| {
        let names = places[[0, 0, 0, 0, 1, 1, 2][n % 7]];
        let known = [Dimension::COUNTRY, Dimension::REGION, Dimension::CITY].into_iter().zip(names);
        let visitor = if n.is_multiple_of(10) { Bot } else { Person(n as u32 % 4) };
        click(&link, (n * 3 / clicks * 86_400) as i64, visitor, &Vec::from_iter(known))
    };
    analytics.accept(batch(Vec::from_iter((0..clicks).map(numbered)))).await.unwrap();
    analytics.ranking(Owners::All, None, 1).await.unwrap();
}

/// Returns the whole server's report, without and with a filter.
pub async fn reports(analytics: &dyn Analytics) -> Vec<Tally> {
    let mut reports = Vec::new();
    for filters in [Vec::new(), vec![(Dimension::CITY, vec!["paris".into()])]] {
        let (scope, edges) = (Scope::of(Owners::All), vec![0, 40_000_000]);
        let query = TallyQuery { scope, edges, filters, dimensions: &Dimension::ALL, max_rows: 9 };
        reports.push(analytics.tally(query).await.unwrap());
    }
    reports
}

/// Pages through all clicks, and returns how many come from each of the three countries.
pub async fn listed_by_country(analytics: &dyn Analytics, limit: usize) -> [usize; 3] {
    let (scope, period) = (Scope::of(Owners::All), 0..Minute::MAX);
    let mut query = ClickQuery { scope, period, filters: Vec::new(), before: None, limit };
    let mut countries = Vec::new();
    loop {
        let page = analytics.clicks(query.clone()).await.unwrap();
        countries.extend(page.clicks.iter().map(|click| click.traits[Dimension::COUNTRY].clone()));
        query.before = page.next;
        if page.next.is_none() {
            return ["FR", "US", "CM"]
                .map(|it| countries.iter().filter(|name| **name == it).count());
        }
    }
}
