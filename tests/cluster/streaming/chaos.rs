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
async fn twelve_thousand_clicks_arrive_exactly_through_kills_and_outages() {
    let mut kafka = block_in_place(Broker::start);
    let [clickhouse, rebuilt] = [(); 2].map(|()| Scratch::on(&url("clickhouse")).unwrap());
    let (relay, by_relay) = Relay::for_url(clickhouse.text()).await;
    let program = (streaming(&with_own_names(&kafka.url()), &by_relay))
        .env("HOPWELL_ARCHIVE", &url_with_own_path("s3"))
        .env("HOPWELL_ARCHIVE_EVERY", "1s");
    let mut server = program.serve(&[]);
    let mut node = server.with_key(ADMIN_KEY);
    let (codes, steady) = (node.create_many(20).await, program.work(&[]));
    let mut thousands = (0..).map(|n| n * 1_000..(n + 1) * 1_000);
    let mut a_thousand = async |node: &Caller| visit(node, &codes, thousands.next().unwrap()).await;

    // Each joins and dies, which is two rebalances. Some die with a write that got no answer.
    for round in 0..5 {
        let worker = program.work(&[]);
        a_thousand(&node).await;
        if round % 2 == 1 {
            relay.lose_replies();
        }
        sleep(SECOND + round * SECOND / 5).await;
        drop(worker);
        relay.mend();
    }

    // What the node was sending as Kafka died may be both there and in the spool.
    tokio::join!(a_thousand(&node), async { block_in_place(|| kafka.kill()) });
    a_thousand(&node).await;
    eventually("clicks are spooled", async || node.metric(SPOOLED).await >= 1_000).await;
    server.ask_to_stop();
    server.stopped();
    server = program.serve(&[]);
    node = server.with_key(ADMIN_KEY);
    a_thousand(&node).await;
    block_in_place(|| kafka.start_again());
    a_thousand(&node).await;

    relay.cut();
    a_thousand(&node).await;
    a_thousand(&node).await;
    let says_why = async || steady.visit("-/ready").await.text.contains("ClickHouse");
    eventually("the worker says why it is not ready", says_why).await;
    let lag = async || steady.metric(r#"hopwell_worker_lag_records{into="analytics"}"#).await > 0;
    eventually("the lag shows", lag).await;
    relay.mend();
    a_thousand(&node).await;

    node.metric_reaches("hopwell_click_queue_depth", 0).await;
    node.metric_reaches(SPOOLED, 0).await;
    tokio::join!(until_no_lag(&steady, "analytics"), until_no_lag(&steady, "archive"));
    let report = report_of_all(&node, 12_000).await;
    assert_eq!(clickhouse.count("clicks").await.unwrap(), 12_000);
    assert_eq!(
        (&report["unique_visitors"], node.metric("hopwell_clicks_dropped_total").await),
        (&json!(270), 0)
    );
    assert!(steady.metric(CLICKS).await > 0);

    let replay = |into: &str| program.run(&["admin", "replay", "--analytics", into]);
    assert!(replay(clickhouse.text()).contains("In all: added 0 clicks; 12000 were there"));
    assert!(replay(rebuilt.text()).contains("In all: added 12000 clicks; 0 were there"));
    drop(server);
    assert_eq!(report_from(&program, rebuilt.text()).await, report);
}
