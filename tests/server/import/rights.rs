use hopwell_testkit::GoogleMock;

use super::*;

#[tokio::test]
async fn only_an_administrator_may_import_a_code_that_shadows_another() {
    let app = TestApp::start().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    app.create(json!({ "custom_alias": "Menu" })).await;
    app.visit("menu").await.leads_to(URL);
    let file =
        format!("code,url\nmenu,{OTHER_URL}\nMenu.,{OTHER_URL}\nMenu+,{OTHER_URL}\nMenu,{URL}");
    let refusals = [(2, "letter case"), (3, "punctuation"), (4, "punctuation"), (5, "taken")];
    member.rehearse_and_import(&file).await.has_problems(&refusals);
    let outcome = app.rehearse_and_import(&file).await;
    assert_eq!(outcome.counts(), [3, 1, 0]);
    outcome.has_rows("warnings", &[(2, "no longer to the alias `Menu`")]);
    for (code, url) in [("menu", OTHER_URL), ("Menu", URL), ("MENU", URL)] {
        app.visit(code).await.leads_to(url);
    }
}

#[tokio::test]
async fn a_members_import_leaves_their_own_bucket_in_debt_and_an_administrators_is_free() {
    let app = TestApp::with(|setup| setup.limit_each_key_to("60/min")).await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let file = format!("{URL}\n").repeat(7_260);
    let outcome = member.rehearse_and_import(&file).await;
    assert_eq!(outcome.counts(), [7_260, 0, 0]);
    assert!(outcome.has_note("you cannot create or import any for about 2 hours"));
    let refusal = member.try_import("", URL).await;
    refusal.is_problem(429, "rate_limited", "create_rate");
    assert_eq!(refusal.header("retry-after"), "7201");
    member.try_create(json!({})).await.expect(429);

    assert_eq!(app.import(&file).await.counts(), [7_260, 0, 0]);
    app.create(json!({})).await;
}

#[tokio::test]
async fn an_import_needs_the_right_to_write() {
    let app = TestApp::start().await;
    let key = app.post("keys", json!({ "name": "reader", "read_only": true })).await.string("key");
    app.with_key(&key).try_import("", URL).await.is_problem(403, "read_only_key", "read-only");
    app.with_key(&key).get("export").await.expect(200);
}

#[tokio::test]
async fn imported_destinations_are_screened_and_queued_for_the_remote_scan() {
    let google = GoogleMock::start().await;
    google.list("phish.example/", "SOCIAL_ENGINEERING");
    let service = hopwell_google::web_risk(GoogleMock::KEY, Some(&google.endpoint())).unwrap();
    let app = TestApp::with(|setup| {
        setup.config.safety.threat_services = vec![service];
        setup.config.safety.remote_rescan_rate = None;
    });
    let app = app.await;
    app.post("blocklist", json!({ "entry": "bad.example" })).await.expect(201);
    let (id, member) = app.add_user("member@example.com", "member").await;
    let file = "code,url\na,https://bad.example/\nb,https://phish.example/";
    let score = async || app.get(&format!("users/{id}/score")).await.expect(200).text;
    member.try_import("dry_run=true", file).await.has_problems(&[(2, "blocklist")]);
    assert!(!score().await.contains("bad.example"));
    member.import(file).await.has_problems(&[(2, "blocklist")]);
    assert!(score().await.contains("bad.example"));
    eventually("it is quarantined", async || app.visit("b").await.status == 451).await;
}

#[tokio::test]
async fn probing_the_lists_costs_tokens_even_in_a_dry_run() {
    let app = TestApp::with(|setup| setup.limit_each_key_to("60/min")).await;
    app.post("blocklist", json!({ "entry": "bad.example" })).await.expect(201);
    let (_, member) = app.add_user("member@example.com", "member").await;
    let file = "https://bad.example/\n".repeat(60);
    assert_eq!(member.try_import("dry_run=true", &file).await.counts(), [0, 0, 60]);
    member.try_import("dry_run=true", URL).await.expect(429);
}

#[tokio::test]
async fn a_file_cannot_make_an_alias_of_what_is_no_alias() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "placeholder" })).await;
    let export = app.get("export").await.text.replace("placeholder", "api");
    assert_eq!(app.import(export).await.counts(), [1, 0, 0]);
    app.visit("api").await.leads_to(URL);
    app.visit("API").await.expect(404);
}

#[tokio::test]
async fn one_members_uploads_leave_room_for_others() {
    let app = TestApp::start().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let mut held = Vec::new();
    for _ in 0..3 {
        held.push(member.begin_post("import", json!([])).await);
    }
    member.try_import("", URL).await.is_problem(503, "unavailable", "at once");
    app.import(URL).await;
    assert!(held.remove(0).finish().await.starts_with("HTTP/1.1 200"));
    member.import(URL).await;
}
