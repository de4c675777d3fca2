//! Runs that are killed, interrupted, or meet a target that has been changed.

use std::{
    future::pending,
    sync::{Arc, Mutex},
};

use hopwell_core::{Role, Visitor, ports::Write};
use hopwell_testkit::samples::{batch, click, key, link_ref, user};
use hopwell_transfer::{Stage, TransferError, holds_unfinished_copy};

use crate::support::{
    SingleNode, alarm, assert_refused, at, create, kill_at, main_file, pool, run_sql, unwatched,
    watched,
};

const EXPIRE_PAUSE: &str = "UPDATE move_state SET paused_until = paused_until - 16";

async fn add_click(it: &SingleNode) {
    let clicks = batch([click(&link_ref("c0", None), 0, Visitor::Bot, &[])]);
    it.server.click_sink.accept(clicks).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_killed_copy_goes_on_from_its_checkpoint() {
    let it = SingleNode::with_links(1_600).await;
    let (progress, alarm) = alarm(Stage::Links, 1_000);
    kill_at(alarm, it.transfer(progress).await.unwrap().copy()).await;
    for code in ["c0", "c1599"] {
        it.server.links.take_click(&key(code), 9, None).await.unwrap();
    }

    let counts = Arc::new(Mutex::new(Vec::new()));
    let seen = counts.clone();
    let record =
        move |stage, done| seen.lock().unwrap().extend((stage == Stage::Links).then_some(done));
    assert_eq!(it.transfer(watched(record)).await.unwrap().copy().await.unwrap().count, 1_600);
    assert_eq!(*counts.lock().unwrap(), [0, 1_500, 1_600]);
    it.assert_links_are_equal().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_changed_target_fails_verification_and_is_then_repaired() {
    let it = SingleNode::with_links(3).await;
    let _ = it.server.directory.add_user(&user("a@example.com", Role::Member)).await.unwrap();
    add_click(&it).await;
    let verified = it.copy().await.unwrap();
    for (change, difference) in [
        (
            "UPDATE links SET body = replace(body, 'example', 'evil') WHERE code = 'c1'",
            "1 of its links",
        ),
        ("DELETE FROM links WHERE code <> 'c1'", "2 of its links"),
        ("UPDATE click_links SET bots = 9", "the clicks"),
    ] {
        run_sql(&it.database, change).await;
        let error = it.finish().await.unwrap_err().to_string();
        assert!(error.starts_with("verification failed") && error.contains(difference), "{error}");
        assert_eq!(holds_unfinished_copy(&pool(&it.database)).await, Ok(true));
        assert_eq!(it.copy().await.unwrap(), verified);
    }
    add_click(&it).await;
    run_sql(&it.database, "UPDATE users SET role = 'admin'").await;
    assert_eq!(it.finish().await.unwrap().clicks, Some(2));
    assert_eq!(it.target().await.directory().users().await, it.server.directory.users().await);
    it.assert_links_are_equal().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_interrupted_finish_lets_writes_and_clicks_go_on() {
    let it = SingleNode::with_links(1).await;
    for (stage, code) in [(Stage::ClicksFrozen, "one"), (Stage::Paused, "two")] {
        let (progress, stop) = alarm(stage, 0);
        let error = it.transfer(progress).await.unwrap().finish(stop).await.unwrap_err();
        assert!(matches!(error, TransferError::Resumed(_)), "{error}");
        assert_eq!(create(&*it.server.links, code).await, Ok(Write::Applied));
        add_click(&it).await;
    }
    assert_eq!(it.finish().await.unwrap().checksum.count, 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_pause_of_a_killed_finish_ends_by_itself() {
    let it = SingleNode::with_links(1).await;
    let (progress, alarm) = alarm(Stage::Paused, 0);
    kill_at(alarm, it.transfer(progress).await.unwrap().finish(pending())).await;
    assert_refused(create(&*it.server.links, "new").await, "writes are paused");
    main_file(it.dir.path()).execute(EXPIRE_PAUSE, []).unwrap();
    assert_eq!(create(&*it.server.links, "new").await, Ok(Write::Applied));
    it.copy().await.unwrap();
    add_click(&it).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_finish_fails_if_its_pause_expires() {
    let it = SingleNode::with_links(1).await;
    let dir = it.dir.path().to_owned();
    let stalled = at(Stage::Paused, async move || {
        main_file(&dir).execute(EXPIRE_PAUSE, []).unwrap();
    });
    let error = it.transfer(stalled).await.unwrap().finish(pending()).await.unwrap_err();
    assert!(error.to_string().starts_with("the pause lapsed"), "{error}");
    assert_eq!(holds_unfinished_copy(&pool(&it.database)).await, Ok(true));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_finish_that_was_killed_after_freezing_the_source_is_completed() {
    let it = SingleNode::with_links(1).await;
    it.finish().await.unwrap();
    run_sql(&it.database, "UPDATE move_arrival SET is_finished = FALSE").await;
    assert!(it.transfer(unwatched()).await.unwrap().has_moved());
    assert_eq!(holds_unfinished_copy(&pool(&it.database)).await, Ok(false));
}
