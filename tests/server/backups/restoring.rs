use std::collections::HashSet;

use jiff::Timestamp;

use super::*;

#[tokio::test]
async fn no_code_is_issued_again_after_the_backup_or_after_an_earlier_restore() {
    // At this density all codes have one length, so that only their ids keep them apart.
    let program = program().env("HOPWELL_CODE_MAX_DENSITY", "1");
    let original = program.serve(&[]);
    program.run(&["admin", "backup", "a.tar"]);
    let mut issued: HashSet<_> = original.create_many(300).await.into_iter().collect();
    for dir in ["--data-dir=first", "--data-dir=second"] {
        program.run(&["admin", "restore", "a.tar", dir]);
        for code in program.serve(&[dir]).with_key(&original.key).create_many(300).await {
            assert!(issued.insert(code), "a code was repeated with {dir}");
        }
    }

    program.run(&["admin", "restore", "a.tar", "--data-dir=unskipped", "--skip-ids=0"]);
    let unskipped = program.serve(&["--data-dir=unskipped"]);
    assert!(issued.contains(&unskipped.with_key(&original.key).create(json!({})).await));
}

#[tokio::test]
async fn the_skip_follows_the_age_unless_it_is_given() {
    let (program, ..) = backed_up().await;
    let date = |time: Timestamp| {
        let mut parts = Parts::of(&program.path("a.tar"));
        parts.manifest["taken_at"] = json!(time);
        parts.alter_links("UPDATE issuance SET floor = 5000");
        fs::write(program.path("dated.tar"), parts.into_file()).unwrap();
    };
    let taken_at = Timestamp::now() - 30 * DAY;
    date(taken_at);
    let said = program.run(&["admin", "restore", "dated.tar", "--data-dir=old"]);
    let (mark, floor) = marks(&program.path("old"));
    let most = 5_000
        + hopwell_core::mint::ids_to_skip(Timestamp::now().duration_since(taken_at).unsigned_abs());
    assert!(floor == mark && (2_652_105_000..=most).contains(&mark), "{mark} {floor}");
    for words in [&format!("{taken_at:.0}"), &format!("from 5000 to {mark}"), "9 char", "Aliases"] {
        assert!(said.contains(words), "no {words} in {said}");
    }

    // An import after that restore can have used 100 ids a millisecond.
    let between = Timestamp::now();
    program.run(&["admin", "backup", "b.tar"]);
    let elapsed = Timestamp::now().duration_since(between).as_millis() as u64;
    program.run(&["admin", "restore", "dated.tar", "--data-dir=again"]);
    assert!(marks(&program.path("again")).0 >= mark + 100_000 + 100 * elapsed);

    date(Timestamp::now() + DAY);
    program.fails(&["admin", "restore", "dated.tar", "--data-dir=new"], "clock is wrong");
    assert!(!program.path("new").exists());
    program.run(&["admin", "restore", "dated.tar", "--data-dir=new", "--skip-ids=7"]);
    assert_eq!(marks(&program.path("new")), (5_007, 5_007));
}

#[tokio::test]
async fn force_keeps_the_old_data_with_its_logs_and_never_lowers_the_ids() {
    let (program, key, code) = backed_up().await;
    let later = program.serve(&[]).with_key(&key).create(json!({})).await;
    let said = program.run(&["admin", "restore", "a.tar", "--force", "--skip-ids=1"]);

    let mut names = names_in(&program.path("hopwell-data"));
    names.retain(|name| name != "backups");
    let aside = format!("hopwell-data/{}", names[3]);
    assert_eq!(names, ["clicks.db", "hopwell.db", "lock", &names[3], "spool.db"]);
    assert!(said.contains(&aside) && program.path(&aside).join("hopwell.db-wal").exists());
    assert_eq!(marks(&program.path("hopwell-data")), (2_000, 2_000));
    let restored = program.serve(&[]);
    restored.visit(&code).await.leads_to(URL);
    restored.visit(&later).await.is_page(404);
    program.serve(&["--data-dir", &aside]).visit(&later).await.leads_to(URL);
}

#[tokio::test]
async fn data_that_cannot_be_read_is_replaced_too() {
    let (program, _, code) = backed_up().await;
    fs::remove_file(program.path("hopwell-data/hopwell.db-wal")).unwrap();
    fs::write(program.path("hopwell-data/hopwell.db"), "damaged").unwrap();
    program.run(&["admin", "restore", "a.tar", "--force"]);
    program.serve(&[]).visit(&code).await.leads_to(URL);
}

/// The test starts from what a crash leaves after the old files are removed.
#[tokio::test]
async fn no_server_starts_on_a_restore_that_did_not_finish() {
    let (program, _, code) = backed_up().await;
    fs::create_dir(program.path("data")).unwrap();
    fs::write(program.path("data/restoring"), "9000000000").unwrap();
    program.fails(&["serve", "--data-dir=data"], "did not finish");
    program.fails(&["admin", "backup", "--data-dir=data"], "did not finish");

    program.run(&["admin", "restore", "a.tar", "--data-dir=data", "--force"]);
    assert_eq!(marks(&program.path("data")), (9_000_000_000, 9_000_000_000));
    program.serve(&["--data-dir=data"]).visit(&code).await.leads_to(URL);
}
