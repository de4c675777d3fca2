//! SQLite's locks on the databases, which only another process can see.

use std::{env, path::Path, process::Command, time::Duration};

use hopwell_sqlite::{ClicksFile, backup, transfer::Source};
use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode};

/// The test runs itself as the other process, with the data directory in this variable.
const DIR_TO_PROBE: &str = "TEST_DIR_TO_PROBE";
const ALL_LOCKED: &str = r#"locked: ["hopwell.db", "clicks.db", "spool.db"]"#;

#[tokio::test]
async fn opening_the_databases_again_keeps_them_locked() {
    if let Some(dir) = env::var_os(DIR_TO_PROBE) {
        let mut files = vec!["hopwell.db", "clicks.db", "spool.db"];
        files.retain(|file| is_locked(&Path::new(&dir).join(file)));
        return println!("locked: {files:?}");
    }
    let (data, backups) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let dir = data.path();

    let ports = hopwell_sqlite::open(dir).unwrap();
    assert_probe_says(dir, ALL_LOCKED);
    drop(hopwell_sqlite::open_directory(dir).unwrap());
    assert_probe_says(dir, ALL_LOCKED);
    drop(Source::open(dir).unwrap().snapshot().unwrap());
    assert_probe_says(dir, ALL_LOCKED);
    drop(ClicksFile::open(dir).unwrap());
    assert_probe_says(dir, ALL_LOCKED);
    backup::take(dir, backups.path(), Timestamp::UNIX_EPOCH).await.unwrap();
    assert_probe_says(dir, ALL_LOCKED);

    drop(ports);
    assert_probe_says(dir, "locked: []");
}

#[track_caller]
fn assert_probe_says(dir: &Path, expected: &str) {
    let mut probe = Command::new(env::current_exe().expect("the test's own program"));
    let output = probe.arg("--nocapture").env(DIR_TO_PROBE, dir).output().expect("it runs");
    assert!(String::from_utf8_lossy(&output.stdout).contains(expected), "{output:?}");
}

/// In this mode a read needs the exclusive lock, with which `sqlite3` would delete the log.
fn is_locked(file: &Path) -> bool {
    let db = Connection::open(file).expect("the file opens");
    db.busy_timeout(Duration::ZERO).expect("the timeout is set");
    let read = db.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version;");
    read.is_err_and(|error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
}
