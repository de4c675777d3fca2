//! Clicks from real nodes, through Kafka and workers, into each store.

mod chaos;
mod commands;
mod flink;
mod support;

use hopwell_clickhouse::testing::Scratch;
use hopwell_testkit::{engines::url, kafka::with_own_names};
use support::*;

use crate::{deployment::Deployment, support::*};

async fn a_worker_loads_the_database(program: Program) {
    let program = program.env("HOPWELL_CLICK_BUS", &with_own_names(&url("kafka")));
    let node = program.serve(&[]);
    let node = node.with_key(ADMIN_KEY);
    let codes = node.create_many(3).await;
    visit(&node, &codes, 0..200).await;
    node.metric_reaches("hopwell_clicks_stored_total", 200).await;
    assert_eq!(stats(&node).await["clicks"], 0);

    let worker = program.work(&[]);
    let stats = stats_of_all(&node, 200).await;
    assert_eq!(stats["breakdowns"]["referrer"].as_array().unwrap().len(), REFERRERS);
    worker.metric_reaches(r#"hopwell_worker_clicks_total{into="analytics"}"#, 200).await;
    eventually("it is ready", async || worker.visit("-/ready").await.status == 200).await;
    worker.visit("-/healthy").await.expect(200);
    worker.ask_to_stop();
    worker.stopped();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_loads_sqlite_beside_the_server() {
    a_worker_loads_the_database(one_box()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_loads_postgres() {
    let deployment = Deployment::on_postgres().await;
    a_worker_loads_the_database(deployment.program()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_link_that_is_deleted_while_its_clicks_are_on_the_bus_leaves_none() {
    let clickhouse = Scratch::on(&url("clickhouse")).unwrap();
    let program = streaming(&with_own_names(&url("kafka")), clickhouse.text());
    let node = program.serve(&[]);
    let node = node.with_key(ADMIN_KEY);
    let codes = node.create_many(2).await;
    visit(&node, &codes, 0..20).await;
    node.delete(&format!("links/{}", codes[0])).await.expect(204);
    node.metric_reaches("hopwell_clicks_stored_total", 20).await;
    tokio::time::sleep(2 * SECOND).await;

    let worker = program.work(&[]);
    worker.metric_reaches(r#"hopwell_worker_clicks_total{into="analytics"}"#, 20).await;
    eventually("it is erased", async || clickhouse.count("links FINAL").await.unwrap() == 1).await;
    assert_eq!(clickhouse.count("clicks").await.unwrap(), 10);
}
