use std::env;

use hopwell_clickhouse::testing::Scratch;
use hopwell_testkit::{
    Relay,
    engines::{url, url_with_own_path},
    kafka::{Broker, with_own_names},
};
use tokio::{task::block_in_place, time::sleep};

use super::support::*;
use crate::support::*;

const CLICKS: &str = r#"hopwell_worker_clicks_total{into="analytics"}"#;
const SPOOLED: &str = "hopwell_click_spool_depth";

#[tokio::test(flavor = "multi_thread")]
async fn clicks_arrive_exactly_through_kills_and_outages() {
    // `cargo xtask drill` asks for more.
    let burst = env::var("TEST_BURST").map_or(1_000, |clicks| clicks.parse().unwrap());
    let mut kafka = block_in_place(Broker::start);
    let [clickhouse, rebuilt] = [(); 2].map(|()| Scratch::on(&url("clickhouse")).unwrap());
    let (relay, by_relay) = Relay::for_url(clickhouse.text()).await;
    let program = (streaming(&with_own_names(&kafka.url()), &by_relay))
        .env("HOPWELL_ARCHIVE", &url_with_own_path("s3"))
        .env("HOPWELL_ARCHIVE_EVERY", "1s");
    let mut server = program.serve(&[]);
    let mut node = server.with_key(ADMIN_KEY);
    let (codes, steady) = (node.create_many(20).await, program.work(&[]));
    let mut bursts = (0..).map(|n| n * burst..(n + 1) * burst);
    let mut a_burst = async |node: &Caller| visit(node, &codes, bursts.next().unwrap()).await;

    // Each worker joins and dies, which is two rebalances. Some die with a write in flight.
    for round in 0..5 {
        let worker = program.work(&[]);
        a_burst(&node).await;
        if round % 2 == 1 {
            relay.lose_replies();
        }
        sleep(SECOND + round * SECOND / 5).await;
        drop(worker);
        relay.mend();
    }

    // What the node was sending as Kafka died may be both there and in the spool.
    tokio::join!(a_burst(&node), async { block_in_place(|| kafka.kill()) });
    a_burst(&node).await;
    eventually("clicks are spooled", async || node.metric(SPOOLED).await >= burst as u64).await;
    server.ask_to_stop();
    server.stopped();
    server = program.serve(&[]);
    node = server.with_key(ADMIN_KEY);
    a_burst(&node).await;
    block_in_place(|| kafka.start_again());
    a_burst(&node).await;

    relay.cut();
    a_burst(&node).await;
    a_burst(&node).await;
    let says_why = async || steady.visit("-/ready").await.text.contains("ClickHouse");
    eventually("the worker says why it is not ready", says_why).await;
    let lag = async || steady.metric(r#"hopwell_worker_lag_records{into="analytics"}"#).await > 0;
    eventually("the lag shows", lag).await;
    relay.mend();
    a_burst(&node).await;

    node.metric_reaches("hopwell_click_queue_depth", 0).await;
    node.metric_reaches(SPOOLED, 0).await;
    tokio::join!(until_no_lag(&steady, "analytics"), until_no_lag(&steady, "archive"));
    let all = bursts.next().unwrap().start;
    let stats = stats_of_all(&node, all).await;
    assert_eq!(clickhouse.count("clicks").await.unwrap(), all as u64);
    assert_eq!(
        (&stats["unique_visitors"], node.metric("hopwell_clicks_dropped_total").await),
        (&json!(270), 0)
    );
    assert!(steady.metric(CLICKS).await > 0);

    let replay = |into: &str| program.run(&["admin", "replay", "--analytics", into]);
    assert!(replay(clickhouse.text()).contains(&format!("In all: added 0 clicks; {all} were")));
    assert!(replay(rebuilt.text()).contains(&format!("In all: added {all} clicks; 0 were")));
    drop(server);
    assert_eq!(stats_from(&program, rebuilt.text()).await, stats);
}
