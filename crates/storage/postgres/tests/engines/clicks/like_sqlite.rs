use hopwell_core::{
    Dimension,
    Visitor::Person,
    ports::{Analytics, ClickSink},
    tally::{Minute, Scope, TallyQuery, minute},
};
use hopwell_testkit::{
    samples::{batch, click, link_ref, moved_to, time},
    upgrade,
};

use crate::clicks::{Database, Traffic, sqlite};

#[tokio::test(flavor = "multi_thread")]
async fn the_same_calls_give_the_same_reports() {
    let (database, (_dir, ports)) = (Database::new().await, sqlite());
    let postgres = database.node().await;
    let stores: [&dyn Analytics; 2] = [&*ports.analytics, &*postgres];
    let mut traffic = Traffic::new(1, 1_200);
    for round in 0..3 {
        let batches: Vec<_> = [5_000, 1, 70, 4_000, 3_000].map(|n| traffic.batch(n)).into();
        let (links, [_, other]) = (&traffic.links, traffic.owners);
        let moved = Vec::from_iter(links.iter().step_by(5).map(|link| moved_to(link, other)));
        for store in stores {
            for batch in batches.iter().chain(&batches[..2]) {
                store.accept(batch.clone()).await.unwrap();
            }
            let imported = [(7, 0), (7, 90), (7, 5), (20 + round, 1 << 40)];
            store.add_imported(imported.map(|(n, m)| (links[n].clone(), m)).into()).await.unwrap();
            match round {
                0 => store.forget(&[links[1].id, links[500].id]).await.unwrap(),
                1 => store.reassign(&moved).await.unwrap(),
                _ => store.purge(minute(time(traffic.second / 5))).await.unwrap(),
            }
        }
        traffic.assert_alike(stores[0], stores[1]).await.unwrap();
        traffic.assert_ranked_alike(stores[0], stores[1]).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unfiltered_report_reads_rollups_and_a_purge_leaves_none() {
    let database = Database::new().await;
    let (node, link) = (database.node().await, link_ref("a", None));
    node.accept(batch(vec![click(&link, 0, Person(1), &[]); 4 * 16_384])).await.unwrap();
    database.execute("UPDATE click_blocks SET bytes = '' WHERE level < 1").await;
    let (links, edges) = (vec![link.id], vec![0, Minute::MAX]);
    let query = TallyQuery {
        scope: Scope::Links(links),
        edges,
        filters: vec![],
        dimensions: &Dimension::ALL,
        max_rows: 1,
    };
    assert_eq!(node.tally(query).await.unwrap().series, [4 * 16_384]);

    node.purge(minute(time(60))).await.unwrap();
    assert_eq!(database.count("click_blocks").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_goes_on_past_its_first_step() {
    let database = Database::new().await;
    let (node, links) = (database.node().await, ["a", "b", "c"].map(|code| link_ref(code, None)));
    for link in &links {
        node.accept(batch(vec![click(link, 0, Person(1), &[]); 100])).await.unwrap();
    }
    let more_chunks = "INSERT INTO click_blocks
                       SELECT link, level, n * 100, first_minute, last_minute, bytes
                       FROM click_blocks, generate_series(1, 2099) AS n";
    database.execute(more_chunks).await;

    node.forget(&[links[1].id]).await.unwrap();
    assert_eq!(database.count("click_links").await, 2);
    assert_eq!(database.count("click_blocks").await, 2 * 2_100);
    node.purge(minute(time(60))).await.unwrap();
    assert_eq!(database.count("click_blocks").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_earlier_releases_rollups_are_rebuilt_and_reports_are_right_meanwhile() {
    let database = Database::new().await;
    let node = database.node().await;
    upgrade::fill(&*node, 4 * 16_384).await;
    let expected = upgrade::reports(&*node).await;
    let downgrade =
        "ALTER TABLE click_links DROP recency; ALTER TABLE click_upkeep DROP is_rebuilt;
                     UPDATE click_blocks SET bytes = '' WHERE level >= 0;
                     UPDATE hopwell_versions SET version = 2 WHERE part = 'clicks'";
    for statement in downgrade.split(';') {
        database.execute(statement).await;
    }

    let node = database.node().await;
    assert_eq!(upgrade::reports(&*node).await, expected);
    node.rebuild().await.unwrap();
    database.execute("DELETE FROM click_blocks WHERE level < 0").await;
    assert_eq!(database.count("click_blocks").await, 4 + 1 + 16);
    assert_eq!(upgrade::reports(&*node).await, expected);
}
