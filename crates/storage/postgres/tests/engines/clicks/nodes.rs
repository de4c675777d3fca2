//! Several nodes on one database.

use std::{sync::Arc, time::Duration};

use futures_util::future::{join_all, try_join_all};
use hopwell_core::{
    ClickBatch, Dimension, OwnerId, Traits,
    Visitor::Person,
    ports::{Analytics, ClickSink},
    tally::{Minute, Scope, Tally, TallyQuery, minute},
};
use hopwell_postgres::clicks::PostgresClicks;
use hopwell_testkit::{
    Relay,
    samples::{batch, click, link_ref, moved_to, time},
};
use tokio::time::{sleep, timeout};

use crate::clicks::{Database, people};

async fn three_nodes(database: &Database) -> Vec<Arc<PostgresClicks>> {
    join_all((0..3).map(|_| database.node())).await
}

async fn ever(node: &PostgresClicks, link: &hopwell_core::LinkRef) -> Tally {
    let (links, edges) = (vec![link.id], vec![0, Minute::MAX]);
    let query = TallyQuery {
        scope: Scope::Links(links),
        edges,
        filters: vec![],
        dimensions: &Dimension::ALL,
        max_rows: 9_999,
    };
    node.tally(query).await.expect("a report")
}

#[tokio::test(flavor = "multi_thread")]
async fn batches_that_race_count_exactly_once_beside_other_writes() {
    let database = Database::new().await;
    let (nodes, owner) = (three_nodes(&database).await, OwnerId::generate());
    let links: Vec<_> = (0..60).map(|n| link_ref(&format!("c{n}"), Some(owner))).collect();
    let (hot, doomed) = (&links[30], [links[0].id, links[59].id]);
    // Each has all of the links in an order of its own, and every other one has a new label.
    let batches: Vec<_> = (0..30)
        .map(|n| {
            let city = format!("city {}", n / 2);
            let visit = |link| click(link, 600, Person(n), &[(Dimension::CITY, &city)]);
            let mut clicks: Vec<_> = links.iter().chain([hot; 599]).map(visit).collect();
            fastrand::Rng::with_seed(n.into()).shuffle(&mut clicks);
            batch(clicks)
        })
        .collect();

    // Two nodes send each batch at about the same time.
    let send = nodes.iter().enumerate().map(async |(index, node)| {
        for (_, batch) in batches.iter().enumerate().filter(|(n, _)| n % 3 != index) {
            node.accept(batch.clone()).await.unwrap();
        }
    });
    let moved = |to| Vec::from_iter(links.iter().rev().map(|link| moved_to(link, to)));
    let meddle = nodes.iter().map(async |node| {
        for _ in 0..5 {
            node.reassign(&moved(OwnerId::generate())).await.unwrap();
            node.forget(&doomed).await.unwrap();
            node.add_imported(links.iter().rev().map(|l| (l.clone(), 7)).collect()).await.unwrap();
            node.purge(minute(time(60))).await.unwrap();
        }
    });
    tokio::join!(join_all(send), join_all(meddle));

    for link in links[1..59].iter().filter(|link| link.id != hot.id) {
        assert_eq!(people(&*nodes[0], link).await, 30 + 7);
    }
    let tally = ever(&nodes[1], hot).await;
    assert_eq!((tally.totals.people, tally.unique_visitors), (30 * 600, 30));
    let cities = &tally.breakdowns[Dimension::CITY.index()];
    assert_eq!(cities.iter().map(|row| row.clicks).collect::<Vec<_>>(), [1_200; 15]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_click_shows_on_another_node_at_once() {
    let database = Database::new().await;
    let (nodes, link) = (three_nodes(&database).await, link_ref("a", None));
    for n in 0..6 {
        nodes[n % 3].accept(batch([click(&link, 0, Person(1), &[])])).await.unwrap();
        assert_eq!(ever(&nodes[(n + 1) % 3], &link).await.series, [n as u64 + 1]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_cap_on_referrers_is_for_all_nodes_together_and_for_one_hour() {
    let database = Database::new().await;
    let (nodes, link) = (three_nodes(&database).await, link_ref("a", None));
    let from = |second, host: &str| click(&link, second, Person(1), &[(Dimension::REFERRER, host)]);
    let flood = nodes.iter().enumerate().map(|(index, node)| {
        let clicks: Vec<_> = (0..400).map(|n| from(0, &format!("{index}.{n}.test"))).collect();
        node.accept(batch(clicks))
    });
    try_join_all(flood).await.unwrap();
    nodes[0].accept(batch([from(3_600, "later.test")])).await.unwrap();

    let rows = &ever(&nodes[0], &link).await.breakdowns[Dimension::REFERRER.index()];
    assert_eq!((rows[0].value.as_str(), rows[0].clicks, rows.len()), (Traits::OTHER, 700, 502));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_purge_waits_for_another_nodes_and_holds_up_no_click() {
    let database = Database::new().await;
    let (node, link) = (database.node().await, link_ref("a", None));
    let other = database.pool.begin().await.unwrap();
    other.lock("click purge").await.unwrap();

    let meanwhile = async {
        let waiting =
            "pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";
        while database.count(waiting).await == 0 {
            sleep(Duration::from_millis(10)).await;
        }
        node.accept(batch([click(&link, 0, Person(1), &[])])).await.unwrap();
        assert_eq!(ever(&node, &link).await.series, [1]);
        other.commit().await.unwrap();
    };
    let both = async { tokio::join!(node.purge(minute(time(60))), meanwhile).0 };
    timeout(Duration::from_secs(60), both).await.unwrap().unwrap();
    assert_eq!(ever(&node, &link).await.series, [0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_is_remembered_for_its_lifetime_and_not_for_ever() {
    let database = Database::new().await;
    let (node, link) = (database.node().await, link_ref("a", None));
    let lifetime = 2 * ClickBatch::LIFETIME.as_secs() as i64;
    for (second, remembered) in [(0, 1), (lifetime, 2), (lifetime * 3 / 2, 2)] {
        node.accept(batch([click(&link, second, Person(1), &[])])).await.unwrap();
        assert_eq!(database.count("click_batches").await, remembered);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_outage_is_unavailable_and_batches_that_were_given_up_count_once() {
    let database = Database::new().await;
    let (credentials, rest) = database.scratch.text().rsplit_once('@').unwrap();
    let (server, name) = rest.split_once('/').unwrap();
    let relay = Relay::to(server).await;
    let url = format!("{credentials}@{}/{name}", relay.address()).parse().unwrap();
    let (node, link) = (PostgresClicks::connect(&url).await.unwrap(), link_ref("a", None));
    let batches: Vec<_> = (0..20).map(|_| batch([click(&link, 0, Person(1), &[])])).collect();

    // As a server does, which spools a batch that takes too long, however far it has come.
    for (millis, batch) in (0..).step_by(2).zip(&batches) {
        let _ = timeout(Duration::from_millis(millis), node.accept(batch.clone())).await;
    }
    relay.cut();
    assert!(node.accept(batches[0].clone()).await.unwrap_err().is_transient());
    assert!(node.lifetime_totals(&[link.id]).await.unwrap_err().is_transient());
    relay.mend();
    for batch in batches {
        node.accept(batch).await.unwrap();
    }
    assert_eq!(people(&node, &link).await, 20);
}
