use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn only_a_plain_active_link_of_the_workspace_is_reused() {
    let app = TestApp::start().await;
    app.post("domains", json!({ "host": "go.example" })).await.expect(201);
    let workspace = app.add_workspace("Team").await;
    for unfit in [
        json!({ "paused": true }),
        json!({ "archived": true }),
        json!({ "password": "secret" }),
        json!({ "max_clicks": 1 }),
        json!({ "expires_at": "2999-01-01T00:00:00Z" }),
        json!({ "redirect_status": 301 }),
        json!({ "track_conversions": true }),
        json!({ "domain": "go.example" }),
        json!({ "owner_id": workspace }),
        json!({ "long_url": format!("{URL}more") }),
    ] {
        app.create(unfit).await;
    }
    app.put("external-links/1", json!({ "url": URL })).await.expect(201);
    app.delete(&format!("links/{}?bin=true", app.create(json!({})).await)).await.expect(204);

    let code = app.create(json!({ "reuse": true, "title": "First" })).await;
    let again =
        app.try_create(json!({ "reuse": true, "long_url": "EXAMPLE.com" })).await.expect(200);
    assert_eq!((again.string("short_code"), again.string("title")), (code.clone(), "First".into()));
    // The existing link would not do what these ask for.
    for mut more in [
        json!({ "password": "secret" }),
        json!({ "max_clicks": 1 }),
        json!({ "custom_alias": "a" }),
    ] {
        more["reuse"] = true.into();
        assert_ne!(app.create(more).await, code);
    }
    app.try_create(json!({ "reuse": true, "custom_alias": "A" })).await.expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_old_link_is_found_and_racing_requests_share_one() {
    let app = TestApp::start().await;
    let old = app.create(json!({ "long_url": OTHER_URL })).await;
    app.create_many(600).await;
    let found = app.try_create(json!({ "long_url": OTHER_URL, "reuse": true })).await.expect(200);
    assert_eq!(found.string("short_code"), old);

    let body = json!({ "url": format!("{URL}new"), "reuse": true });
    let answers = join_all((0..8).map(|_| app.post("links", body.clone()))).await;
    assert_eq!(answers.iter().filter(|answer| answer.status == 201).count(), 1);
    let batch = app.post("batch", json!({ "links": [body, body] })).await;
    assert_eq!(
        batch.each("results", "short_code"),
        [0, 1].map(|n| answers[n].string("short_code"))
    );
}

#[tokio::test]
async fn a_link_near_the_end_of_its_default_lifetime_and_a_strangers_are_not_reused() {
    let app = TestApp::with(|setup| {
        (setup.config.default_ttl, setup.config.anonymous) = (Some(10 * DAY), true)
    })
    .await;
    app.create(json!({})).await;
    app.clock.advance(4 * DAY);
    app.try_create(json!({ "reuse": true })).await.expect(200);
    app.clock.advance(2 * DAY);
    app.try_create(json!({ "reuse": true })).await.expect(201);
    let anonymous =
        app.anonymous(Method::POST, "api/v1/links").json(&json!({ "url": URL, "reuse": true }));
    Answer::to(anonymous).await.is_problem(403, "forbidden", "needs an account");
}

#[tokio::test]
async fn an_idempotency_key_holds_the_link_that_was_reused() {
    let app = TestApp::start().await;
    let send = async |key: &str, url: &str| {
        let request = app.api(Method::POST, "links").header("idempotency-key", key);
        Answer::to(request.json(&json!({ "url": url, "reuse": true }))).await
    };
    let code = send("made", URL).await.expect(201).string("short_code");
    send("found", URL).await.expect(200);
    app.edit(&code, json!({ "paused": true })).await.expect(200);
    app.create(json!({})).await;
    app.create(json!({ "long_url": OTHER_URL })).await;
    for key in ["made", "found"] {
        assert_eq!(send(key, URL).await.expect(200).string("short_code"), code);
        send(key, OTHER_URL).await.expect(422);
    }
}
