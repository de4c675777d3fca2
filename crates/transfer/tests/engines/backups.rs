//! Restoring backups that were taken during or after a transfer.

use std::future::pending;

use hopwell_core::{ports::Write, time::Clock};
use hopwell_sqlite::backup::{self, Restore};
use hopwell_transfer::{Source, Transfer, TransferError};
use jiff::Timestamp;
use tempfile::TempDir;

use crate::support::{SingleNode, assert_refused, create, scratch, unwatched, url_of};

struct Now;

impl Clock for Now {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn uptime(&self) -> std::time::Duration {
        std::time::Duration::ZERO
    }
}

async fn restored_from_backup(it: &SingleNode) -> TempDir {
    let (folder, dir) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (file, _) = backup::take(it.dir.path(), folder.path(), Timestamp::now()).await.unwrap();
    Restore { file: &file, data_dir: dir.path(), force: false, skip_ids: None }.run(&Now).unwrap();
    dir
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_from_mid_transfer_serves_and_never_overwrites_what_is_newer() {
    let it = SingleNode::with_links(2).await;
    it.copy().await.unwrap();
    let dir = restored_from_backup(&it).await;
    let server = hopwell_sqlite::open(dir.path()).unwrap();
    assert_eq!(create(&*server.links, "restored").await, Ok(Write::Applied));
    let source = || Source::sqlite(dir.path()).unwrap();

    assert_eq!(create(&*it.server.links, "later").await, Ok(Write::Applied));
    it.finish().await.unwrap();
    let refused = Transfer::new(source(), &url_of(&it.database), unwatched()).await;
    assert!(matches!(refused, Err(TransferError::InUse(_))));
    it.assert_links_are_equal().await;

    source().abandon(false).await.unwrap();
    let fresh = scratch().await;
    let mut transfer = Transfer::new(source(), &url_of(&fresh), unwatched()).await.unwrap();
    assert_eq!(transfer.finish(pending()).await.unwrap().checksum.count, 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_from_after_the_transfer_stays_frozen_until_abandoned() {
    let it = SingleNode::with_links(2).await;
    it.finish().await.unwrap();
    let dir = restored_from_backup(&it).await;
    let try_a_write =
        async || create(&*hopwell_sqlite::open(dir.path()).unwrap().links, "new").await;
    assert_refused(try_a_write().await, "has moved");
    Source::sqlite(dir.path()).unwrap().abandon(true).await.unwrap();
    assert_eq!(try_a_write().await, Ok(Write::Applied));
}
