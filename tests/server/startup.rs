//! The first minute, and the starts that must be refused.

use std::{collections::BTreeMap, ffi::OsString, fs, net::TcpListener};

use crate::support::*;

#[tokio::test]
async fn the_first_start_prints_a_key_once_and_a_request_that_works() {
    let program = Program::new();
    let first = program.serve(&[]);
    assert!(first.greeting.contains(&format!("listening on {}", first.base)));
    let command = first.greeting.lines().last().unwrap();
    let (header, body) = (command.split('"').nth(1).unwrap(), command.split('\'').nth(3).unwrap());
    let (name, value) = header.split_once(": ").unwrap();
    let request = first.anonymous(Method::POST, "api/v1/shorten").header(name, value);
    let link = Answer::to(request.body(body.to_owned())).await.expect(201);
    let code = link.string("short_code");
    assert_eq!(link.string("short_url"), format!("{}/{code}", first.base));
    let key = first.key.clone();
    assert!(!first.log().contains(&key));
    drop(first);

    let second = program.serve(&[]);
    assert!(!second.greeting.contains("hw_"));
    second.with_key(&key).get(&format!("links/{code}")).await.expect(200);
}

#[cfg(target_os = "linux")]
#[test]
fn no_key_is_printed_into_the_journal_of_systemd() {
    let mut service = Program::new();
    service.preamble = Some("export JOURNAL_STREAM=$(stat -Lc %d:%i /proc/$$/fd/1)");
    let greeting = &service.serve(&[]).greeting;
    assert!(!greeting.contains("hw_") && greeting.contains("admin issue-key"), "{greeting}");
    let in_a_desktops_terminal = Program::new().env("JOURNAL_STREAM", "8:1");
    assert!(in_a_desktops_terminal.serve(&[]).greeting.contains("hw_"));
}

#[cfg(unix)]
#[test]
fn the_data_is_private_to_its_owner() {
    use std::os::unix::fs::PermissionsExt;

    let program = Program::new();
    let _server = program.serve(&[]);
    let dir = program.path("hopwell-data");
    for path in fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap().path()).chain([dir]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[tokio::test]
async fn a_new_admin_key_replaces_the_old_one() {
    let program = Program::new();
    let first = program.serve(&["--admin-key", "the-old-key-of-some-length"]);
    assert!(!format!("{}{}", first.greeting, first.log()).contains("the-old-key"));
    let code = first.with_key("the-old-key-of-some-length").create(json!({})).await;
    drop(first);
    let second = program.serve(&["--admin-key", ADMIN_KEY]);
    second.with_key("the-old-key-of-some-length").get("links").await.expect(401);
    assert_eq!(second.with_key(ADMIN_KEY).get("links").await.each("links", "short_code"), [code]);
}

#[test]
fn a_port_in_use_stops_the_start_before_a_key_is_made() {
    let (program, taken) = (Program::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    program.fails(&["serve", "--listen", &address], &format!("cannot listen on {address}"));
    assert!(!program.path("hopwell-data").exists());
}

#[test]
fn a_spoilt_note_of_where_the_data_is_stops_the_start_and_names_its_line() {
    let program = Program::new();
    fs::create_dir(program.path("hopwell-data")).unwrap();
    fs::write(program.path("hopwell-data/location.toml"), "# A comment\ndatabase =\n").unwrap();
    program.fails(&["serve"], "location.toml is not valid TOML: line 2");
}

#[test]
fn a_directory_that_cannot_be_written_stops_the_start() {
    let program = Program::new();
    fs::write(program.path("file"), "").unwrap();
    program.fails(&["serve", "--data-dir", "file/data"], "cannot write to file/data");
}

#[cfg(target_os = "linux")]
#[test]
fn a_database_that_cannot_be_written_stops_the_start() {
    use std::os::unix::fs::PermissionsExt;

    for file in ["hopwell-data/hopwell.db", "hopwell-data/clicks.db", "hopwell-data/spool.db"] {
        let mut program = Program::new();
        drop(program.serve(&[]));
        fs::set_permissions(program.path(file), fs::Permissions::from_mode(0o400)).unwrap();
        // Root may write to any file until it gives up this capability.
        program.preamble = Some(
            r#"[ "$(id -u)" != 0 ] ||
               set -- setpriv --bounding-set=-dac_override --inh-caps=-dac_override "$@""#,
        );
        let error = program.fails(&["serve"], &format!("cannot write to {file}"));
        assert!(error.contains("fix its permissions"), "{error}");
    }
}

#[tokio::test]
async fn a_second_server_on_one_directory_is_refused() {
    let program = Program::new();
    let first = program.serve(&[]);
    program.fails(&["serve"], "another Hopwell server is using hopwell-data");
    first.create(json!({})).await;
}

/// Every file but SQLite's shared memory, which holds no data.
fn contents(program: &Program) -> BTreeMap<OsString, Vec<u8>> {
    let entries = fs::read_dir(program.path("hopwell-data")).unwrap().map(Result::unwrap);
    let files = entries.filter(|entry| entry.path().is_file());
    (files.filter(|entry| !entry.file_name().to_string_lossy().ends_with("-shm")))
        .map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap()))
        .collect()
}

#[test]
fn data_from_a_newer_version_is_refused_and_left_untouched() {
    for (file, crashed) in [("hopwell.db", false), ("hopwell.db", true), ("clicks.db", false)] {
        let program = Program::new();
        drop(program.serve(&[]));
        let newer = rusqlite::Connection::open(program.path("hopwell-data").join(file)).unwrap();
        let keep_log = rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
        newer.set_db_config(keep_log, crashed).unwrap();
        newer.pragma_update(None, "user_version", 999).unwrap();
        drop(newer);

        let before = contents(&program);
        program.fails(&["serve"], "written by a newer Hopwell (format 999");
        if file == "hopwell.db" {
            program.fails(&["admin", "issue-key"], "newer Hopwell");
        }
        assert!(contents(&program) == before, "{file} was touched");
    }
}

#[test]
fn a_missing_or_foreign_database_is_not_started_afresh() {
    let program = Program::new();
    drop(program.serve(&[]));
    for file in ["hopwell.db", "hopwell.db-wal", "hopwell.db-shm"] {
        fs::remove_file(program.path("hopwell-data").join(file)).unwrap();
    }
    program.fails(&["serve"], "hopwell.db is missing");

    let path = program.path("hopwell-data/hopwell.db");
    rusqlite::Connection::open(&path).unwrap().execute_batch("CREATE TABLE theirs (a)").unwrap();
    program.fails(&["serve"], "not a Hopwell database");
    fs::write(path, "some other file").unwrap();
    program.fails(&["serve"], "not a database");
}

#[cfg(unix)]
#[tokio::test]
async fn logs_can_be_json_and_hold_warnings_but_no_key_or_destination() {
    let program = Program::new().env("HOPWELL_LISTEM", "typo");
    let server = program.serve(&["--log-format=json", "--log-level=trace", "--code-min-length=5"]);
    server.visit(&server.create(json!({})).await).await.leads_to(URL);
    let key = server.key.clone();
    server.ask_to_stop();
    let log = server.stopped();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["route"] == "/api/v1/shorten" && line["status"] == 201));
    assert!(lines.iter().any(|line| line["variable"] == "HOPWELL_LISTEM"));
    assert!(
        log.contains("lasts for 917 ids") && !log.contains(&key) && !log.contains(URL),
        "{log}"
    );
}

#[cfg(not(feature = "cluster"))]
#[test]
fn a_build_without_the_back_ends_names_the_feature() {
    let (program, url) = (Program::new(), "postgres://me:hunter2@localhost/db");
    for setting in ["database", "database-replicas", "link-store", "shared-cache", "coordinator"] {
        let error = program.fails(&["serve", &format!("--{setting}"), url], "feature `cluster`");
        assert!(!error.contains("hunter2"), "{error}");
    }
    program.fails(&["admin", "copy", "--to", url], "feature `cluster`");
}

#[test]
fn a_url_in_the_wrong_place_is_quoted_without_its_password() {
    let url = "postgres://me:hunter2@localhost/db";
    for args in [["admin", "copy", url], ["admin", "skip-ids", url], ["serve", "--listen", url]] {
        let error = String::from_utf8(Program::new().output(&args).stderr).unwrap();
        assert!(
            error.contains("postgres://…@localhost/db") && !error.contains("hunter2"),
            "{error}"
        );
    }
}
