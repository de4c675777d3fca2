//! Targets that must not be written to, and abandoning a transfer.

use std::time::Duration;

use hopwell_core::{
    NodeId,
    ports::{Record, Write},
};
use hopwell_sqlite::OpenError;
use hopwell_testkit::samples::key;
use hopwell_transfer::{Source, Transfer, TransferError};

use crate::support::{SingleNode, create, main_file, run_sql, scratch, unwatched, url_of};

fn schema(it: &SingleNode) -> String {
    let sql = "SELECT group_concat(name, ' ' ORDER BY name) FROM sqlite_schema";
    main_file(it.dir.path()).query_one(sql, [], |row| row.get(0)).unwrap()
}

async fn on_target(it: &SingleNode, code: &str) -> Option<Record> {
    it.target().await.records().records(vec![key(code)]).await.unwrap().remove(0)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_target_with_other_data_is_refused() {
    let (it, other) = (SingleNode::with_links(1).await, SingleNode::with_links(1).await);
    let untouched = schema(&it);
    it.target().await.directory().secret("codes", [1; 16]).await.unwrap();
    assert!(matches!(it.copy().await, Err(TransferError::Occupied(_))));

    other.copy().await.unwrap();
    let into_a_copy = Transfer::new(it.source(), &url_of(&other.database), unwatched()).await;
    assert!(matches!(into_a_copy, Err(TransferError::Occupied(_))));
    assert_eq!(schema(&it), untouched);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_that_a_server_has_used_is_not_overwritten() {
    let it = SingleNode::with_links(2).await;
    it.copy().await.unwrap();
    let target = it.target().await;
    let is_refused = async || matches!(it.copy().await, Err(TransferError::InUse(_)));

    let _ =
        target.directory().hold_lease("upkeep", NodeId::generate(), Duration::from_secs(9)).await;
    assert!(is_refused().await);
    run_sql(&it.database, "DELETE FROM leases").await;

    assert_eq!(create(&*target.links(), "theirs").await, Ok(Write::Applied));
    assert!(is_refused().await);
    run_sql(&it.database, "DELETE FROM links WHERE code = 'theirs'").await;

    target.links().take_click(&key("c0"), 9, None).await.unwrap();
    let newer = on_target(&it, "c0").await;
    assert!(is_refused().await);
    assert_eq!(on_target(&it, "c0").await, newer);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_second_finish_changes_nothing() {
    let it = SingleNode::with_links(1).await;
    it.finish().await.unwrap();
    let target = it.target().await;
    target.links().take_click(&key("c0"), 9, None).await.unwrap();
    target.ids().advance(1_000).await.unwrap();
    let newer = on_target(&it, "c0").await;

    assert!(matches!(it.finish().await, Err(TransferError::MovedElsewhere(_))));
    assert_eq!(on_target(&it, "c0").await, newer);
    assert_eq!(target.ids().high_water_mark().await, Ok(1_000));
    let elsewhere = Transfer::new(it.source(), &url_of(&scratch().await), unwatched()).await;
    assert!(matches!(elsewhere, Err(TransferError::MovedElsewhere(_))));
}

#[tokio::test(flavor = "multi_thread")]
async fn one_copy_runs_at_a_time_and_abandoning_leaves_no_trace() {
    let (it, second) = (SingleNode::with_links(1).await, scratch().await);
    let untouched = schema(&it);
    let mut transfer = it.transfer(unwatched()).await.unwrap();
    assert!(matches!(Source::sqlite(it.dir.path()), Err(TransferError::Busy)));
    transfer.copy().await.unwrap();
    drop(transfer);
    let to_second = async || Transfer::new(it.source(), &url_of(&second), unwatched()).await;
    assert!(matches!(to_second().await, Err(TransferError::OtherTarget(_))));

    assert_eq!(it.source().abandon(false).await.unwrap().unwrap().ids_skipped, 0);
    assert_eq!(schema(&it), untouched);
    assert_eq!(it.source().abandon(false).await.unwrap(), None);
    assert!(matches!(it.copy().await, Err(TransferError::Occupied(_))));
    assert_eq!(to_second().await.unwrap().copy().await.unwrap().count, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn going_back_takes_force_and_skips_the_targets_ids() {
    let it = SingleNode::with_links(1).await;
    it.finish().await.unwrap();
    let used = it.target().await.ids().advance(1_000).await.unwrap();
    let source = it.source();
    assert!(matches!(source.abandon(false).await, Err(TransferError::AlreadyFinished(_))));
    assert!(matches!(source.abandon(true).await, Err(TransferError::Open(OpenError::InUse(_)))));

    drop(it.server);
    source.abandon(true).await.unwrap();
    let server = hopwell_sqlite::open(it.dir.path()).unwrap();
    assert!(server.ids.advance(1).await.unwrap().start >= used.end);
    assert!(server.directory.issuance().await.unwrap().unwrap().floor >= used.end);
    assert_eq!(create(&*server.links, "new").await, Ok(Write::Applied));
}
