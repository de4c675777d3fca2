//! What the suite cannot see of the feed: its cost, its age, and several writers.

use std::time::Duration;

use hopwell_cassandra::testing::{feign_regions, set_clock_error};
use hopwell_core::ports::{FEED_RETENTION, News};
use hopwell_testkit::samples::{alias, key, link};
use scylla::value::CqlValue;

use crate::{
    rig::{Rig, news, put, retagged},
    saboteur::{Plan, Saboteur},
};

const GAP: News = News { notices: Vec::new(), is_complete: true, has_gap: true };

#[tokio::test(flavor = "multi_thread")]
async fn an_idle_poll_and_a_redirect_take_one_statement_each() {
    let rig = Rig::new().await;
    put(&*rig.links, alias("Menu")).await;
    put(&*rig.another_node().await.links(), link("aB3x9Zq")).await;
    let saboteur = Saboteur::new(&rig).await;
    let mut reader = saboteur.victim.changes().follow(Duration::ZERO).await.unwrap();
    saboteur.plan(Plan::Nothing);
    assert_eq!(news(&mut *reader).await, [].into());
    assert_eq!(saboteur.statements(), 1);

    for (code, is_there) in [("aB3x9Zq", true), ("MENU", true), ("ab3x9zq", false), ("x", false)] {
        saboteur.plan(Plan::Nothing);
        let found = saboteur.victim.links().look_up(&key(code)).await.unwrap();
        assert_eq!((found.is_some(), saboteur.statements()), (is_there, 1), "{code}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_that_was_away_too_long_reports_a_gap_and_goes_on() {
    let rig = Rig::new().await;
    let (writer, mut reader) = (rig.another_node().await.links(), rig.reader().await);
    put(&*writer, alias("a")).await;
    set_clock_error(&rig.node, FEED_RETENTION.as_secs() as i64 + 1);
    assert!(reader.read().await.unwrap().has_gap);
    put(&*writer, alias("b")).await;
    assert_eq!(news(&mut *reader).await, [("b".into(), 1)].into());

    let mut too_early = rig.node.changes().follow(2 * FEED_RETENTION).await.unwrap();
    assert!(too_early.read().await.unwrap().has_gap);
}

#[tokio::test(flavor = "multi_thread")]
async fn notices_that_have_expired_unread_are_a_gap() {
    let rig = Rig::new().await;
    let mut reader = rig.reader().await;
    put(&*rig.links, alias("a")).await;
    rig.cql(&format!("DELETE FROM $.feed WHERE {} AND number = 0", first_page(&rig).await)).await;
    assert_eq!(reader.read().await, Ok(GAP));
    put(&*rig.links, alias("b")).await;
    assert_eq!(news(&mut *reader).await, [("b".into(), 1)].into());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replay_begins_where_it_was_asked_to() {
    let rig = Rig::new().await;
    for code in ["a", "b", "c", "d", "e"] {
        put(&*rig.links, alias(code)).await;
    }
    // The first three become two hours old, and the first expires.
    let page = first_page(&rig).await;
    rig.cql(&format!("DELETE FROM $.feed WHERE {page} AND number = 0")).await;
    let age = "UPDATE $.feed USING TTL 3600 SET revision = 1";
    rig.cql(&format!("{age} WHERE {page} AND number IN (1, 2)")).await;
    put(&*rig.another_node().await.links(), alias("f")).await;

    let mut reader = rig.node.changes().follow(Duration::from_secs(3_600)).await.unwrap();
    assert_eq!(news(&mut *reader).await, ["d", "e", "f"].map(|code| (code.into(), 1)).into());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_writer_that_has_rested_begins_a_new_log() {
    let rig = Rig::new().await;
    let (writer, mut reader) = (rig.another_node().await, rig.reader().await);
    put(&*writer.links(), alias("a")).await;
    assert_eq!(news(&mut *reader).await, [("a".into(), 1)].into());
    for table in ["feed", "feed_logs"] {
        rig.cql(&format!("TRUNCATE $.{table}")).await;
    }
    assert_eq!(news(&mut *reader).await, [].into());
    set_clock_error(&writer, 4 * 3_600);
    put(&*writer.links(), alias("b")).await;
    assert_eq!(news(&mut *reader).await, [("b".into(), 1)].into());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_notice_that_overtakes_its_edit_comes_again() {
    let rig = Rig::new().await;
    feign_regions(&rig.node);
    let (edited, _) = retagged(&put(&*rig.links, link("aB3x9Zq")).await, "new");
    let mut reader = rig.reader().await;
    rig.links.announce(&edited).await.unwrap();
    let notice = || [("aB3x9Zq".into(), 2)].into();
    assert_eq!(news(&mut *reader).await, notice());
    assert_eq!(news(&mut *reader).await, [].into());

    let row = "WHERE domain = '' AND folded = 'ab3x9zq' AND code = 'aB3x9Zq'";
    rig.cql(&format!("UPDATE $.links SET link = '{}' {row}", edited.to_stored().unwrap())).await;
    assert_eq!(news(&mut *reader).await, notice());
    assert_eq!(news(&mut *reader).await, [].into());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_notice_from_another_region_is_awaited_while_later_ones_pass() {
    let rig = Rig::new().await;
    feign_regions(&rig.node);
    let mut reader = rig.reader().await;
    put(&*rig.links, alias("a")).await;
    let page = first_page(&rig).await;
    rig.cql(&format!("DELETE FROM $.feed WHERE {page} AND number = 0")).await;
    put(&*rig.links, alias("later")).await;
    assert_eq!(news(&mut *reader).await, [("later".into(), 1)].into());
    set_clock_error(&rig.node, 600);
    assert_eq!(news(&mut *reader).await, [].into());
    let arrival = "UPDATE $.feed SET domain = '', code = 'a', revision = 1";
    rig.cql(&format!("{arrival} WHERE {page} AND number = 0")).await;
    assert_eq!(news(&mut *reader).await, [("a".into(), 1)].into());

    assert_eq!(news(&mut *reader).await, [].into());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_damaged_link_does_not_hold_up_another_regions_notices() {
    let rig = Rig::new().await;
    feign_regions(&rig.node);
    let (edited, _) = retagged(&put(&*rig.links, link("aB3x9Zq")).await, "new");
    let mut reader = rig.reader().await;
    rig.links.announce(&edited).await.unwrap();
    let row = "WHERE domain = '' AND folded = 'ab3x9zq' AND code = 'aB3x9Zq'";
    rig.cql(&format!("UPDATE $.links SET link = 'damage' {row}")).await;
    assert_eq!(news(&mut *reader).await, [("aB3x9Zq".into(), 2)].into());
}

/// A condition for the first page of the only log.
async fn first_page(rig: &Rig) -> String {
    let logs = rig.cql("SELECT log FROM $.feed_logs").await;
    let log = logs[0].columns[0].as_ref().and_then(CqlValue::as_bigint).unwrap();
    format!("log = {log} AND page = 0")
}
