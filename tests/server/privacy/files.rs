//! What must not be left in the files, down to their bytes.

use std::{fs, path::Path};

use crate::support::*;

fn files_with(dir: &Path, wanted: &[u8]) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            found.extend(files_with(&entry.path(), wanted));
        } else if fs::read(entry.path())
            .is_ok_and(|bytes| bytes.windows(wanted.len()).any(|it| it == wanted))
        {
            found.push(entry.file_name().into_string().unwrap());
        }
    }
    found
}

fn blobs(dir: &Path, sql: &str) -> Vec<Vec<u8>> {
    let db = rusqlite::Connection::open(dir.join("hopwell.db")).unwrap();
    let mut select = db.prepare(sql).unwrap();
    select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[tokio::test]
async fn no_backup_has_a_key_and_a_start_destroys_those_of_earlier_days() {
    let program = Program::new();
    let dir = program.path("hopwell-data");
    let server = program.serve(&[]);
    server.post("backups", json!({})).await.expect(201);
    drop(server);
    let keys = blobs(&dir, "SELECT value FROM visitor_keys");
    assert_eq!(keys.len(), 2);
    for key in &keys {
        assert_eq!(files_with(&dir, key), ["hopwell.db"]);
    }

    let db = rusqlite::Connection::open(dir.join("hopwell.db")).unwrap();
    db.execute_batch("PRAGMA secure_delete = ON; UPDATE visitor_keys SET day = day - 2").unwrap();
    drop(db);
    let _server = program.serve(&[]);
    for key in &keys {
        eventually("it is destroyed", async || files_with(&dir, key).is_empty()).await;
    }
}

#[tokio::test]
async fn the_first_releases_key_is_destroyed_and_is_in_no_new_backup() {
    let program = Program::new();
    let dir = program.path("hopwell-data");
    fs::create_dir(&dir).unwrap();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/stored/format-1");
    for file in ["hopwell.db", "clicks.db", "spool.db"] {
        fs::copy(fixture.join(file), dir.join(file)).unwrap();
    }
    let key = blobs(&dir, "SELECT value FROM secrets WHERE name = 'visitors'").remove(0);
    program.run(&["admin", "backup"]);
    assert_eq!(files_with(&dir, &key), ["hopwell.db"]);

    let _server = program.serve(&[]);
    eventually("it is destroyed", async || files_with(&dir, &key).is_empty()).await;
}

#[tokio::test]
async fn a_deleted_links_destinations_and_referrers_leave_the_files() {
    let program = Program::new();
    let (server, dir) = (program.serve(&["--backup-dir=none"]), program.path("hopwell-data"));
    let split =
        |url| json!({ "split": [{ "url": url, "weight": 1 }, { "url": URL, "weight": 0 }] });
    let deleted = server.create(split("https://example.com/?token=s3cret")).await;
    let kept = server.create(split(OTHER_URL)).await;
    for (code, host) in
        [(&deleted, "own.example"), (&deleted, "shared.example"), (&kept, "shared.example")]
    {
        let visit = server.anonymous(Method::GET, code).header("user-agent", BROWSER);
        Answer::to(visit.header("referer", format!("https://{host}/"))).await.expect(302);
    }
    server.metric_reaches("hopwell_clicks_stored_total", 3).await;

    server.delete(&format!("links/{deleted}")).await.expect(204);
    for text in ["s3cret", "own.example"] {
        eventually("it is erased", async || files_with(&dir, text.as_bytes()).is_empty()).await;
    }
    let breakdowns = server.get("stats").await.expect(200).json["breakdowns"].take();
    assert_eq!(breakdowns["referrer"], json!([{ "value": "shared.example", "clicks": 1 }]));
    assert_eq!(breakdowns["variant"], json!([{ "value": OTHER_URL, "clicks": 1 }]));
}

#[tokio::test]
async fn a_link_that_was_deleted_just_before_a_crash_leaves_the_files_at_the_next_start() {
    let program = Program::new();
    let server = program.serve(&["--backup-dir=none"]);
    let code = server.create(json!({ "long_url": "https://example.com/?token=s3cret" })).await;
    server.delete(&format!("links/{code}")).await.expect(204);
    drop(server);
    let _server = program.serve(&["--backup-dir=none"]);
    assert_eq!(files_with(&program.path("hopwell-data"), b"s3cret"), [""; 0]);
}
