//! Creating, following and deleting links.

use crate::support::*;

#[tokio::test]
async fn a_link_is_made_read_and_followed() {
    let app = TestApp::start().await;
    let body = json!({
        "url": "https://example.com/spring?x=1",
        "title": " Spring <b>sale</b> ",
        "tags": ["Print", " print", "", "web"],
        "domain": null, "forward_query": false, "rules": [], "password": null,
        "expires_at": "2031-01-01T05:45:00.250+05:45",
    });
    let created = app.post("links", body).await.expect(201);
    let code = created.string("short_code");
    assert!(code.len() == 7 && code.chars().all(|c| c.is_ascii_alphanumeric()), "{code}");
    assert_eq!(
        created.json,
        json!({
            "short_code": code, "short_url": format!("https://sho.rt/{code}"),
            "long_url": "https://example.com/spring?x=1", "title": "Spring <b>sale</b>",
            "tags": ["Print", "web"], "domain": null, "expires_at": "2031-01-01T00:00:00.25Z",
            "starts_at": null, "paused": false, "redirect_status": 302, "forward_query": false,
            "max_clicks": null, "clicks_left": null, "rules": [], "split": [], "has_password": false,
            "fallback_url": null, "override_query": false, "card": null, "archived": false,
            "track_conversions": false, "external_id": null, "updated_at": "2030-01-01T00:00:00Z",
            "aliases": [], "forward_path": false, "path_template": null,
            "skip_health_checks": false, "fallback_when_broken": false,
            "health": { "state": "unknown", "checked_at": null, "detail": null },
            "is_custom": false, "owner_id": app.get("me").await.json["id"], "status": "active",
            "clicks": 0, "created_at": "2030-01-01T00:00:00Z",
            "created_by": app.get("me").await.json["id"],
        })
    );
    assert_eq!(app.get(&format!("links/{code}")).await.json, created.json);

    for method in [Method::GET, Method::HEAD] {
        let visit = Answer::to(app.anonymous(method, &format!("{code}?ignored=1"))).await;
        visit.leads_to("https://example.com/spring?x=1");
        assert_eq!(visit.header("cache-control"), "private, no-store, max-age=0");
    }
    Answer::to(app.anonymous(Method::POST, &code)).await.is_page(405);
    assert_ne!(app.create(json!({})).await, app.create(json!({})).await);
}

#[tokio::test]
async fn destinations_are_kept_or_refused_as_the_cases_say() {
    let app = TestApp::start().await;
    let edited = app.create(json!({})).await;
    let cases = include_str!("../fixtures/destinations.json");
    for case in serde_json::from_str::<Vec<Value>>(cases).unwrap() {
        let body = json!({ "long_url": case["input"] });
        for (answer, status) in
            [(app.post("shorten", body.clone()).await, 201), (app.edit(&edited, body).await, 200)]
        {
            match case["location"].as_str() {
                None => answer.is_problem(400, "invalid_url", "destination"),
                Some(location) => {
                    app.visit(&answer.expect(status).string("short_code")).await.leads_to(location);
                }
            }
        }
    }
}

#[tokio::test]
async fn a_short_link_of_this_server_is_no_destination() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    let own = json!({ "long_url": format!("http://SHO.RT/{code}") });
    app.try_create(own.clone()).await.is_problem(400, "invalid_url", "short link");
    app.edit(&code, own).await.is_problem(400, "invalid_url", "short link");
}

#[tokio::test]
async fn a_bad_field_is_named() {
    let app = TestApp::start().await;
    for (fields, cause) in [
        (json!({ "expire_at": "2031-01-01T00:00:00Z" }), "expire_at"),
        (json!({ "password": "" }), "1 to 256"),
        (json!({ "max_clicks": 0 }), "click limit"),
        (json!({ "rules": [{ "contry": ["DE"], "long_url": URL }] }), "`rules[0].contry`"),
        (json!({ "split": [{ "long_url": URL, "weight": -1 }] }), "`split[0].weight`"),
        (json!({ "url": URL }), "duplicate field `long_url`"),
        (json!({ "long_url": 5 }), "`long_url`"),
        (json!({ "tags": ["a", 5] }), "`tags[1]`"),
        (json!({ "tags": vec!["a"; 51] }), "50 tags"),
        (json!({ "title": "x".repeat(1_001) }), "1000 characters"),
        (json!({ "title": "a\u{0}b" }), "title"),
        (json!({ "redirect_status": 303 }), "redirect_status"),
        (json!({ "expires_at": "2031-01-01T00:00:00" }), "offset"),
        (json!({ "expires_at": "2030-01-01T00:00:00Z" }), "past"),
    ] {
        app.try_create(fields).await.is_problem(400, "invalid_request", cause);
    }
    app.post("shorten", json!({})).await.is_problem(400, "invalid_request", "long_url");
    assert!(app.get("links").await.each("links", "short_code").is_empty());
}

#[tokio::test]
async fn only_a_permanent_redirect_may_be_kept_and_never_past_its_expiry() {
    let app = TestApp::start().await;
    for (status, expires_at, cache_control) in [
        (301, None, "private, max-age=300"),
        (308, Some("2030-01-01T00:01:00Z"), "private, max-age=60"),
        (307, None, "private, no-store, max-age=0"),
    ] {
        let code = app.create(json!({ "redirect_status": status, "expires_at": expires_at })).await;
        let visit = app.visit(&code).await.expect(status);
        assert_eq!((visit.header("location"), visit.header("cache-control")), (URL, cache_control));
    }
}

#[tokio::test]
async fn a_deleted_link_is_gone_for_good() {
    let app = TestApp::start().await;
    for (alias, route) in [("One", "links"), ("Two", "shorten")] {
        app.create(json!({ "custom_alias": alias })).await;
        app.visit(alias).await.leads_to(URL);
        app.delete(&format!("{route}/{alias}")).await.expect(204);
        app.visit(alias).await.is_page(410);
    }
    let app = app.restart(|_| {}).await;
    app.visit("ONE").await.is_page(410);
    for answer in [
        app.get("links/One").await,
        app.get("links/One/history").await,
        app.get("links/One/stats").await,
        app.edit("One", json!({ "paused": false })).await,
        app.delete("links/One").await,
    ] {
        answer.is_problem(410, "gone", "deleted");
    }
    app.try_create(json!({ "custom_alias": "one" })).await.is_problem(409, "alias_taken", "");
    app.visit("three").await.is_page(404);
    app.get("links/three").await.is_problem(404, "not_found", "link");
}

#[tokio::test]
async fn another_domain_is_never_taken_for_the_default_one() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "menu" })).await;
    app.delete("links/menu?domain=go.example").await.is_problem(404, "not_found", "domain");
    let create = app.post("links?domain=go.example", json!({ "url": URL })).await;
    create.is_problem(404, "not_found", "domain");
    app.get("links/menu?domain=SHO.RT").await.expect(200);
}

#[tokio::test]
async fn a_batch_answers_for_each_item_in_order() {
    let app = TestApp::start().await;
    let items = json!([
        { "url": URL, "custom_alias": "Menu" },
        { "url": "javascript:alert(1)" },
        { "url": OTHER_URL, "custom_alias": "menu" },
        { "url": URL, "titel": "typo" },
        [URL],
        { "url": OTHER_URL },
    ]);
    let batch = app.post("batch", json!({ "links": items })).await.expect(200);
    let problems = ["", "invalid_url", "alias_taken", "invalid_request", "invalid_request", ""];
    assert_eq!(batch.each("results", "code"), problems);
    app.visit("menu").await.leads_to(URL);
    app.visit(&batch.each("results", "short_code")[5]).await.leads_to(OTHER_URL);

    let too_many = json!({ "links": vec![json!({ "url": URL }); 1_001] });
    app.post("batch", too_many).await.is_problem(400, "invalid_request", "1000 links");
    assert_eq!(app.metric("hopwell_links_created_total").await, 2);
}

#[tokio::test]
async fn each_key_has_a_create_rate_and_a_batch_may_leave_it_in_debt() {
    let app = TestApp::with(|setup| setup.limit_each_key_to("3/day")).await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    app.create(json!({})).await;
    assert_eq!(app.create_many(5).await.len(), 5);
    let refused = app.try_create(json!({})).await;
    refused.is_problem(429, "rate_limited", "create_rate");
    let hours = refused.header("retry-after").parse::<u64>().unwrap().div_ceil(3_600);
    assert_eq!(hours, 4 * 8, "three tokens of debt and one to spend, at eight hours each");
    member.create(json!({})).await;
}
