use std::{fs, sync::mpsc};

use hopwell_core::ports::BackupKind;
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::*;
use crate::backup::pack::pack;

#[tokio::test]
async fn a_backup_that_nobody_waits_for_ends_and_leaves_nothing() {
    let [data, target] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    drop(crate::open(data.path()).unwrap());
    let (file, (go, abandoned)) = (target.path().join("a.tar"), mpsc::channel());
    let ((started, has_started), (end, outcome)) = (oneshot::channel(), oneshot::channel());
    let waiting = tokio::spawn(run(move |cancel| {
        started.send(()).unwrap();
        abandoned.recv().unwrap();
        end.send(pack(data.path(), &file, BackupKind::Manual, Timestamp::UNIX_EPOCH, cancel))
            .unwrap();
        Ok(())
    }));
    has_started.await.unwrap();
    waiting.abort();
    assert!(waiting.await.is_err());
    go.send(()).unwrap();

    assert!(outcome.await.unwrap().unwrap_err().to_string().contains("interrupted"));
    assert_eq!(fs::read_dir(target.path()).unwrap().count(), 0);
}
