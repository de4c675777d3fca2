//! Another program, such as `sqlite3`, reading the databases beside a running server.
//!
//! `tests/cluster` runs this too, because a build with the feature `cluster` starts differently.

use std::time::Duration;

use rusqlite::{Connection, ErrorCode};

use crate::support::*;

const DATABASES: [(&str, &str); 3] =
    [("hopwell.db", "links"), ("clicks.db", "batches"), ("spool.db", "sqlite_schema")];

/// Reads each database, and returns those on which an exclusive lock could be taken.
fn read_and_try_to_take_over(program: &Program) -> Vec<&'static str> {
    let mut taken_over = Vec::new();
    for (file, table) in DATABASES {
        let count_rows = |locking_mode: &str, patience| {
            let db = Connection::open(program.path("hopwell-data").join(file))?;
            db.busy_timeout(patience)?;
            db.execute_batch(&format!("PRAGMA locking_mode = {locking_mode}"))?;
            db.query_one(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, i64>(0))
        };
        count_rows("NORMAL", 60 * SECOND).unwrap();
        // On closing, an older `sqlite3` deletes the log if it can get an exclusive lock. Our
        // SQLite has a second check, which would hide a lost lock, but skips it in this mode.
        match count_rows("EXCLUSIVE", Duration::ZERO) {
            Ok(_) => taken_over.push(file),
            Err(error) => assert_eq!(error.sqlite_error_code(), Some(ErrorCode::DatabaseBusy)),
        }
    }
    taken_over
}

#[tokio::test]
async fn reading_the_databases_loses_nothing_from_a_backup_or_in_a_crash() {
    let program = Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY);
    let mut codes = Vec::new();
    // The first start creates the files, and the second finds them.
    for backup in ["first.tar", "second.tar"] {
        let server = program.serve(&["--backup-dir=backups", "--backup-every=off"]);
        let admin = server.with_key(ADMIN_KEY);
        codes.extend(admin.create_many(2).await);
        // The server's own backup reads all three files within its process.
        admin.post("backups", json!({})).await.expect(201);

        let taken_over = read_and_try_to_take_over(&program);
        codes.extend(admin.create_many(2).await);
        let newest = codes.last().unwrap();
        server.visit(newest).await.leads_to(URL);
        let route = format!("links/{newest}");
        eventually("the click is stored", async || admin.get(&route).await.json["clicks"] == 1)
            .await;
        program.run(&["admin", "backup", backup]);
        drop(server);

        program.run(&["admin", "restore", backup, "--data-dir=restored", "--force"]);
        for dir in ["hopwell-data", "restored"] {
            let server = program.serve(&["--data-dir", dir]);
            let list = server.with_key(ADMIN_KEY).get("links").await;
            let mut stored = list.each("links", "short_code");
            stored.reverse();
            assert_eq!(stored, codes, "in {dir}");
            assert_eq!(list.json["links"][0]["clicks"], 1, "in {dir}");
        }
        assert!(taken_over.is_empty(), "the server holds no lock on {taken_over:?}");
    }
}
