use hopwell_core::{Entry, Fate};
use hopwell_testkit::samples::key;

use crate::support::*;

const IN_AN_HOUR: &str = "2030-01-01T01:00:00Z";

fn keep_for_90_days(setup: &mut Setup) {
    setup.config.expired_retention = Some(90 * DAY);
}

async fn becomes_tombstone(app: &TestApp, code: &str) {
    let tombstone = Ok(Some(Entry::Tombstone(key(code), Fate::Expired)));
    eventually("it is swept", async || app.chaos.real.links.get(&key(code)).await == tombstone)
        .await;
}

#[tokio::test]
async fn a_cached_link_expires_on_time() {
    let app = TestApp::start().await;
    let code = app.create(json!({ "expires_at": IN_AN_HOUR })).await;
    app.visit(&code).await.leads_to(URL);
    let instant = SECOND / 1_000_000;
    app.clock.advance(HOUR - instant);
    app.visit(&code).await.leads_to(URL);
    app.clock.advance(instant);
    app.visit(&code).await.is_page(410);
    assert_eq!(app.chaos.reads(), 1);
}

#[tokio::test]
async fn an_expired_link_is_kept_for_ever_and_can_be_edited_and_revived() {
    let app = TestApp::start().await;
    let code = app.create(json!({ "expires_at": IN_AN_HOUR })).await;
    app.clock.advance(9_000 * DAY);
    let app = app.after_the_erasure_delay(|_| {}).await;
    app.visit(&code).await.is_page(410);
    let retitled = app.edit(&code, json!({ "title": "Old", "expires_at": IN_AN_HOUR })).await;
    assert_eq!(retitled.string("status"), "expired");
    let past = json!({ "expires_at": "2030-01-02T00:00:00Z" });
    app.edit(&code, past).await.is_problem(400, "invalid_request", "past");
    app.edit(&code, json!({ "expires_at": null })).await.expect(200);
    app.visit(&code).await.leads_to(URL);
}

#[tokio::test]
async fn the_default_lifetime_is_for_links_without_an_expiry() {
    let app = TestApp::with(|setup| setup.config.default_ttl = Some(90 * DAY)).await;
    assert_eq!(app.try_create(json!({})).await.string("expires_at"), "2030-04-01T00:00:00Z");
    let own = app.try_create(json!({ "expires_at": IN_AN_HOUR })).await;
    assert_eq!(own.string("expires_at"), IN_AN_HOUR);
    let never = app.try_create(json!({ "expires_at": null })).await.expect(201);
    assert_eq!(never.json["expires_at"], Value::Null);
    let batch = json!({ "links": [{ "url": URL, "expires_at": null }, { "url": URL }] });
    assert_eq!(
        app.post("batch", batch).await.each("results", "expires_at"),
        ["", "2030-04-01T00:00:00Z"]
    );
}

#[tokio::test]
async fn the_sweeper_cuts_what_is_past_its_retention_and_keeps_the_code_taken() {
    let app = TestApp::with(keep_for_90_days).await;
    app.create(json!({ "custom_alias": "old", "expires_at": IN_AN_HOUR })).await;
    app.create(json!({ "custom_alias": "recent", "expires_at": "2030-01-01T01:00:01Z" })).await;
    app.clock.advance(90 * DAY + HOUR);
    assert_eq!(app.get("links").await.each("links", "short_code"), ["recent"]);
    app.edit("old", json!({ "expires_at": null })).await.is_problem(410, "gone", "expired");

    let app = app.after_the_erasure_delay(keep_for_90_days).await;
    becomes_tombstone(&app, "old").await;
    assert!(matches!(app.chaos.real.links.get(&key("recent")).await, Ok(Some(Entry::Live(_)))));
    app.visit("old").await.is_page(410);
    app.try_create(json!({ "custom_alias": "old" })).await.is_problem(409, "alias_taken", "");
}

#[tokio::test]
async fn a_links_page_names_the_day_on_which_it_is_erased() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "sale", "expires_at": IN_AN_HOUR })).await;
    let page = app.admin_session().await.get("links/sale").await.expect(200);
    assert!(!page.text.contains("will be erased on"));

    let app = app.restart(keep_for_90_days).await;
    let session = Session::signed_in(&app, ADMIN_EMAIL).await;
    session.get("links/sale").await.shows(200, "will be erased on 1 Apr 2030");
}
