use std::fs;

use crate::support::*;

fn program() -> Program {
    Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY).env("HOPWELL_BACKUP_DIR", "none")
}

/// The data of a stopped server, with the link `menu`, which was imported with 700 clicks.
async fn with_a_link() -> Program {
    let program = program();
    let server = program.serve(&[]);
    let import = server.with_key(ADMIN_KEY).api(Method::POST, "import");
    Answer::to(import.body(format!("code,url,clicks\nmenu,{URL},700\n"))).await.expect(200);
    server.ask_to_stop();
    server.stopped();
    program
}

#[tokio::test]
async fn redirects_start_beside_a_damaged_clicks_db_and_a_new_one_has_the_imported_totals() {
    let program = with_a_link().await;
    let clicks = program.path("hopwell-data/clicks.db");
    fs::write(&clicks, [7; 8_192]).unwrap();

    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    admin.visit("menu").await.leads_to(URL);
    admin.create(json!({})).await;
    admin.get("stats").await.is_problem(503, "unavailable", "clicks.db cannot be opened");
    server.ask_to_stop();
    assert!(server.stopped().contains("clicks.db cannot be opened; restore a backup, or move it"));
    assert_eq!(fs::read(&clicks).unwrap(), [7; 8_192]);

    fs::remove_file(clicks).unwrap();
    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    eventually("it has both", async || admin.get("links/menu").await.json["clicks"] == 701).await;
}

#[tokio::test]
async fn redirects_start_beside_a_damaged_spool() {
    let program = with_a_link().await;
    fs::write(program.path("hopwell-data/spool.db"), [7; 8_192]).unwrap();
    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    admin.visit("menu").await.leads_to(URL);
    eventually("it counts", async || admin.get("links/menu").await.json["clicks"] == 701).await;
    admin.delete("links/menu").await.expect(204);
    eventually("its click is erased", async || admin.get("stats").await.json["clicks"] == 0).await;
}

#[tokio::test]
async fn redirects_start_on_a_full_disk() {
    let mut program = with_a_link().await;
    // The limit is 8 or 16 KiB, depending on the shell, and SQLite's WAL index needs 32.
    program.preamble = Some("trap '' XFSZ; ulimit -f 16");
    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    admin.visit("menu").await.leads_to(URL);
    assert_eq!(admin.get("links/menu").await.json["clicks"], 700);
    admin.try_create(json!({})).await.expect(503);
    assert!(server.log().contains("the disk is full"), "{}", server.log());
    drop(server);

    program.preamble = None;
    let server = program.serve(&[]);
    server.with_key(ADMIN_KEY).create(json!({})).await;
    server.visit("menu").await.leads_to(URL);
}

#[tokio::test]
async fn a_check_of_a_backup_names_a_damaged_link_and_a_restore_keeps_the_rest() {
    let program = with_a_link().await;
    let db = rusqlite::Connection::open(program.path("hopwell-data/hopwell.db")).unwrap();
    db.execute("UPDATE links SET tags = 'Z]'", []).unwrap();
    drop(db);
    program.run(&["admin", "backup", "a.tar"]);
    program.fails(&["admin", "restore", "--check", "a.tar"], "1 damaged link (\"menu\")");
    let restored = program.run(&["admin", "restore", "a.tar", "--data-dir=new"]);
    assert!(restored.contains("It has 1 damaged link (\"menu\")"), "{restored}");
}

#[tokio::test]
async fn the_command_line_names_a_link_whose_destination_or_password_is_damaged() {
    let program = with_a_link().await;
    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    admin.create(json!({ "custom_alias": "secret", "password": "spring" })).await;
    admin.create(json!({ "custom_alias": "fine", "title": "\"status\":\"damaged\"" })).await;
    let db = rusqlite::Connection::open(program.path("hopwell-data/hopwell.db")).unwrap();
    let damage = "UPDATE links SET long_url = long_url || char(15) WHERE code = 'menu';
                  UPDATE links SET campaign = replace(campaign, 'password', 'passwore')";
    db.execute_batch(damage).unwrap();
    drop(server);
    let server = program.serve(&[]);
    server.visit("secret").await.is_page(503);

    let client = program.env("HOPWELL_SERVER", &server.base).env("HOPWELL_KEY", ADMIN_KEY);
    let warnings = String::from_utf8(client.output(&["links"]).stderr).unwrap();
    assert!(warnings.contains("/menu is damaged") && warnings.contains("/secret is damaged"));
    let listed: Value = client.run(&["links", "--json"]).parse().unwrap();
    assert_eq!(listed["damaged"][1]["short_code"], "menu");
    for file in ["links.csv", "links.jsonl"] {
        client.fails(&["export", "-o", file], "damaged links (2)");
        assert!(fs::read_to_string(client.path(file)).unwrap().contains("/fine"));
    }
}
