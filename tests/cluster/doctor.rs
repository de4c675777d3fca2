//! `hopwell doctor` on the real engines.

use hopwell_testkit::{
    engines::{unique, url, with_option},
    ports,
};

use crate::deployment::Deployment;

#[tokio::test(flavor = "multi_thread")]
async fn it_asks_each_engine_and_names_the_one_that_is_away() {
    let ([listen, closed], topic) = (ports::free(), unique("test"));
    let clickhouse = hopwell_clickhouse::testing::Scratch::on(&url("clickhouse")).unwrap();
    let deployment = (Deployment::on_cassandra().await.with("listen", &listen.to_string()))
        .with("public_url", &format!("http://{listen}"))
        .with("click_bus", &with_option(&url("kafka"), &format!("topic={topic}&group={topic}")))
        .with("analytics", clickhouse.text())
        .with("archive", "archive");
    let program = deployment.program();
    let _server = program.serve(&[]);
    let engines = [
        "PostgreSQL",
        "Replica",
        "Cassandra",
        "Valkey",
        "Coordinator",
        "Kafka",
        "ClickHouse",
        "Archive",
    ];
    let findings = engines.map(|engine| format!("ok {engine}"));
    let findings = findings.iter().map(String::as_str).chain(["ok Clock", "such as pg_dump"]);
    program.doctor(&[], &Vec::from_iter(findings));
    let away = format!("--shared-cache=redis://user:secret@{closed}");
    program
        .doctor(&[&away], &[&format!("FAIL Valkey redis://{closed} cannot be used"), "ok Kafka"]);
}
