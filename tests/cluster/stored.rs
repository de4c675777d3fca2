//! What the first release stored in each engine, which every later version must open whole.

mod cassandra;
mod clickhouse;
mod postgres;

use hopwell_clickhouse::ClickHouse;
use hopwell_postgres::clicks::PostgresClicks;
use hopwell_testkit::{
    CdnMock,
    new_dimension::{WITH_NEW, counts_beside_old_clicks},
};

use crate::{server::stored::fixture::Fixture, support::eventually};

#[tokio::test(flavor = "multi_thread")]
async fn postgres_1_answers_as_it_did_and_goes_on() {
    let fixture = Fixture::named("postgres-1");
    let database = postgres::load(&text(&fixture, "postgres.sql")).await;
    let program = fixture.program().env("HOPWELL_DATABASE", database.text());
    fixture.answers_as_it_did_and_goes_on(&program.serve(&[])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_purge_that_waited_in_postgres_1_is_carried_out() {
    let fastly = CdnMock::fastly().await;
    let edge = hopwell_edge::connect(&fastly.url().parse().unwrap()).unwrap();
    let fixture = Fixture::named("postgres-1");
    let purge = format!(
        r#"INSERT INTO public.purges
         VALUES (decode(md5(''), 'hex'), '{}', '', 'é"\', extract(epoch FROM now()) * 1000000)"#,
        edge.name()
    );
    let database = postgres::load(&(text(&fixture, "postgres.sql") + &purge)).await;
    let program = fixture.program().env("HOPWELL_DATABASE", database.text());
    let program = program.env("HOPWELL_EDGE_PURGE", &fastly.url());
    let _server = program.serve(&[]);
    eventually("it is purged", async || fastly.purged().len() == 1).await;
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

#[tokio::test(flavor = "multi_thread")]
async fn a_new_dimension_counts_beside_the_clicks_of_postgres_1() {
    let database = postgres::load(&text(&Fixture::named("postgres-1"), "postgres.sql")).await;
    let clicks = PostgresClicks::connect(database.url()).await.unwrap();
    counts_beside_old_clicks(&clicks, &clicks).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_dimension_counts_beside_the_clicks_of_clickhouse_1() {
    let database = clickhouse::load(&text(&Fixture::named("clickhouse-1"), "clickhouse.sql")).await;
    let newer = ClickHouse::with_dimensions(database.url(), &WITH_NEW);
    counts_beside_old_clicks(&ClickHouse::new(database.url()), &newer).await;
}

fn text(fixture: &Fixture, file: &str) -> String {
    String::from_utf8(fixture.read(file)).unwrap()
}
