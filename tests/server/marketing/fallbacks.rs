//! Where visitors of an ended link go, how they are counted, and `override_query`.

use super::*;

const DOMAIN_PAGE: &str = "https://example.net/ended";

async fn expiring(app: &TestApp, mut fields: Value) -> String {
    fields["expires_at"] = json!(app.service.now() + HOUR);
    app.create(fields).await
}

#[tokio::test]
async fn the_links_fallback_wins_over_the_domains_and_nobody_may_cache_either() {
    let app = TestApp::start().await;
    let own = expiring(&app, json!({ "fallback_url": OTHER_URL, "redirect_status": 301 })).await;
    let paused = expiring(&app, json!({ "fallback_url": OTHER_URL, "paused": true })).await;
    let plain = expiring(&app, json!({})).await;
    let limited = app.create(json!({ "fallback_url": OTHER_URL, "max_clicks": 1 })).await;
    assert_eq!(app.visit(&own).await.header("location"), URL);
    app.visit(&limited).await.leads_to(URL);
    app.clock.advance(HOUR);
    app.visit(&plain).await.is_page(410);

    app.patch("domains/sho.rt", json!({ "gone_url": DOMAIN_PAGE })).await.expect(200);
    for (code, to) in
        [(&own, OTHER_URL), (&limited, OTHER_URL), (&plain, DOMAIN_PAGE), (&paused, DOMAIN_PAGE)]
    {
        let answer = app.visit(code).await;
        answer.leads_to(to);
        assert!(answer.header("cache-control").contains("no-store"));
        assert_eq!(
            app.get(&format!("links/{code}/try")).await.each("destinations", "long_url"),
            [to]
        );
    }
    app.visit(&format!("{own}+")).await.shows(200, OTHER_URL);
    app.post(&format!("links/{own}/block"), json!({})).await.expect(204);
    app.visit(&own).await.expect(451);
}

#[tokio::test]
async fn a_fallback_is_checked_like_any_destination() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.post("blocklist", json!({ "entry": "evil.example" })).await.expect(201);
    for (url, problem, cause) in [
        ("javascript:alert(1)", "invalid_url", "The fallback cannot start with javascript:"),
        (&format!("https://sho.rt/{code}"), "invalid_url", "The fallback is itself a short link"),
        ("https://evil.example/", "unsafe_url", ""),
    ] {
        app.try_create(json!({ "fallback_url": url })).await.is_problem(400, problem, cause);
        app.edit(&code, json!({ "fallback_url": url })).await.is_problem(400, problem, cause);
    }
    app.patch("domains/sho.rt", json!({ "gone_url": format!("https://sho.rt/{code}") }))
        .await
        .expect(400);
    let edited = app.edit(&code, json!({ "fallback_url": OTHER_URL })).await;
    assert_eq!(edited.each("notices", "field"), ["fallback_url"]);

    let disguised =
        expiring(&app, json!({ "fallback_url": "https://bank.example@other.example/" })).await;
    app.clock.advance(HOUR);
    app.visit(&disguised).await.shows(200, "Take care with this link");
    app.post("blocklist", json!({ "entry": "example.org" })).await.expect(201);
    eventually("the link is taken down", async || app.visit(&code).await.status == 451).await;
}

#[tokio::test]
async fn people_who_open_an_ended_link_are_counted_apart_from_clicks() {
    let app = TestApp::start().await;
    let code = expiring(&app, json!({})).await;
    assert!(app.get(&format!("links/{code}")).await.json.get("late_visits").is_none());
    app.clock.advance(HOUR);
    for _ in 0..3 {
        app.visit(&code).await.expect(410);
    }
    visit_as(&app, &code, SLACK).await.expect(410);
    Answer::to(app.anonymous(Method::HEAD, &code).header("user-agent", BROWSER)).await.expect(410);
    app.visit(&format!("{code}+")).await.expect(410);

    let app = app.restart(|_| {}).await;
    let link = app.get("links").await.json["links"][0].take();
    assert_eq!([&link["late_visits"], &link["clicks"]], [3, 0]);
    let session = app.admin_session().await;
    session.get("").await.shows(200, "3 late visits");
    session.get(&format!("links/{code}")).await.shows(200, "people have opened it 3 times since");
}

#[tokio::test]
async fn a_visitors_parameter_overrides_only_if_the_link_says_so() {
    let app = TestApp::start().await;
    let url = format!("{URL}?utm_source=own&keep=%2f#top");
    let code = app.create(json!({ "long_url": url, "forward_query": true })).await;
    let path = format!("{code}?utm_source=theirs");
    app.visit(&path)
        .await
        .leads_to(&format!("{URL}?utm_source=own&keep=%2f&utm_source=theirs#top"));
    app.edit(&code, json!({ "override_query": true })).await.expect(200);
    app.visit(&path).await.leads_to(&format!("{URL}?keep=%2f&utm_source=theirs#top"));
    app.edit(&code, json!({ "forward_query": false })).await.expect(200);
    app.visit(&path).await.leads_to(&url);
}

#[tokio::test]
async fn the_new_fields_survive_an_export_and_an_import() {
    let app = TestApp::start().await;
    let fields = json!({
        "fallback_url": OTHER_URL, "override_query": true, "archived": true,
        "card": { "title": "=1+1, \"a\"", "description": "NULL", "image_url": "https://example.com/a.png" },
    });
    let (code, binned) = (app.create(fields.clone()).await, app.create(json!({})).await);
    app.delete(&format!("links/{binned}?bin=true")).await.expect(204);
    for format in ["csv", "jsonl"] {
        let other = TestApp::start().await;
        for query in ["", "&status=in_bin"] {
            let file = app.get(&format!("export?format={format}{query}")).await.text;
            let outcome = Answer::to(other.api(Method::POST, "import").body(file)).await;
            assert_eq!(
                (&outcome.json["created"], &outcome.json["warnings"]),
                (&json!(1), &json!([]))
            );
        }
        let link = other.get(&format!("links/{code}")).await.json;
        for (name, value) in fields.as_object().unwrap() {
            assert_eq!(&link[name], value, "{name} in {format}");
        }
        other.visit(&binned).await.expect(410);
        assert_eq!(
            other.post(&format!("links/{binned}/restore"), json!({})).await.json["status"],
            "active"
        );
    }
}

#[tokio::test]
async fn a_domains_page_cannot_be_on_the_blocklist() {
    let app = TestApp::start().await;
    app.post("blocklist", json!({ "entry": "bad.example" })).await.expect(201);
    for page in ["gone_url", "not_found_url", "home_url"] {
        let domain = json!({ "host": "go.example", page: "https://bad.example/" });
        app.post("domains", domain).await.is_problem(400, "unsafe_url", "");
    }
}
