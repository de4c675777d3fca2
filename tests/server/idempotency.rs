use std::collections::HashSet;

use futures_util::future::join_all;

use crate::support::*;

async fn post_once(caller: &Caller, path: &str, key: &str, body: impl ToString) -> Answer {
    let request = caller.api(Method::POST, path).header("idempotency-key", key);
    Answer::to(request.body(body.to_string())).await
}

async fn create_once(caller: &Caller, key: &str, body: impl ToString) -> Answer {
    post_once(caller, "shorten", key, body).await
}

async fn link_count(caller: &Caller) -> usize {
    caller.get("links").await.each("links", "short_code").len()
}

#[tokio::test(flavor = "multi_thread")]
async fn all_32_callers_who_race_with_one_key_get_one_link() {
    let app = TestApp::start().await;
    let nodes = [&app, &app.second_node().await];
    for (key, alias) in [("generated", None), ("chosen", Some("sale"))] {
        let body = json!({ "url": URL, "custom_alias": alias });
        let race = (0..32).map(async |n| {
            let app = nodes[n % 2];
            let code = create_once(app, key, &body).await.expect(201).string("short_code");
            app.visit(&code).await.leads_to(URL);
            code
        });
        assert_eq!(HashSet::<_>::from_iter(join_all(race).await).len(), 1);
    }
    assert_eq!(link_count(&app).await, 2);
}

#[tokio::test]
async fn a_key_is_bound_to_its_caller_and_its_body_for_a_day() {
    let app = TestApp::start().await;
    let body = json!({ "url": URL, "expires_at": "2030-01-01T00:30:00Z" });
    let first = create_once(&app, "k", &body).await.expect(201).string("short_code");
    let (_, member) = app.add_user("member@example.com", "member").await;
    assert_ne!(create_once(&member, "k", &body).await.expect(201).string("short_code"), first);

    let app = app.restart(|_| {}).await;
    app.clock.advance(DAY - SECOND);
    let respaced = format!(r#"{{ "url": "{URL}",  "expires_at": "2030-01-01T00:30:00Z" }}"#);
    assert_eq!(create_once(&app, "k", respaced).await.expect(201).string("short_code"), first);
    let other = json!({ "url": OTHER_URL });
    create_once(&app, "k", &other).await.is_problem(422, "idempotency_mismatch", "another body");
    app.clock.advance(SECOND);
    assert_ne!(create_once(&app, "k", &other).await.expect(201).string("short_code"), first);
    create_once(&app, &"k".repeat(256), other).await.is_problem(400, "invalid_request", "255");
}

#[tokio::test]
async fn a_repeat_completes_a_create_whose_outcome_was_unknown() {
    let app = TestApp::start().await;
    app.chaos.acknowledgements_lost.set(true);
    create_once(&app, "k", json!({ "url": URL })).await.is_problem(503, "unavailable", "");
    app.chaos.acknowledgements_lost.set(false);
    let code = create_once(&app, "k", json!({ "url": URL })).await.expect(201).string("short_code");
    assert_eq!(app.get("links").await.each("links", "short_code"), [code]);
}

#[tokio::test]
async fn a_repeat_does_not_bring_back_a_deleted_link() {
    let app = TestApp::start().await;
    let code = create_once(&app, "k", json!({ "url": URL })).await.string("short_code");
    app.delete(&format!("links/{code}")).await.expect(204);
    create_once(&app, "k", json!({ "url": URL })).await.is_problem(410, "gone", "deleted");
    assert_eq!(link_count(&app).await, 0);
}

#[tokio::test]
async fn a_refused_request_leaves_its_key_unused() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "taken" })).await;
    create_once(&app, "k", json!({ "url": URL, "custom_alias": "taken" })).await.expect(409);
    create_once(&app, "k", json!({ "url": URL, "custom_alias": "free" })).await.expect(201);
}

#[tokio::test]
async fn so_does_one_that_loses_its_alias_at_the_last_moment() {
    let app = TestApp::start().await;
    let wanted = json!({ "url": URL, "custom_alias": "sale" });
    app.chaos.next_read.arm();
    let (lost, ()) = tokio::join!(create_once(&app, "k", &wanted), async {
        app.chaos.next_read.holding().await;
        app.create(json!({ "custom_alias": "sale" })).await;
        app.chaos.next_read.release();
    });
    lost.is_problem(409, "alias_taken", "");
    app.delete("links/sale").await.expect(204);
    create_once(&app, "k", &wanted).await.expect(409);
    create_once(&app, "k", json!({ "url": URL, "custom_alias": "free" })).await.expect(201);
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_repeats_are_charged_once() {
    let app = TestApp::with(|setup| setup.limit_each_key_to("1/day")).await;
    for answer in join_all((0..32).map(|_| create_once(&app, "k", json!({ "url": URL })))).await {
        answer.expect(201);
    }
    assert_eq!(app.metric("hopwell_ids_left").await, 999);
    post_once(&app, "batch", "k", json!({ "links": [{ "url": URL }] })).await.expect(422);
}

#[tokio::test]
async fn a_batch_can_be_repeated_and_is_charged_once() {
    let app = TestApp::with(|setup| setup.limit_each_key_to("1/day")).await;
    let items = json!([{ "url": URL }, { "url": "" }, { "url": URL, "custom_alias": "a" }]);
    let first = post_once(&app, "batch", "k", json!({ "links": items })).await.expect(200);
    assert_eq!(post_once(&app, "batch", "k", json!({ "links": items })).await.json, first.json);
    post_once(&app, "batch", "k", json!({ "links": [items[0]] })).await.expect(422);
    assert_eq!(link_count(&app).await, 2);
}
