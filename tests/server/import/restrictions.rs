//! A link's restrictions survive an export and import.

use super::*;

async fn submit(app: &TestApp, code: &str, password: &str) -> Answer {
    Answer::to(app.anonymous(Method::POST, code).body(format!("password={password}"))).await
}

/// A new server that has imported what `old` exports.
async fn moved(old: &TestApp, query: &str) -> (TestApp, Answer) {
    let new = TestApp::start().await;
    let outcome =
        new.rehearse_and_import(old.get(&format!("export?{query}")).await.expect(200).text).await;
    (new, outcome)
}

#[tokio::test]
async fn blocks_and_quarantines_travel_and_only_an_administrator_lifts_them() {
    let old = TestApp::start().await;
    old.create(json!({ "custom_alias": "blocked" })).await;
    old.create(json!({ "custom_alias": "listed", "long_url": OTHER_URL })).await;
    old.post("links/blocked/block", json!({ "reason": "A scam" })).await.expect(204);
    old.post("blocklist", json!({ "entry": "example.org" })).await.expect(201);
    eventually("it is taken down", async || old.visit("listed").await.status == 451).await;

    for format in ["format=csv", "format=jsonl"] {
        let (new, _) = moved(&old, format).await;
        // A second import must not wrap the reasons again.
        let (new, _) = moved(&new, format).await;
        for (code, status, reason, url) in [
            ("blocked", "blocked", "Blocked by an administrator: A scam", URL),
            (
                "listed",
                "quarantined",
                "It was in quarantine before it was imported. The destination is on this server's \
                 blocklist, as example.org.",
                OTHER_URL,
            ),
        ] {
            let link = new.edit(code, json!({ "paused": false })).await.expect(200);
            assert_eq!(
                (link.string("status"), link.each("restrictions", "reason")),
                (status.into(), vec![reason.into()])
            );
            new.visit(code).await.is_page(451);
            new.delete(&format!("links/{code}/block")).await.expect(204);
            new.visit(code).await.leads_to(url);
        }
    }
}

#[tokio::test]
async fn an_export_of_the_first_release_keeps_its_blocks_by_their_status() {
    let app = TestApp::start().await;
    let header = "short_code,long_url,has_password,is_custom,owner_id,clicks_left,paused,status";
    app.import(format!(
        "{header}\na,{URL},false,true,,,false,blocked\nb,{URL},false,true,,,false,quarantined\n"
    ))
    .await;
    assert_eq!(app.get("links").await.each("links", "status"), ["quarantined", "blocked"]);
}

#[tokio::test]
async fn a_link_that_had_a_password_stays_shut_until_it_gets_one_or_that_is_removed() {
    let old = TestApp::start().await;
    for alias in ["renewed", "opened"] {
        old.create(json!({ "custom_alias": alias, "password": "old" })).await;
    }
    let (new, _) = moved(&moved(&old, "").await.0, "format=jsonl").await;
    for code in ["renewed", "opened"] {
        assert_eq!(
            new.edit(code, json!({ "paused": false })).await.string("status"),
            "needs_password"
        );
        new.visit(code).await.is_page(404);
        for password in ["old", "!", ""] {
            submit(&new, code, password).await.is_page(404);
        }
    }
    new.admin_session().await.get("links/opened").await.shows(200, "It stays shut until you");

    new.edit("renewed", json!({ "password": "new" })).await.expect(200);
    submit(&new, "renewed", "old").await.is_page(403);
    submit(&new, "renewed", "new").await.goes_on_to(URL);
    new.edit("opened", json!({ "password": null })).await.expect(200);
    new.visit("opened").await.leads_to(URL);
}

#[tokio::test]
async fn the_codes_of_deleted_links_travel_on_request_between_administrators() {
    let old = TestApp::start().await;
    let codes = [old.create(json!({ "custom_alias": "Sale" })).await, old.create(json!({})).await];
    for code in &codes {
        old.delete(&format!("links/{code}")).await.expect(204);
    }
    let (_, member) = old.add_user("member@example.com", "member").await;
    member.get("export?deleted=true").await.is_problem(403, "forbidden", "administrator");
    let file = old.get("export?deleted=true").await.text;
    assert_eq!(member.import(&file).await.counts(), [0, 0, 2]);
    assert_eq!(old.get("export").await.text.lines().count(), 1);

    for format in ["csv", "jsonl"] {
        let (new, outcome) = moved(&old, &format!("deleted=true&format={format}")).await;
        assert_eq!(outcome.json["notes"], json!(["Codes of deleted links, which stay taken: 2."]));
        assert_eq!(new.import(&file).await.counts(), [0, 0, 0]);
        let new = new.restart(|_| {}).await;
        new.guard_is_active().await;
        for code in ["sALE", &codes[1]] {
            new.visit(code).await.is_page(410);
            new.try_create(json!({ "custom_alias": code })).await.is_problem(
                409,
                "alias_taken",
                "",
            );
        }
    }

    let new = TestApp::start().await;
    new.create(json!({ "custom_alias": "Sale" })).await;
    assert_eq!(new.rehearse_and_import(&file).await.counts(), [0, 0, 1]);
    new.visit("Sale").await.leads_to(URL);
}
