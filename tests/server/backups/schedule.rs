use super::*;

const LAST_BACKUP: &str = "hopwell_last_backup_timestamp_seconds";

fn program() -> Program {
    Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY).env("HOPWELL_BACKUP_DIR", "backups")
}

/// Starts a server, and lists the directory once any scheduled backup is done.
async fn after_a_start(program: &Program, flags: &[&str]) -> Vec<String> {
    let server = program.serve(flags);
    let admin = server.with_key(ADMIN_KEY);
    eventually("there is a backup", async || admin.metric_as::<i64>(LAST_BACKUP).await != 0).await;
    // Requesting a backup waits for any that is under way. The extra backup is then removed.
    let asked_for = admin.post("backups", json!({})).await.expect(201).string("name");
    fs::remove_file(program.path("backups").join(asked_for)).unwrap();
    names_in(&program.path("backups"))
}

#[tokio::test]
async fn a_restart_neither_skips_a_backup_nor_adds_one() {
    let program = program();
    let first = after_a_start(&program, &[]).await;
    assert_eq!(first.len(), 1);
    assert_eq!(after_a_start(&program, &[]).await, first);

    let dir = program.path("backups");
    fs::rename(dir.join(&first[0]), dir.join(first[0].replacen("-20", "-19", 1))).unwrap();
    assert_eq!(after_a_start(&program, &[]).await.len(), 2);
}

#[tokio::test]
async fn only_its_own_older_backups_and_abandoned_files_are_removed() {
    let program = program();
    let dir = program.path("backups");
    let of_other_data = after_a_start(&program, &["--data-dir=lost"]).await.remove(0);
    program.run(&["admin", "backup", "backups/by-hand.tar", "--data-dir=lost"]);
    let [_, held] = [".hopwell-partial-killed", ".hopwell-partial-live"].map(|name| {
        fs::create_dir(dir.join(name)).unwrap();
        fs::write(dir.join(name).join("lock"), "\n").unwrap();
        fs::File::open(dir.join(name).join("lock")).unwrap()
    });
    held.lock().unwrap();

    let server = program.serve(&["--backup-every=50ms", "--backup-keep=2"]);
    eventually("some have gone", async || server.log().matches("removed an old").count() >= 3)
        .await;
    server.ask_to_stop();
    let log = server.stopped();
    let names = names_in(&dir);
    assert_eq!(names[..3], [".hopwell-partial-live", "by-hand.tar", &of_other_data]);
    // The stop may have come between taking a backup and removing an old one.
    assert!((2..=3).contains(&names[3..].len()), "{names:?}");
    let last = log.lines().rfind(|line| line.contains("took a backup")).unwrap();
    assert!(names.iter().any(|name| last.contains(name)), "{last}");
}

#[tokio::test]
async fn a_failure_is_counted_removes_nothing_and_is_tried_again() {
    let program = program();
    let earlier = after_a_start(&program, &[]).await;
    let db = rusqlite::Connection::open(program.path("hopwell-data/hopwell.db")).unwrap();
    db.execute_batch("CREATE TABLE fault (n CHECK (n > 0))").unwrap();
    db.execute_batch("PRAGMA ignore_check_constraints = ON; INSERT INTO fault VALUES (0)").unwrap();
    let (dir, older) = (program.path("backups"), earlier[0].replacen("-20", "-19", 1));
    fs::copy(dir.join(&earlier[0]), dir.join(&older)).unwrap();

    let server = program.serve(&["--backup-every=50ms", "--backup-keep=1"]);
    let admin = server.with_key(ADMIN_KEY);
    eventually("it fails twice", async || admin.metric("hopwell_backup_failures_total").await >= 2)
        .await;
    assert!(server.log().contains("hopwell.db is damaged"), "{}", server.log());
    assert_eq!(admin.get("backups").await.each("backups", "name"), [&*earlier[0], &older]);

    db.execute_batch("DROP TABLE fault").unwrap();
    eventually("the old ones have gone", async || !dir.join(&older).exists()).await;
}

#[tokio::test]
async fn they_are_on_by_default_and_manual_ones_push_no_scheduled_one_out() {
    let program = Program::new();
    let (server, dir) = (program.serve(&[]), program.path("hopwell-data/backups"));
    eventually("there is one", async || server.metric_as::<i64>(LAST_BACKUP).await != 0).await;
    let scheduled = names_in(&dir).remove(0);
    for _ in 0..9 {
        server.post("backups", json!({})).await.expect(201);
    }
    let names = names_in(&dir);
    assert!(names.len() == 8 && names[0] == scheduled, "{names:?}");
    assert!(names[1..].iter().all(|name| name.ends_with("-manual.tar")), "{names:?}");
}

#[tokio::test]
async fn none_turns_them_off() {
    let program = Program::new();
    let server = program.serve(&["--backup-dir=none"]);
    server.post("backups", json!({})).await.is_problem(409, "backups_off", "backup_dir");
    assert!(!program.path("hopwell-data/backups").exists());
}
