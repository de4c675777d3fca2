//! The change feed, with transactions that a test holds open.

use std::{collections::HashSet, time::Duration};

use hopwell_postgres::pool::{Pool, Transaction};
use hopwell_testkit::samples::alias;

use crate::support::*;

const HOUR: Duration = Duration::from_secs(3_600);

/// A write of the notices `NAME1` to `NAMEcount` that has not committed.
async fn pending(console: &Pool, name: &str, count: i32) -> Transaction {
    let transaction = console.begin().await.unwrap();
    let sql = "INSERT INTO notices (domain, code, revision)
               SELECT '', $1::text || n, 1 FROM generate_series(1, $2) AS n";
    transaction.execute(sql, &[&name, &count]).await.unwrap();
    transaction
}

async fn age(console: &Pool, code: &str, by: &str) {
    run(console, &format!("UPDATE notices SET at = at - interval '{by}' WHERE code = '{code}'"))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_commit_out_of_order_is_neither_lost_nor_waited_for() {
    let (scratch, node) = empty().await;
    let console = console(scratch.text());
    let before_the_reader = pending(&console, "first", 1).await;
    let mut reader = node.changes().follow(Duration::ZERO).await.unwrap();
    let after_it = pending(&console, "second", 1).await;
    put(&*node.links(), alias("third")).await;
    assert_eq!(news(&mut *reader).await, [notice("third", 1)].into());
    for (transaction, code) in [(after_it, "second1"), (before_the_reader, "first1")] {
        assert_eq!(news(&mut *reader).await, [].into());
        transaction.commit().await.unwrap();
        assert_eq!(news(&mut *reader).await, [notice(code, 1)].into());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pass_in_parts_tells_late_and_new_transactions_once_each() {
    let (scratch, node) = empty().await;
    let console = console(scratch.text());
    let mut reader = node.changes().follow(Duration::ZERO).await.unwrap();
    let late = [pending(&console, "a", 2_500).await, pending(&console, "b", 1_500).await];
    put(&*node.links(), alias("seen")).await;
    assert_eq!(news(&mut *reader).await.len(), 1);
    let during = pending(&console, "c", 10).await;
    for transaction in late.into_iter().chain([pending(&console, "d", 2_500).await]) {
        transaction.commit().await.unwrap();
    }
    let part = reader.read().await.unwrap();
    assert!(!part.is_complete && part.notices.len() < 6_500);
    during.commit().await.unwrap();
    let (part, rest) = (HashSet::from_iter(part.notices), news(&mut *reader).await);
    assert!(part.is_disjoint(&rest));
    assert_eq!(part.len() + rest.len(), 6_510);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_reader_that_missed_what_was_trimmed_has_a_gap() {
    let (scratch, node) = empty().await;
    let (console, store, feed) = (console(scratch.text()), node.links(), node.changes());
    let unrelated = console.begin().await.unwrap();
    unrelated.batch("SELECT pg_current_xact_id()").await.unwrap();
    let mut current = feed.follow(Duration::ZERO).await.unwrap();
    let mut asleep = feed.follow(Duration::ZERO).await.unwrap();
    for (code, by) in [("trimmed", "121 min"), ("kept", "119 min"), ("recent", "59 min")] {
        put(&*store, alias(code)).await;
        age(&console, code, by).await;
    }
    assert_eq!(news(&mut *current).await.len(), 3);
    store.tidy().await.unwrap();
    unrelated.commit().await.unwrap();
    assert_eq!(
        value(&console, "SELECT string_agg(code, ' ' ORDER BY code) FROM notices").await,
        "kept recent"
    );

    assert!(asleep.read().await.unwrap().has_gap);
    let mut replay = feed.follow(HOUR).await.unwrap();
    assert_eq!(news(&mut *replay).await, [notice("recent", 1)].into());
    assert_eq!(news(&mut *feed.follow(2 * HOUR - HOUR / 120).await.unwrap()).await.len(), 2);
    assert!(feed.follow(3 * HOUR).await.unwrap().read().await.unwrap().has_gap);
    put(&*store, alias("new")).await;
    for mut reader in [current, asleep, replay] {
        assert_eq!(news(&mut *reader).await, [notice("new", 1)].into());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_read_that_fails_or_is_dropped_misses_nothing() {
    let (scratch, writer) = empty().await;
    let (relay, url) = relayed(scratch.text()).await;
    let mut reader = connect(&url, &[]).await.changes().follow(Duration::ZERO).await.unwrap();
    put(&*writer.links(), alias("a")).await;
    relay.lose_replies();
    assert!(tokio::time::timeout(Duration::from_millis(100), reader.read()).await.is_err());
    relay.cut();
    assert!(reader.read().await.is_err());
    relay.mend();
    assert_eq!(news(&mut *reader).await, [notice("a", 1)].into());
}
