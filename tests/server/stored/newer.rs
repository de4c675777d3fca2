//! Links that a newer version wrote, as an older node meets them during a rolling upgrade.

use hopwell_core::{Campaign, ExtraFields, UnknownFields};
use rusqlite::Connection;

use crate::support::*;

fn links_file(program: &Program) -> Connection {
    Connection::open(program.path("hopwell-data").join("hopwell.db")).unwrap()
}

#[tokio::test]
async fn unknown_fields_survive_an_edit_a_block_and_a_restore() {
    let unknown = UnknownFields::from([("from_a_newer_version".into(), json!({ "é": [1] }))]);
    let mut extra = ExtraFields::default();
    extra.unknown.clone_from(&unknown);
    let stored = |extra: &ExtraFields| extra.to_stored().unwrap().unwrap().to_string();
    let campaign = Campaign { unknown, ..Campaign::default() };
    let campaign = serde_json::to_string(&campaign).unwrap();
    let restriction = json!({ "kind": "court_order", "case": 7 });
    let safety = json!({ "restrictions": [restriction], "pardons": [] }).to_string();

    let program = Program::new();
    let server = program.serve(&[]);
    server.create(json!({ "custom_alias": "newer" })).await;
    let key = server.key.clone();
    drop(server);
    let sql = "UPDATE links SET extra = ?, campaign = ?, safety = ?";
    assert_eq!(links_file(&program).execute(sql, [&stored(&extra), &campaign, &safety]), Ok(1));

    let server = program.serve(&[]);
    let admin = server.with_key(&key);
    admin.visit("newer").await.is_page(451);
    admin.edit("newer", json!({ "title": "Edited" })).await.expect(200);
    admin.post("links/newer/block", json!({})).await.expect(204);
    extra.updated_at = admin.get("links/newer").await.string("updated_at").parse().ok();
    program.run(&["admin", "backup", "a.tar"]);
    drop(server);
    program.run(&["admin", "restore", "a.tar", "--force"]);

    let sql = "SELECT version, extra, campaign, safety FROM links";
    let row: (u32, String, String, String) =
        links_file(&program).query_one(sql, [], |row| row.try_into()).unwrap();
    assert_eq!((row.0, row.1, row.2), (3, stored(&extra), campaign));
    let restrictions = json!([{ "kind": "blocked", "note": null }, restriction]);
    assert_eq!(row.3.parse::<Value>().unwrap()["restrictions"], restrictions);
}
