//! A node takes the time from whichever server answers, and servers may disagree.

use hopwell_cassandra::testing::set_clock_error;
use hopwell_core::{
    Fate,
    ports::{Revision, Write},
};
use hopwell_testkit::samples::{alias, link};

use crate::{
    rig::{Rig, listed, news, put, retag, tagged},
    saboteur::{Plan, Saboteur},
};

#[tokio::test(flavor = "multi_thread")]
async fn the_feed_and_the_lists_hold_however_far_clocks_are_apart() {
    let rig = Rig::new().await;
    let (ahead, behind) = (rig.another_node().await, rig.another_node().await);
    set_clock_error(&ahead, 86_400);
    set_clock_error(&behind, -86_400);
    let mut reader = rig.reader().await;
    let mut link = put(&*ahead.links(), tagged(alias("a"), "x")).await;
    assert_eq!(news(&mut *reader).await, [("a".into(), 1)].into());

    for (node, tag) in [(&behind, "y"), (&rig.node, "x"), (&ahead, "y"), (&behind, "x")] {
        link = retag(&*node.links(), &link, tag).await;
        assert_eq!(news(&mut *reader).await, [("a".into(), link.version)].into());
        assert_eq!(listed(&*rig.links, Some(tag)).await, ["a"]);
        assert_eq!(rig.list_rows().await, 3);
    }
    assert_eq!(behind.links().bury(&link, Fate::Deleted).await, Ok(Write::Applied));
    assert_eq!(news(&mut *reader).await, [("a".into(), Revision::TOMBSTONE.0)].into());
    assert_eq!(rig.list_rows().await, 0);
    assert!(rig.cql("SELECT version FROM $.history").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clock_that_goes_back_loses_no_notice() {
    let rig = Rig::new().await;
    let mut reader = rig.reader().await;
    for (code, error) in [("a", 600), ("b", 0), ("c", -600)] {
        set_clock_error(&rig.node, error);
        put(&*rig.links, alias(code)).await;
        assert_eq!(news(&mut *reader).await, [(code.into(), 1)].into());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_crash_of_a_node_that_is_a_minute_behind_heals() {
    let rig = Rig::new().await;
    let saboteur = Saboteur::new(&rig).await;
    let (victim, new) = (saboteur.victim.links(), link("a"));
    set_clock_error(&saboteur.victim, -60);
    rig.links.tidy().await.unwrap();
    saboteur.plan(Plan::LoseReply);
    tokio::select! {
        _ = victim.put_if_absent(&new) => panic!("it got an answer"),
        () = saboteur.struck() => {}
    }
    assert!(listed(&*rig.links, None).await.is_empty());
    rig.tidy_in(40).await;
    assert_eq!(listed(&*rig.links, None).await, ["a"]);
}
