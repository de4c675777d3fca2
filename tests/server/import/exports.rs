use super::*;

async fn with_a_domain() -> TestApp {
    let app = TestApp::start().await;
    app.post("domains", json!({ "host": "go.example" })).await.expect(201);
    app
}

async fn comparable(caller: &Caller) -> Vec<Value> {
    let mut links = caller.all_links().await;
    for link in &mut links {
        for field in ["owner_id", "created_by", "updated_at"] {
            link[field].take();
        }
    }
    links.sort_by_key(|link| link["short_url"].to_string());
    links
}

#[tokio::test]
async fn importing_an_export_gives_the_same_links() {
    let app = with_a_domain().await;
    for fields in [
        json!({ "custom_alias": "-Menu/é", "title": "=1+1", "tags": ["a,b", "@c", "[d]"] }),
        json!({ "custom_alias": "-Menu/é", "domain": "go.example", "title": "'=x\r\n\"y\"" }),
        json!({ "custom_alias": "once", "max_clicks": 1, "redirect_status": 308, "title": "null" }),
        json!({ "custom_alias": "thrice", "max_clicks": 3, "forward_query": true }),
        json!({ "paused": true, "expires_at": "2031-01-01T00:00:00.25Z" }),
        json!({ "expires_at": "2030-01-01T00:00:01Z", "long_url": "https://example.com/a,b;c?\"" }),
        json!({
            "starts_at": "2031-01-01T00:00:00Z", "split": [{ "long_url": OTHER_URL, "weight": 2 }],
            "rules": [{ "country": ["DE", "AT"], "os": ["ios"], "long_url": OTHER_URL }],
        }),
    ] {
        app.create(fields).await;
    }
    app.create_many(1_000).await;
    app.visit("once").await.expect(307);
    app.visit("thrice").await.expect(302);
    app.metric_reaches("hopwell_clicks_stored_total", 2).await;
    app.clock.advance(HOUR);
    let links = comparable(&app).await;

    for format in ["csv", "jsonl"] {
        let export = app.get(&format!("export?format={format}")).await.expect(200).text;
        assert_eq!(app.import(&export).await.counts(), [0, 1_007, 0], "{format}");
        let other = with_a_domain().await;
        other.clock.advance(HOUR);
        assert_eq!(other.rehearse_and_import(&export).await.counts(), [1_007, 0, 0], "{format}");
        assert_eq!(comparable(&other).await, links, "{format}");
        other.visit("-MENU/é").await.leads_to(URL);
        other.visit("once").await.expect(410);
    }
    assert_eq!(comparable(&app).await, links);
}

#[tokio::test]
async fn an_export_holds_no_formula_and_no_password() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "-1", "title": "=cmd()", "password": "sesame" })).await;
    for format in ["csv", "jsonl"] {
        let export = app.get(&format!("export?format={format}")).await.text;
        assert!(!export.contains("argon2") && !export.contains("sesame"), "{export}");
        let other = TestApp::start().await;
        other.import(export).await;
        assert_eq!(other.get("links/-1").await.json["status"], "paused");
    }
    let csv = app.get("export").await;
    assert_eq!(csv.header("content-disposition"), "attachment; filename=\"links.csv\"");
    assert!(csv.text.contains("\n'-1,") && csv.text.contains(",'=cmd(),"), "{}", csv.text);
}

#[tokio::test]
async fn an_export_takes_the_lists_filters_and_rights() {
    let app = with_a_domain().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    app.create(json!({ "tags": ["print"] })).await;
    app.create(json!({ "domain": "go.example", "paused": true })).await;
    member.create(json!({ "tags": ["print"] })).await;
    for (query, links) in [
        ("", 2),
        ("owner=all", 3),
        ("tag=print", 1),
        ("status=paused", 1),
        ("domain=go.example", 1),
        ("q=none", 0),
    ] {
        assert_eq!(app.get(&format!("export?{query}")).await.text.lines().count(), 1 + links);
    }
    member.get("export?owner=all").await.is_problem(403, "forbidden", "administrator");
    app.get("export?format=xlsx").await.is_problem(400, "invalid_request", "jsonl");
}

#[tokio::test]
async fn an_export_that_fails_midway_does_not_look_whole() {
    let app = TestApp::start().await;
    let long = json!({ "url": format!("{URL}{}", "x".repeat(16_000)) });
    for _ in 0..3 {
        app.post("batch", json!({ "links": vec![&long; 1_000] })).await.expect(200);
    }
    let export = app.api(Method::GET, "export").send().await.unwrap();
    app.chaos.link_store_down.set(true);
    assert!(export.status() == 200 && export.bytes().await.is_err());
}
