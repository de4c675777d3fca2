use std::sync::Arc;

use hopwell_clickhouse::testing::Scratch;
use hopwell_core::{
    Click, ClickBatch, LinkRef,
    Visitor::{Bot, Person},
    ports::ClickSink,
};
use hopwell_kafka::KafkaSink;
use hopwell_testkit::{
    engines::{url, with_option},
    flink::Job,
    kafka::with_own_names,
    samples::{batch, click},
};
use jiff::Timestamp;
use tokio::task::block_in_place;

use super::support::*;
use crate::support::*;

/// Two workers read one topic of events, one directly and one through Flink.
#[tokio::test(flavor = "multi_thread")]
async fn both_routes_give_the_same_stats_across_a_restart_from_a_checkpoint() {
    let direct_bus = with_own_names(&url("kafka"));
    let flink_bus = with_option(&direct_bus, "flink=true");
    let [direct, folded] = [(); 2].map(|()| Scratch::on(&url("clickhouse")).unwrap());
    let program = streaming(&flink_bus, folded.text());
    let server = program.serve(&[]);
    let node = server.with_key(ADMIN_KEY);
    let codes = node.create_many(5).await;

    // These visits come before Flink is turned on.
    let before = program.work(&["--click-bus", &direct_bus]);
    visit(&node, &codes, 0..500).await;
    stats_of_all(&node, 500).await;
    before.ask_to_stop();
    before.stopped();

    let own_group = direct_bus.replace("group=", "group=direct-");
    let workers = [
        program.work(&[]),
        program.work(&["--click-bus", &own_group, "--analytics", direct.text()]),
    ];
    let checkpoints = program.path("checkpoints");
    let mut job = block_in_place(|| Job::start(&flink_bus, &checkpoints));

    // Simulate a spool that is replayed twice, hours later.
    let (sink, late) = (
        KafkaSink::new(&direct_bus.parse().unwrap()),
        late(&stored_link(&program, &codes[0]).await),
    );
    visit(&node, &codes, 500..1_000).await;
    stats_of_all(&node, 1_000).await;
    sink.accept(late.clone()).await.unwrap();
    stats_of_all(&node, 1_100).await;

    visit(&node, &codes, 1_000..2_000).await;
    node.metric_reaches("hopwell_clicks_stored_total", 2_000).await;
    block_in_place(|| job.wait_for_checkpoint());
    drop(job);
    sink.accept(late).await.unwrap();
    visit(&node, &codes, 2_000..3_000).await;
    let job = block_in_place(|| Job::start(&flink_bus, &checkpoints));
    stats_of_all(&node, 3_100).await;
    assert!(job.log().contains("Restoring job"), "{}", job.log());

    tokio::join!(until_no_lag(&workers[0], "analytics"), until_no_lag(&workers[1], "analytics"));
    let stats = stats_of_all(&node, 3_100).await;
    drop(server);
    assert_eq!(stats_from(&program, direct.text()).await, stats);
}

/// Ninety people and ten bots, five hours ago.
fn late(link: &LinkRef) -> Arc<ClickBatch> {
    let at = Timestamp::now() - 5 * HOUR;
    let visitor = |n| if n < 90 { Person(n) } else { Bot };
    batch((0..100).map(|n| Click { at, ..click(link, 0, visitor(n), &[]) }).collect::<Vec<_>>())
}
