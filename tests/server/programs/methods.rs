use crate::support::*;

async fn send(app: &TestApp, method: &str, path: &str, body: &str) -> Answer {
    let request = app.anonymous(method.parse().unwrap(), path).header("user-agent", BROWSER);
    Answer::to(request.body(body.to_owned())).await
}

#[tokio::test]
async fn a_307_or_308_passes_on_any_method_and_body() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "plain", "redirect_status": 308 })).await;
    app.create(json!({ "custom_alias": "query", "redirect_status": 307, "forward_query": true }))
        .await;
    app.create(json!({ "custom_alias": "usual" })).await;
    let large = "a".repeat(1 << 20);
    let requests = [
        ("POST", ""),
        ("POST", r#"{"password": "x"}"#),
        ("POST", "user=a&password=b"),
        ("POST", &large),
        ("PUT", "a"),
        ("DELETE", ""),
        ("OPTIONS", ""),
    ];
    for (method, body) in requests {
        let answer = send(&app, method, "plain", body).await.expect(308);
        assert_eq!(answer.header("location"), URL);
        assert!(answer.header("cache-control").contains("no-store"));
        assert_eq!(answer.header("connection") == "close", method == "PUT" || body == large);
        assert_eq!(
            send(&app, method, "query?a=1", body).await.expect(307).header("location"),
            format!("{URL}?a=1")
        );
    }
    eventually("they are counted", async || app.get("links/plain").await.json["clicks"] == 7).await;
    send(&app, "PUT", "usual", "").await.is_page(405);
    send(&app, "PUT", "unknown", "").await.is_page(404);
    let ending = json!({ "expires_at": app.service.now() + HOUR, "fallback_url": OTHER_URL });
    app.edit("plain", ending).await.expect(200);
    app.clock.advance(DAY);
    assert_eq!(send(&app, "PUT", "plain", "").await.expect(302).header("location"), OTHER_URL);
}

#[tokio::test]
async fn our_own_forms_keep_their_303_and_no_method_passes_a_gate() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "locked", "redirect_status": 307, "password": "secret" }))
        .await;
    app.create(json!({ "custom_alias": "once", "redirect_status": 307, "max_clicks": 1 })).await;
    for code in ["locked", "once"] {
        assert_eq!(
            send(&app, "PUT", code, "password=secret").await.expect(405).header("location"),
            ""
        );
        send(&app, "POST", code, "form=1&password=secret").await.expect(303);
    }
    // The form was still open when the password was removed.
    app.edit("locked", json!({ "password": null })).await;
    send(&app, "POST", "locked", "form=1&password=secret").await.expect(303);
}
