use hopwell_core::{
    ports::Analytics,
    tally::{MINUTES_PER_DAY, minute},
};
use hopwell_postgres::clicks::PostgresClicks;
use hopwell_postgres::pool::testing::Scratch;
use hopwell_testkit::{
    Traffic, engines,
    samples::{moved_to, time},
};

use crate::{empty, sqlite};

/// Over 2,000 links, which are too many for one parameter.
#[tokio::test(flavor = "multi_thread")]
async fn all_three_stores_give_the_same_reports() {
    let ((_dir, ports), (_scratch, clickhouse)) = (sqlite(), empty());
    let database = Scratch::on(&engines::url("postgres")).await.unwrap();
    let postgres = PostgresClicks::connect(database.url()).await.unwrap();
    let stores: [&dyn Analytics; 3] = [&*ports.analytics, &postgres, &clickhouse];
    let mut traffic = Traffic::new(7, 2_100);
    for round in 0..3 {
        let batches = [4_000, 1, 70, 3_000].map(|clicks| traffic.batch(clicks));
        let (links, [_, other]) = (&traffic.links, traffic.owners);
        let moved = Vec::from_iter(links.iter().step_by(5).map(|link| moved_to(link, other)));
        for store in stores {
            store.accept_all(&batches[..3]).await.unwrap();
            store.accept_all(&batches[1..]).await.unwrap();
            let imported = [(7, 0), (7, 90), (7, 5), (20 + round, 1 << 40)];
            store.add_imported(imported.map(|(n, m)| (links[n].clone(), m)).into()).await.unwrap();
            match round {
                0 => store.forget(&[links[1].id, links[500].id]).await.unwrap(),
                1 => store.reassign(&moved).await.unwrap(),
                _ => store.purge(minute(time(0)) + MINUTES_PER_DAY).await.unwrap(),
            }
        }
        for store in &stores[1..] {
            traffic.assert_equivalent(stores[0], *store).await.unwrap();
            traffic.assert_ranked_alike(stores[0], *store).await.unwrap();
        }
    }
}
