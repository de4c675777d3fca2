//! `search.db` may be missing, damaged or out of step with `hopwell.db`, and no link goes unfound.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::{fs, path::Path};

use hopwell_core::{Position, ports::Write};
use hopwell_testkit::suites::search::{
    Indexed, bury_under_hay, catch_up, found, small_search, titled,
};
use rusqlite::Connection;
use tempfile::TempDir;

fn open(dir: &Path) -> Indexed {
    let ports = hopwell_sqlite::open(dir).unwrap();
    (ports.links, ports.search)
}

async fn add_needle(dir: &Path, code: &str) {
    let ports = open(dir);
    assert_eq!(ports.0.put_if_absent(&titled(code, "needle")).await, Ok(Write::Applied));
    bury_under_hay(&*ports.0).await;
    catch_up(&small_search(&ports)).await;
}

async fn indexed_directory() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    add_needle(dir.path(), "a").await;
    dir
}

/// Searches by a scan, and then with an index that has been built again.
async fn must_find(ports: &Indexed, codes: &[&str]) {
    let search = small_search(ports);
    assert_eq!(found(&search, "needle", 99).await, codes);
    let segments = ports.1.segments(Position::MAX, 9).await.unwrap();
    assert!(segments.iter().all(|segment| segment.links.is_none()), "{segments:?}");
    catch_up(&search).await;
    assert_eq!(found(&search, "needle", 1).await, codes);
}

fn copy(file: &Path, to: &Path) {
    Connection::open(file).unwrap().execute("VACUUM INTO ?", [to.to_str()]).unwrap();
}

#[tokio::test]
async fn the_index_is_kept_over_a_restart() {
    let dir = indexed_directory().await;
    assert_eq!(found(&small_search(&open(dir.path())), "needle", 1).await, ["a"]);
}

#[tokio::test]
async fn a_file_that_is_missing_or_is_no_database_is_built_again() {
    let dir = indexed_directory().await;
    fs::remove_file(dir.path().join("search.db")).unwrap();
    must_find(&open(dir.path()), &["a"]).await;
    fs::write(dir.path().join("search.db"), [7; 8_192]).unwrap();
    must_find(&open(dir.path()), &["a"]).await;
}

#[tokio::test]
async fn damage_that_a_search_meets_is_repaired_without_a_restart() {
    let dir = indexed_directory().await;
    let path = dir.path().join("search.db");
    let db = Connection::open(&path).unwrap();
    let root = "SELECT rootpage FROM sqlite_schema WHERE name = 'pages'";
    let root: usize = db.query_one(root, [], |row| row.get(0)).unwrap();
    db.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())).unwrap();
    drop(db);
    let mut bytes = fs::read(&path).unwrap();
    bytes[(root - 1) * 4_096..][..4_096].fill(7);
    fs::write(&path, bytes).unwrap();
    must_find(&open(dir.path()), &["a"]).await;
}

#[tokio::test]
async fn an_older_copy_of_either_file_is_noticed() {
    for (file, codes) in [("search.db", &["b", "a"][..]), ("hopwell.db", &["a"])] {
        let dir = indexed_directory().await;
        let (path, older) = (dir.path().join(file), dir.path().join("older"));
        copy(&path, &older);
        add_needle(dir.path(), "b").await;
        fs::rename(older, path).unwrap();
        must_find(&open(dir.path()), codes).await;
    }
}

#[tokio::test]
async fn a_damaged_row_of_the_queue_harms_only_itself() {
    let dir = indexed_directory().await;
    let db = Connection::open(dir.path().join("hopwell.db")).unwrap();
    db.execute_batch(
        "INSERT INTO search_queue VALUES (0, x'00', 1, x'', '', 'short-id'),
             (1 << 62, zeroblob(16), 1, x'', '', 'late'), (0, zeroblob(16), -1, x'', '', 'negative'),
             (0, zeroblob(16), 1, x'00', '', CAST(x'ff' AS TEXT))",
    )
    .unwrap();
    add_needle(dir.path(), "b").await;
    assert_eq!(found(&small_search(&open(dir.path())), "needle", 1).await, ["b", "a"]);
}
