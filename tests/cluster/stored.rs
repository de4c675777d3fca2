//! What the first release stored in each engine, which every later version must open whole.

mod cassandra;
mod clickhouse;
mod postgres;

use crate::server::stored::fixture::Fixture;

#[tokio::test(flavor = "multi_thread")]
async fn postgres_1_answers_as_it_did_and_goes_on() {
    let fixture = Fixture::named("postgres-1");
    let database = postgres::load(&text(&fixture, "postgres.sql")).await;
    let program = fixture.program().env("HOPWELL_DATABASE", database.text());
    fixture.answers_as_it_did_and_goes_on(&program.serve(&[])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn cassandra_1_answers_as_it_did_and_goes_on() {
    let fixture = Fixture::named("cassandra-1");
    let database = postgres::load(&text(&fixture, "postgres.sql")).await;
    let keyspace = cassandra::load(&text(&fixture, "cassandra.cql")).await;
    let program = (fixture.program().env("HOPWELL_DATABASE", database.text()))
        .env("HOPWELL_LINK_STORE", keyspace.url());
    fixture.answers_as_it_did_and_goes_on(&program.serve(&[])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn clickhouse_1_answers_as_it_did_and_goes_on() {
    let fixture = Fixture::named("clickhouse-1");
    let database = postgres::load(&text(&fixture, "postgres.sql")).await;
    let analytics = clickhouse::load(&text(&fixture, "clickhouse.sql")).await;
    let program = (fixture.program().env("HOPWELL_DATABASE", database.text()))
        .env("HOPWELL_ANALYTICS", analytics.text());
    fixture.answers_as_it_did_and_goes_on(&program.serve(&[])).await;
}

fn text(fixture: &Fixture, file: &str) -> String {
    String::from_utf8(fixture.read(file)).unwrap()
}
