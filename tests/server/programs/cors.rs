use crate::support::*;

const ALLOWED: &str = "access-control-allow-origin";

async fn preflight(app: &TestApp, path: &str, headers: &str) -> Answer {
    let request = app.anonymous(Method::OPTIONS, path).header("origin", "https://app.example");
    let request = request.header("access-control-request-method", "PATCH");
    Answer::to(request.header("access-control-request-headers", headers)).await
}

#[tokio::test]
async fn the_apis_are_open_to_requests_with_a_key_and_never_to_cookies() {
    let app = TestApp::with(|setup| setup.config.anonymous = true).await;
    for (path, headers) in
        [("api/v1/links/a", "content-type,Authorization"), ("rest/v3/tags", "x-api-key")]
    {
        let answer = preflight(&app, path, headers).await.expect(204);
        assert_eq!(
            (answer.header(ALLOWED), answer.header("access-control-allow-headers")),
            ("*", headers)
        );
        assert_eq!(answer.header("access-control-allow-credentials"), "");
    }
    for (path, headers) in [("api/v1/links", "content-type"), ("-/keys", "authorization")] {
        assert_eq!(preflight(&app, path, headers).await.header(ALLOWED), "");
    }
    for caller in [Caller::clone(&app), app.with_key("a-key-that-is-not-known")] {
        let answer = caller.get("me").await;
        assert_eq!(answer.header(ALLOWED), "*");
        assert!(answer.header("access-control-expose-headers").contains("etag"));
    }
    let anonymous = app.anonymous(Method::POST, "api/v1/links").json(&json!({ "url": URL }));
    assert_eq!(Answer::to(anonymous).await.expect(201).header(ALLOWED), "");
    assert_eq!(app.admin_session().await.get("keys").await.header(ALLOWED), "");
}

#[tokio::test]
async fn a_script_can_fetch_a_short_link_but_not_read_its_pages() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "plain" })).await;
    app.create(json!({ "custom_alias": "cached", "redirect_status": 301 })).await;
    let fetch = async |path| {
        let answer =
            Answer::to(app.anonymous(Method::GET, path).header("origin", "https://app.example"))
                .await;
        (answer.status, answer.header(ALLOWED) == "*")
    };
    assert_eq!(fetch("plain").await, (302, true));
    assert_eq!(fetch("unknown").await, (404, true));
    assert_eq!(fetch("plain+").await, (200, false));
    assert_eq!(app.visit("plain").await.header(ALLOWED), "");
    assert_eq!(app.visit("cached").await.header(ALLOWED), "*");
    assert_eq!(preflight(&app, "plain", "x-own").await.expect(204).header(ALLOWED), "*");
}
