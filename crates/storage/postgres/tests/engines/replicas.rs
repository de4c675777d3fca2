//! Look-ups with a streaming replica that keeps up, lags or is gone.

use std::time::Duration;

use hopwell_core::{Entry, Fate, Link, Origin, ports::ConflictRule};
use hopwell_testkit::{
    engines,
    samples::{alias, link},
};

use crate::{private::Server, support::*};

/// On servers of its own, since pausing the shared replica would hold up other tests.
#[tokio::test(flavor = "multi_thread")]
async fn a_lagging_replica_gives_neither_an_old_destination_nor_a_miss() {
    let primary = Server::new();
    primary.control("start");
    let standby = primary.replica();
    let node = connect(&primary.url(), &[&standby.url()]).await;
    let (store, other) = (node.links(), connect(&primary.url(), &[]).await.links());
    let mut reader = node.changes().follow(Duration::ZERO).await.unwrap();
    let console = console(&standby.url());
    let pause_at = async |link: &Link| {
        run(&console, "SELECT pg_wal_replay_resume()").await;
        until_a_replica_answers(&node, link).await;
        run(&console, "SELECT pg_wal_replay_pause()").await;
        let state = "pg_get_wal_replay_pause_state()";
        eventually("replay paused", async || value(&console, state).await == "paused").await;
        until_a_replica_answers(&node, link).await;
    };
    let first = put(&*store, alias("Menu")).await;

    pause_at(&first).await;
    let new = put(&*other, link("new")).await;
    assert_eq!(store.look_up(&new.key).await, Ok(live(&new)));
    let shadow = Link { origin: Origin::Imported, ..link("menu") };
    store.put_all([shadow.clone()].into(), ConflictRule::ExactSpelling).await.unwrap();
    assert_eq!(store.look_up(&shadow.key).await, Ok(live(&shadow)));
    let own_edit = redirect(&*store, &first, "https://example.com/2").await;
    assert_eq!(store.look_up(&first.key).await, Ok(live(&own_edit)));

    pause_at(&own_edit).await;
    let told_edit = redirect(&*other, &own_edit, "https://example.com/3").await;
    assert!(news(&mut *reader).await.contains(&notice("Menu", 3)));
    assert_eq!(store.look_up(&first.key).await, Ok(live(&told_edit)));

    pause_at(&told_edit).await;
    let burier = connect(&primary.url(), &[&standby.url()]).await;
    assert!(burier.links().bury(&told_edit, Fate::Deleted).await.is_ok());
    let tombstone = Entry::Tombstone(first.key.clone(), Fate::Deleted);
    let started = connect(&primary.url(), &[&standby.url()]).await;
    for node in [&burier, &started].repeat(20) {
        assert_eq!(node.links().look_up(&first.key).await, Ok(Some(tombstone.clone())));
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silent_replica_is_left_out_until_it_answers_again() {
    let scratch = scratch().await;
    let standby = scratch.text_on(&engines::url("postgres-replica"));
    let (relay, standby) = relayed(&standby).await;
    let node = connect(scratch.text(), &[&standby]).await;
    let (store, stored) = (node.links(), put(&*node.links(), link("a")).await);
    until_a_replica_answers(&node, &stored).await;

    relay.stall();
    let answers = node.replica_answers();
    // Waiting for the replica each time would take over four minutes.
    let many = async {
        for _ in 0..1_000 {
            assert_eq!(store.look_up(&stored.key).await, Ok(live(&stored)));
        }
    };
    tokio::time::timeout(Duration::from_secs(120), many).await.unwrap();
    assert_eq!(node.replica_answers(), answers);
    relay.mend();
    until_a_replica_answers(&node, &stored).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replica_answers_while_the_primary_cannot_but_never_with_a_miss() {
    let scratch = scratch().await;
    let standby = scratch.text_on(&engines::url("postgres-replica"));
    let (relay, primary) = relayed(scratch.text()).await;
    let node = connect(&primary, &[&standby]).await;
    let (store, stored) = (node.links(), put(&*node.links(), link("a")).await);
    until_a_replica_answers(&node, &stored).await;
    relay.cut();
    eventually("it answered", async || store.look_up(&stored.key).await == Ok(live(&stored))).await;
    assert!(store.look_up(&link("b").key).await.unwrap_err().is_transient());
}

#[tokio::test]
async fn only_replicas_need_the_position_in_the_log_which_aurora_does_not_give() {
    let scratch = scratch().await;
    // With this path, the schema's function hides the server's own.
    let url = format!("{}%2Cpg_catalog", scratch.text());
    let refuse = "CREATE FUNCTION pg_current_wal_flush_lsn() RETURNS pg_lsn LANGUAGE plpgsql AS $$
                  BEGIN RAISE 'wal_level must be set to logical' USING ERRCODE = '55000'; END $$";
    run(&pool(&url), refuse).await;
    let node = connect(&url, &[]).await;
    let mut reader = node.changes().follow(Default::default()).await.unwrap();
    let made = put(&*node.links(), hopwell_testkit::samples::link("a")).await;
    redirect(&*node.links(), &made, "https://example.com/new").await;
    assert_eq!(news(&mut *reader).await, [notice("a", 2)].into());

    let url = url.parse().unwrap();
    let connected = hopwell_postgres::Postgres::connect(&url, std::slice::from_ref(&url)).await;
    let refusal = connected.err().unwrap().to_string();
    assert!(
        refusal.contains("leave that setting out") && refusal.contains("wal_level"),
        "{refusal}"
    );
}
