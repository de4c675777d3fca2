//! Tests of click labels: which referrers are admitted, and what happens when they are erased.

use hopwell_core::{
    Click, Dimension, LinkRef,
    ports::Analytics,
    tally::{Scope, TallyQuery, minute},
};

use super::{SOMEBODY, link};
use crate::samples::{batch, click, time};

fn from(link: &LinkRef, host: &str) -> Click {
    click(link, 0, SOMEBODY, &[(Dimension::REFERRER, host)])
}

async fn referrers(analytics: &dyn Analytics, link: &LinkRef) -> Vec<(String, u64)> {
    let edges = vec![minute(time(0)), minute(time(60))];
    let query = TallyQuery {
        scope: Scope::Links(vec![link.id]),
        edges,
        filters: vec![],
        dimensions: &Dimension::ALL,
        max_rows: 1_000,
    };
    let rows =
        analytics.tally(query).await.unwrap().breakdowns[Dimension::REFERRER.index()].clone();
    rows.into_iter().map(|row| (row.value, row.clicks)).collect()
}

pub async fn a_frequent_referrer_gets_in_during_a_flood(analytics: &dyn Analytics) {
    let link = link("flooded");
    // Junk that comes twice gets only a little further than junk that comes once.
    let junk = (0..4_000).map(|n| from(&link, &format!("junk-{}.example", n % 2_000)));
    analytics.accept(batch(junk.collect::<Vec<_>>())).await.unwrap();
    for _ in 0..10 {
        analytics.accept(batch([from(&link, "news.example")])).await.unwrap();
    }
    let rows = referrers(analytics, &link).await;
    assert_eq!(rows[..2], [("other".into(), 2 * 1_450 + 3), ("news.example".into(), 7)]);
    assert_eq!(rows.len(), 2 + 550);
}

pub async fn labels_that_come_back_during_their_erasure_are_kept(analytics: &dyn Analytics) {
    let kept = link("kept");
    for round in 0..5 {
        let gone = link(&format!("gone-{round}"));
        let hosts: Vec<_> = (0..12).map(|n| format!("{round}-{n}.example")).collect();
        let clicks: Vec<_> = hosts.iter().map(|host| from(&gone, host)).collect();
        analytics.accept(batch(clicks)).await.unwrap();
        analytics.forget(&[gone.id]).await.unwrap();
        let come_back = async {
            for host in &hosts {
                analytics.accept(batch([from(&kept, host)])).await.unwrap();
            }
        };
        let (first, second, ()) = tokio::join!(
            analytics.erase_unused_labels(),
            analytics.erase_unused_labels(),
            come_back
        );
        first.and(second).unwrap();
    }
    let rows = referrers(analytics, &kept).await;
    assert!(rows.len() == 60 && rows.iter().all(|(_, clicks)| *clicks == 1), "{rows:?}");
}
