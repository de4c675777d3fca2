//! What a pool does with errors, deadlines and several hosts.

use std::time::Duration;

use hopwell_core::ports::StoreError;
use hopwell_postgres::pool::Pool;
use hopwell_testkit::{
    engines,
    samples::{key, link},
};
use tokio::task::JoinSet;

use crate::support::*;

const BACKEND: &str = "pg_backend_pid()";

fn single(url: &str) -> Pool {
    Pool::primary(&url.parse().unwrap(), 1).unwrap()
}

async fn is_active(console: &Pool, backend: &str) -> bool {
    let sql = format!("SELECT count(*) FROM pg_stat_activity WHERE pid = {backend}");
    value(console, &format!("{sql} AND wait_event = 'PgSleep'")).await != "0"
}

#[tokio::test]
async fn an_error_quotes_no_value_but_passes_on_a_pause() {
    let (scratch, node) = empty().await;
    let pool = single(scratch.text());
    for sql in [
        "SELECT $1::text::integer",
        "INSERT INTO secrets VALUES ($1, ''), ($1, '')",
        "INSERT INTO secrets VALUES ($1, NULL)",
    ] {
        let message = pool.execute(sql, &[&"hunter2"]).await.unwrap_err().to_string();
        assert!(message.contains("PostgreSQL") && !message.contains("hunter2"), "{message}");
    }
    let pause = "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
                     AS $$ BEGIN RAISE 'writes are paused' USING ERRCODE = 'HW001'; END $$;
                 CREATE TRIGGER paused BEFORE INSERT ON links EXECUTE FUNCTION refuse()";
    run(&pool, pause).await;
    let refused = node.links().put_if_absent(&link("a")).await;
    assert_eq!(refused, Err(StoreError::unavailable("writes are paused")));
}

#[tokio::test]
async fn lax_defaults_are_overridden_and_stricter_ones_kept() {
    let url = engines::url("postgres");
    for (setting, default, expected) in [
        ("synchronous_commit", "off", "on"),
        ("synchronous_commit", "remote_apply", "remote_apply"),
        ("default_transaction_isolation", "serializable", "read committed"),
    ] {
        let pool = pool(&with_option(&url, &format!("options=-c{setting}%3D{default}")));
        assert_eq!(value(&pool, &format!("current_setting('{setting}')")).await, expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transaction_that_is_dropped_or_has_failed_leaves_nothing() {
    let scratch = scratch().await;
    let pool = single(scratch.text());
    run(&pool, "CREATE TABLE t (n integer PRIMARY KEY)").await;
    let backend = value(&pool, BACKEND).await;
    pool.begin().await.unwrap().batch("INSERT INTO t VALUES (1)").await.unwrap();
    let failed = pool.begin().await.unwrap();
    assert!(failed.batch("INSERT INTO t VALUES (2); INSERT INTO t VALUES (2)").await.is_err());
    assert!(failed.commit().await.is_err());
    assert_eq!(value(&pool, "SELECT count(*) FROM t").await, "0");
    assert_eq!(value(&pool, BACKEND).await, backend);
}

#[tokio::test]
async fn a_statement_that_is_late_or_abandoned_is_cancelled_and_its_connection_replaced() {
    let url = engines::url("postgres");
    let (pool, console, sleep) = (single(&url), console(&url), "SELECT pg_sleep(600)");
    let first = value(&pool, BACKEND).await;
    let late = pool.with_deadline(Duration::from_secs(1)).execute(sleep, &[]).await;
    assert_eq!(late, Err(StoreError::unavailable("PostgreSQL did not answer in time")));
    let second = value(&pool, BACKEND).await;
    assert_ne!(second, first);

    let patient = pool.with_deadline(Duration::from_secs(600));
    tokio::select! {
        _ = patient.execute(sleep, &[]) => panic!("it ended by itself"),
        () = eventually("it ran", async || is_active(&console, &second).await) => {}
    }
    assert_ne!(value(&pool, BACKEND).await, second);
    for backend in [first, second] {
        eventually("it was cancelled", async || !is_active(&console, &backend).await).await;
    }
}

#[tokio::test]
async fn a_connection_that_has_turned_read_only_is_replaced() {
    let scratch = scratch().await;
    let pool = single(scratch.text());
    run(&pool, "CREATE TABLE t (); SET default_transaction_read_only = on").await;
    assert!(pool.execute("DELETE FROM t", &[]).await.unwrap_err().is_transient());
    assert_eq!(pool.execute("DELETE FROM t", &[]).await, Ok(0));
}

#[tokio::test]
async fn the_primary_is_found_among_silent_hosts_and_standbys() {
    let (url, standby) = (engines::url("postgres"), host_of(&engines::url("postgres-replica")));
    let (silent, _) = relayed(&url).await;
    silent.stall();
    let others = format!("{},{standby}", silent.address());
    let all = pool(&by_way_of(&url, &format!("{others},{}", host_of(&url))));
    assert_eq!(value(&all, "pg_is_in_recovery()").await, "false");

    let none = pool(&with_option(&by_way_of(&url, &others), "connect_timeout=3"));
    let message = none.get().await.err().unwrap().to_string();
    assert!(message.contains("host 1: no answer in time; host 2: "), "{message}");
}

#[tokio::test]
async fn an_outage_is_never_a_miss_and_ends_by_itself() {
    let scratch = scratch().await;
    let (relay, url) = relayed(scratch.text()).await;
    let store = connect(&url, &[]).await.links();
    let stored = put(&*store, link("a")).await;
    assert_eq!(store.get(&key("b")).await, Ok(None));
    relay.cut();
    for _ in 0..2 {
        assert!(store.get(&key("b")).await.unwrap_err().is_transient());
        assert!(store.put_if_absent(&link("b")).await.unwrap_err().is_transient());
    }
    relay.mend();
    assert_eq!(store.get(&stored.key).await, Ok(live(&stored)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redirect_does_not_wait_for_lists_or_writes() {
    let scratch = scratch().await;
    let store = connect(&with_option(scratch.text(), "pool_size=1"), &[]).await.links();
    let stored = put(&*store, link("a")).await;
    let blocker = console(scratch.text()).begin().await.unwrap();
    blocker.batch("LOCK link_tags").await.unwrap();
    let mut blocked = JoinSet::new();
    for n in 0..4 {
        let (one, other, new) = (store.clone(), store.clone(), link(&n.to_string()));
        blocked.spawn(async move { while one.tags(None, "", 1, 1).await.is_err() {} });
        blocked.spawn(async move { while other.put_if_absent(&new).await.is_err() {} });
    }
    let waiting =
        "SELECT count(*) FROM pg_locks WHERE relation = 'link_tags'::regclass AND NOT granted";
    let console = console(scratch.text());
    eventually("both pools were full", async || value(&console, waiting).await == "3").await;
    assert_eq!(store.look_up(&stored.key).await, Ok(live(&stored)));
    blocker.commit().await.unwrap();
    blocked.join_all().await;
}
