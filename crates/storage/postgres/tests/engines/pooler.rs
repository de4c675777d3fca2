//! Behind a real PgBouncer: `cargo xtask engines up pgbouncer`.

use hopwell_postgres::Postgres;
use hopwell_postgres::pool::testing::Scratch;
use hopwell_testkit::{PgBouncer, engines, samples::alias};
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

use crate::support::*;

/// Another program that uses the pooler.
async fn neighbour(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pooler_that_shares_sessions_is_refused_before_anything_is_set_in_them() {
    for settings in [
        "pool_mode = transaction",
        "pool_mode = transaction\nserver_round_robin = 1",
        "pool_mode = statement",
    ] {
        let pooler = PgBouncer::before(&engines::url("postgres"), settings);
        let neighbours = [neighbour(pooler.url()).await, neighbour(pooler.url()).await];
        // The pooler now has two sessions to choose from.
        let busy = neighbours.iter().map(|client| client.batch_execute("SELECT pg_sleep(0.05)"));
        futures_util::future::try_join_all(busy).await.unwrap();

        let refusal = Postgres::connect(&pooler.url().parse().unwrap(), &[]).await.err().unwrap();
        assert!(refusal.to_string().contains("pool_mode = session"), "{settings}: {refusal}");

        let left = "SELECT name FROM pg_settings WHERE name IN ('jit', 'client_min_messages')
                    AND source = 'session' UNION SELECT name FROM pg_prepared_statements";
        for client in neighbours.iter().chain(&neighbours) {
            let answer = client.simple_query(left).await.unwrap();
            assert!(
                !answer.iter().any(|it| matches!(it, SimpleQueryMessage::Row(_))),
                "{answer:?}"
            );
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pooler_in_session_mode_works() {
    let scratch = Scratch::on(&engines::url("postgres")).await.unwrap();
    let pooler = PgBouncer::before(scratch.text(), "pool_mode = session");
    let node = connect(pooler.url(), &[]).await;
    let mut reader = node.changes().follow(Default::default()).await.unwrap();
    let made = put(&*node.links(), alias("a")).await;
    let edited = redirect(&*node.links(), &made, "https://example.com/new").await;
    assert_eq!(node.links().look_up(&made.key).await, Ok(live(&edited)));
    assert_eq!(news(&mut *reader).await, [notice("a", 1), notice("a", 2)].into());
}
