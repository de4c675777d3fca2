use std::{cell::RefCell, os::unix::fs::PermissionsExt, thread};

use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn a_backup_under_writes_has_all_that_was_acknowledged_before_it() {
    let program = program();
    let server = program.serve(&[]);
    let (_, member) = server.add_user("member@example.com", "member").await;
    let clicked = member.create(json!({ "custom_alias": "menu" })).await;
    join_all((0..25).map(|_| server.visit(&clicked))).await;
    server.metric_reaches("hopwell_clicks_stored_total", 25).await;
    // Enough for the copying to take many steps.
    let long = json!({ "url": format!("{URL}{}", "a".repeat(15_000)) });
    server.post("batch", json!({ "links": vec![long; 400] })).await.expect(200);

    let acknowledged = RefCell::new(Vec::new());
    let write = async |writer: usize| {
        for n in 0.. {
            let url = format!("{URL}{writer}/{n}");
            let code = server.create(json!({ "long_url": url })).await;
            acknowledged.borrow_mut().push((code, url));
        }
    };
    let back_up = async {
        eventually("links are being written", async || acknowledged.borrow().len() >= 100).await;
        let before = acknowledged.borrow().clone();
        let (data, file) = (program.path("hopwell-data"), program.path("a.tar"));
        let command = thread::spawn(move || {
            let [data, file] = [data, file].map(|path| path.display().to_string());
            Program::new().run(&["admin", "backup", &file, "--data-dir", &data])
        });
        eventually("the backup is done", async || command.is_finished()).await;
        command.join().unwrap();
        before
    };
    let before = tokio::select! {
        before = back_up => before,
        _ = join_all((0..8).map(write)) => unreachable!(),
    };

    program.run(&["admin", "restore", "a.tar", "--data-dir=restored"]);
    let restored = program.serve(&["--data-dir=restored"]);
    assert_eq!(restored.with_key(&member.key).get("links/menu").await.json["clicks"], 25);
    for (code, url) in before {
        restored.visit(&code).await.leads_to(&url);
    }
    let secrets = |dir: &str| -> String {
        let db = rusqlite::Connection::open(program.path(dir).join("hopwell.db")).unwrap();
        let sql = "SELECT group_concat(hex(value) ORDER BY name) FROM secrets";
        db.query_one(sql, [], |row| row.get(0)).unwrap()
    };
    assert_eq!(secrets("restored"), secrets("hopwell-data"));
}

#[tokio::test]
async fn clicks_that_wait_in_the_spool_are_restored() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.chaos.sink_down.set(true);
    app.visit(&code).await.leads_to(URL);
    app.metric_reaches("hopwell_click_spool_depth", 1).await;
    let program = program();
    program.run(&["admin", "backup", "a.tar", "--data-dir", app.dir.path().to_str().unwrap()]);
    program.run(&["admin", "restore", "a.tar"]);

    let ports = hopwell_sqlite::open(&program.path("hopwell-data")).unwrap();
    assert_eq!(ports.spool.clicks().await.unwrap(), 1);
}

#[tokio::test]
async fn it_is_one_private_file_where_it_was_asked_for() {
    let (program, ..) = backed_up().await;
    fs::create_dir(program.path("there")).unwrap();
    for (args, start) in [
        (&[][..], "hopwell-data/backups/hopwell-20"),
        (&["--backup-dir=none"], "./hopwell-20"),
        (&["there"], "there/hopwell-20"),
        (&["--backup-dir=new/dir"], "new/dir/hopwell-20"),
        (&["b.tar", "--backup-dir=unused"], "b.tar"),
    ] {
        let file = program.run(&[&["admin", "backup"], args].concat());
        assert!(file.starts_with(start), "{file}");
        assert_eq!(program.path(&file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(program.run(&["admin", "restore", "--check", &file]).contains("is sound"));
    }
    assert_eq!(names_in(&program.path("there")).len(), 1);

    let (parts, file) =
        (Parts::of(&program.path("a.tar")), fs::read(program.path("a.tar")).unwrap());
    let names: Vec<_> = parts.databases.iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["spool.db", "clicks.db", "hopwell.db"]);
    assert_eq!([&parts.manifest["hopwell_backup_format"], &parts.manifest["id_mark"]], [1, 1_000]);
    program.fails(&["admin", "backup", "a.tar"], "a.tar exists already");
    assert!(fs::read(program.path("a.tar")).unwrap() == file);
}

/// A limit on file size stands in for a full disk: one for the copies, and one for the archive.
#[tokio::test]
async fn one_that_cannot_be_written_leaves_nothing() {
    let (mut program, ..) = backed_up().await;
    let before = names_in(&program.path("."));
    program.fails(&["admin", "backup", "a.tar/b.tar"], "cannot write to a.tar");
    program.fails(&["admin", "backup", "missing/"], "cannot write to missing/");
    program.fails(&["admin", "backup", "--data-dir=missing"], "no Hopwell data in missing");
    let blocks = program.path("a.tar").metadata().unwrap().len() / 512;
    for limit in [blocks / 4, blocks - 1] {
        program.preamble = Some(format!("ulimit -f {limit}").leak());
        program.fails(&["admin", "backup"], "with enough room");
    }
    assert_eq!(names_in(&program.path(".")), before);
}

#[tokio::test]
async fn damaged_clicks_are_left_out_of_a_backup_that_still_saves_the_links() {
    let (program, key, code) = backed_up().await;
    let damages = [("clicks.db", 16_384..32_768), ("clicks.db", 0..200), ("spool.db", 0..200)];
    for (number, (file, range)) in damages.into_iter().enumerate() {
        let (path, backup) = (program.path("data").join(file), format!("{number}.tar"));
        program.run(&["admin", "restore", "a.tar", "--data-dir=data", "--force"]);
        let mut bytes = fs::read(&path).unwrap();
        bytes[range].fill(0xFF);
        fs::write(path, bytes).unwrap();
        let said = program.fails(&["admin", "backup", &backup, "--data-dir=data"], "has the links");
        assert!(said.contains(&format!("data/{file} is damaged")), "{said}");
        program.run(&["admin", "restore", &backup, "--force"]);
        program.serve(&[]).with_key(&key).get(&format!("links/{code}")).await.expect(200);
    }

    fs::remove_file(program.path("data/spool.db")).unwrap();
    program.run(&["admin", "backup", "whole.tar", "--data-dir=data"]);
}
