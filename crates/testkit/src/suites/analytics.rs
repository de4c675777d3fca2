//! Covers `ClickSink` too, whose effect shows only in an analytics store.

use std::sync::Arc;

use futures_util::future::try_join_all;
use hopwell_core::{
    BatchId, Click, ClickBatch, ClickTotals, LinkId, LinkRef,
    Visitor::{self, Bot, Person},
    ports::Analytics,
};

use crate::samples::{key, time};

#[macro_export]
macro_rules! analytics_suite {
    ($set_up:ident) => {
        $crate::suite!(
            analytics,
            $set_up,
            [
                people_and_bots_add_up_apart,
                a_batch_counts_once,
                a_period_takes_whole_minutes,
                top_links_are_the_most_clicked_of_the_recent,
                a_forgotten_link_leaves_nothing,
            ]
        );
    };
}

fn link(code: &str) -> LinkRef {
    LinkRef { id: LinkId::generate(), key: key(code) }
}

/// Made at the time of its last click.
fn batch(clicks: &[(&LinkRef, i64, Visitor)]) -> Arc<ClickBatch> {
    let clicks: Vec<_> = (clicks.iter())
        .map(|&(link, second, visitor)| Click { link: link.clone(), at: time(second), visitor })
        .collect();
    Arc::new(ClickBatch { id: BatchId::generate(), made_at: clicks.last().unwrap().at, clicks })
}

fn totals(people: u64, bots: u64) -> ClickTotals {
    ClickTotals { people, bots }
}

pub async fn people_and_bots_add_up_apart(analytics: &dyn Analytics) {
    let (a, b, unclicked) = (link("a"), link("b"), link("c"));
    analytics.accept(batch(&[(&a, 0, Person), (&b, 0, Bot), (&a, 0, Person)])).await.unwrap();
    analytics.accept(batch(&[(&a, 1, Bot), (&a, 600, Person)])).await.unwrap();
    let ids = [b.id, unclicked.id, a.id];
    let expected = vec![totals(0, 1), totals(0, 0), totals(3, 1)];
    assert_eq!(analytics.lifetime_totals(&ids).await, Ok(expected));
    assert_eq!(analytics.totals(&ids, time(0)..time(601)).await, Ok(totals(3, 2)));
    assert_eq!(analytics.lifetime_totals(&[]).await, Ok(vec![]));
    assert_eq!(analytics.totals(&[], time(0)..time(601)).await, Ok(totals(0, 0)));
}

pub async fn a_batch_counts_once(analytics: &dyn Analytics) {
    let a = link("a");
    let first = batch(&[(&a, 0, Person)]);
    try_join_all((0..4).map(|_| analytics.accept(first.clone()))).await.unwrap();
    analytics.accept(batch(&[(&a, 86_400, Person)])).await.unwrap();
    analytics.accept(first).await.unwrap();
    assert_eq!(analytics.lifetime_totals(&[a.id]).await, Ok(vec![totals(2, 0)]));
}

pub async fn a_period_takes_whole_minutes(analytics: &dyn Analytics) {
    let a = link("a");
    let clicks = [59, 60, 119, 120].map(|second| (&a, second, Person));
    analytics.accept(batch(&clicks)).await.unwrap();
    for (from, to, people) in [(60, 120, 2), (61, 62, 2), (59, 121, 4), (180, 240, 0)] {
        assert_eq!(analytics.totals(&[a.id], time(from)..time(to)).await, Ok(totals(people, 0)));
    }
}

pub async fn top_links_are_the_most_clicked_of_the_recent(analytics: &dyn Analytics) {
    for (code, second, count) in
        [("old", 0, 9), ("warm", 600, 2), ("hot", 600, 3), ("cold", 600, 1)]
    {
        analytics.accept(batch(&[(&link(code), second, Person)].repeat(count))).await.unwrap();
    }
    assert_eq!(analytics.top_links(time(600), 2).await, Ok(vec![key("hot"), key("warm")]));
}

pub async fn a_forgotten_link_leaves_nothing(analytics: &dyn Analytics) {
    let (gone, kept) = (link("gone"), link("kept"));
    analytics.accept(batch(&[(&gone, 0, Person), (&kept, 0, Bot)])).await.unwrap();
    analytics.forget(&[gone.id, LinkId::generate()]).await.unwrap();
    let ids = [gone.id, kept.id];
    assert_eq!(analytics.lifetime_totals(&ids).await, Ok(vec![totals(0, 0), totals(0, 1)]));
    assert_eq!(analytics.totals(&ids, time(0)..time(1)).await, Ok(totals(0, 1)));
    assert_eq!(analytics.top_links(time(0), 9).await, Ok(vec![key("kept")]));
}
