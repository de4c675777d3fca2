//! Shortening without a key.

use super::*;

const FROM: &str = "203.0.113.1";

async fn open() -> TestApp {
    TestApp::with(|setup| {
        behind_a_proxy(setup);
        setup.config.anonymous = true;
    })
    .await
}

#[tokio::test]
async fn nobody_may_unless_the_operator_says_so() {
    let app = TestApp::start().await;
    app.post_from(FROM, "shorten", json!({ "url": URL })).await.expect(401);
    let guest = Session::guest(&app);
    guest.post_only("shorten", &[("long_url", URL)]).await.shows(403, "only for its users");
    app.visit("").await.leads_to("/-/");
}

#[tokio::test]
async fn a_stranger_can_make_one_link_at_a_time_and_do_nothing_else() {
    let app = open().await;
    let link = app.post_from(FROM, "shorten", json!({ "url": URL })).await.expect(201);
    let code = link.string("short_code");
    assert!(link.json["owner_id"].is_null());
    app.visit(&code).await.leads_to(URL);
    assert_eq!(app.get("links?owner=anonymous").await.each("links", "short_code"), [code.as_str()]);

    app.with_key("revoked").try_link_to(URL).await.expect(401);
    app.post_from(FROM, "batch", json!({ "links": [] })).await.expect(401);
    for method in [Method::GET, Method::PATCH, Method::DELETE] {
        Answer::to(app.anonymous(method, &format!("api/v1/links/{code}"))).await.expect(401);
    }
    let (_, member) = app.add_user("member@example.com", "member").await;
    member.edit(&code, json!({ "url": OTHER_URL })).await.expect(403);
}

#[tokio::test]
async fn a_stranger_cannot_point_at_a_private_address_or_another_shortener() {
    let app = open().await;
    for (url, cause) in [
        ("http://2130706433/", "private"),
        ("http://[::ffff:192.168.0.1]/", "private"),
        ("http://printer.local/", "private"),
        ("https://BIT.ly./abc", "shortener"),
    ] {
        let refused = app.post_from(FROM, "shorten", json!({ "url": url })).await;
        refused.is_problem(400, "unsafe_url", cause);
        app.link_to(url).await;
    }
}

#[tokio::test]
async fn an_alias_needs_the_operators_leave() {
    let (app, body) = (open().await, json!({ "url": URL, "custom_alias": "bank" }));
    app.post_from(FROM, "links", body.clone()).await.is_problem(400, "invalid_alias", "account");
    assert!(!app.visit("").await.text.contains("name=\"alias\""));
    let app = app
        .restart(|setup| (setup.config.anonymous, setup.config.anonymous_aliases) = (true, true));
    let app = app.await;
    app.visit("").await.shows(200, "name=\"alias\"");
    app.post_from(FROM, "links", body).await.expect(201);
}

#[tokio::test]
async fn idempotency_keys_are_not_shared_between_strangers() {
    let app = open().await;
    let code = async |address| {
        let request = app.anonymous(Method::POST, "api/v1/links").json(&json!({ "url": URL }));
        let request = request.header("x-forwarded-for", address).header("idempotency-key", "1");
        Answer::to(request).await.expect(201).string("short_code")
    };
    assert_eq!(code(FROM).await, code(FROM).await);
    assert_ne!(code(FROM).await, code("203.0.113.2").await);
}

#[tokio::test]
async fn the_front_page_shortens_without_a_cookie_and_keeps_what_it_refuses() {
    let app = open().await;
    let front = app.visit("").await;
    assert_eq!(front.header("set-cookie"), "");
    let once = front.between("name=\"once\" value=\"", "\"").unwrap();
    let guest = Session::guest(&app);
    for _ in 0..2 {
        guest
            .post_only("shorten", &[("long_url", URL), ("once", once)])
            .await
            .shows(201, "sho.rt/");
    }
    assert_eq!(app.get("links?owner=anonymous").await.each("links", "long_url"), [URL]);
    let refused = guest.post_only("shorten", &[("long_url", "http://10.0.0.1/\"x")]).await;
    refused.faults(400, "long_url", "private");
    refused.shows(400, "value=\"http://10.0.0.1/&#34;x\"");
}

#[tokio::test]
async fn another_site_cannot_use_its_visitors_addresses() {
    let app = open().await;
    for path in ["api/v1/shorten", "api/v1/reports", "-/shorten", "-/report"] {
        let request = app.anonymous(Method::POST, path).header("sec-fetch-site", "cross-site");
        let refused = Answer::to(request.json(&json!({ "url": URL }))).await.expect(403);
        assert!(refused.text.contains("another site"), "{path}");
    }
}
