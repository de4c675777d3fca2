use futures_util::future::join_all;
use hopwell_postgres::Postgres;
use hopwell_postgres::pool::testing::Scratch;
use hopwell_testkit::engines;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn nodes_that_start_together_migrate_once_and_share_a_secret() {
    let scratch = scratch().await;
    let start = async |n| {
        let node = connect(scratch.text(), &[]).await;
        node.directory().secret("codes", [n; 16]).await.unwrap()
    };
    let secrets = join_all((0..6).map(start)).await;
    assert!(secrets.iter().all(|secret| *secret == secrets[0]));
}

#[tokio::test(flavor = "multi_thread")]
async fn each_part_has_a_version_and_a_failed_migration_changes_nothing() {
    let scratch = scratch().await;
    let pool = pool(scratch.text());
    let (first, second) = ("CREATE TABLE t (n integer)", "INSERT INTO t VALUES (1)");
    pool.migrate("one", &[first]).await.unwrap();
    assert!(pool.migrate("one", &[first, second, "nonsense"]).await.is_err());
    pool.migrate("other", &[second]).await.unwrap();
    for _ in 0..2 {
        pool.migrate("one", &[first, second]).await.unwrap();
    }
    assert_eq!(value(&pool, "SELECT count(*) FROM t").await, "2");
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let (scratch, _) = empty().await;
    run(&pool(scratch.text()), "UPDATE hopwell_versions SET version = 99").await;
    let message = Postgres::connect(scratch.url(), &[]).await.err().unwrap().to_string();
    assert!(message.contains("main tables are in format 99"), "{message}");
}

#[tokio::test]
async fn a_database_that_is_not_in_utf_8_is_refused() {
    let latin = "ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0";
    let scratch = Scratch::with(&engines::url("postgres"), latin).await.unwrap();
    let message = Postgres::connect(scratch.url(), &[]).await.err().unwrap().to_string();
    assert!(message.contains("encoding is LATIN1, and Hopwell needs UTF8"), "{message}");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_releases_tables_are_migrated_only_once_its_nodes_have_stopped() {
    let scratch = scratch().await;
    let pool = pool(scratch.text());
    pool.migrate("main", &[include_str!("../../migrations/main/001_initial.sql")]).await.unwrap();
    run(&pool, "INSERT INTO nodes VALUES ('node', now(), now() + interval '1 hour')").await;
    let heartbeats = async {
        loop {
            run(&pool, "UPDATE nodes SET lapses_at = now() + interval '1 hour'").await;
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
    };
    let refusal = tokio::select! {
        outcome = Postgres::connect(scratch.url(), &[]) => outcome.err().unwrap().to_string(),
        () = heartbeats => unreachable!(),
    };
    assert!(refusal.contains("stop all nodes"), "{refusal}");
    assert_eq!(value(&pool, "SELECT version FROM hopwell_versions").await, "1");

    // The row stays, as it does after a crash.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    Postgres::connect(scratch.url(), &[]).await.unwrap();
}
