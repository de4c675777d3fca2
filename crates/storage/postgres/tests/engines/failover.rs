//! Restarts, crashes and a promotion, on servers of the test's own.

use std::time::Duration;

use hopwell_core::ports::{FeedReader, News};
use hopwell_testkit::samples::{alias, key, link};

use crate::{private::Server, support::*};

async fn first_read(reader: &mut dyn FeedReader) -> News {
    let mut outcome = None;
    let is_back = async || {
        outcome = reader.read().await.inspect_err(|error| assert!(error.is_transient())).ok();
        outcome.is_some()
    };
    eventually("the feed was read again", is_back).await;
    outcome.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clean_restart_leaves_no_gap_and_a_crash_loses_no_link() {
    let server = Server::new();
    // With these, a commit that is not waited for would still be in memory at the crash.
    server.write("data/postgresql.auto.conf", "synchronous_commit = off\nwal_writer_delay = 10s");
    server.control("start");
    let node = connect(&server.url(), &[]).await;
    let mut reader = node.changes().follow(Duration::ZERO).await.unwrap();
    put(&*node.links(), alias("a")).await;
    server.control("restart -m fast");
    let news = first_read(&mut *reader).await;
    assert_eq!((news.notices, news.has_gap), (vec![notice("a", 1)], false));

    let last = put(&*node.links(), link("b")).await;
    server.control("restart -m immediate");
    assert!(first_read(&mut *reader).await.has_gap);
    assert_eq!(node.links().get(&last.key).await, Ok(live(&last)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_follows_a_promotion_and_learns_that_history_was_lost() {
    let old = Server::new();
    old.control("start");
    let (heir, stray) = (old.replica(), old.replica());
    let both = by_way_of(&old.url(), &[&old, &heir].map(|it| host_of(&it.url())).join(","));
    let node = connect(&both, &[&stray.url()]).await;
    let store = node.links();
    let mut reader = node.changes().follow(Duration::ZERO).await.unwrap();
    let kept = put(&*store, alias("kept")).await;
    assert_eq!(node.ids().advance(10).await, Ok(0..10));
    until_a_replica_answers(&connect(&old.url(), &[&heir.url()]).await, &kept).await;

    // The heir misses what follows, and the stray replica gets further than the heir will.
    heir.control("stop -m fast");
    let lost = redirect(&*store, &kept, "https://example.com/lost").await;
    run(&console(&old.url()), "CREATE TABLE filler AS SELECT generate_series(1, 50000)").await;
    assert_eq!(news(&mut *reader).await.len(), 2);
    until_a_replica_answers(&node, &lost).await;
    old.control("stop -m immediate");
    heir.control("start");
    assert!(store.put_if_absent(&link("refused")).await.unwrap_err().is_transient());
    heir.control("promote");

    // Enough that the numbers of transactions alone would not show the loss.
    let console = console(&heir.url());
    for _ in 0..50 {
        run(&console, "SELECT pg_current_xact_id()").await;
    }
    assert!(first_read(&mut *reader).await.has_gap);
    assert_eq!(store.look_up(&kept.key).await, Ok(live(&kept)));
    let edited = redirect(&*store, &kept, "https://example.com/new").await;
    assert_eq!(news(&mut *reader).await, [notice("kept", 2)].into());
    for _ in 0..20 {
        assert_eq!(store.look_up(&kept.key).await, Ok(live(&edited)));
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    assert_eq!(store.get(&key("refused")).await, Ok(None));
    assert_eq!(node.ids().advance(10).await, Ok(10..20));
}
