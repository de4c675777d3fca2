use hopwell_core::{Entry, Fate};
use hopwell_testkit::samples::key;

use crate::support::*;

const IN_AN_HOUR: &str = "2030-01-01T01:00:00Z";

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
async fn an_expired_link_can_be_edited_and_revived() {
    let app = TestApp::start().await;
    let code = app.create(json!({ "expires_at": IN_AN_HOUR })).await;
    app.clock.advance(89 * DAY);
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
}

#[tokio::test]
async fn the_sweeper_cuts_what_is_past_its_retention_and_keeps_the_code_taken() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "old", "expires_at": IN_AN_HOUR })).await;
    app.create(json!({ "custom_alias": "recent", "expires_at": "2030-01-01T01:00:01Z" })).await;
    app.clock.advance(90 * DAY + HOUR);
    assert_eq!(app.get("links").await.each("links", "short_code"), ["recent"]);

    let app = app.restart(|_| {}).await;
    becomes_tombstone(&app, "old").await;
    app.get("links/recent").await.expect(200);
    app.visit("old").await.is_page(410);
    app.try_create(json!({ "custom_alias": "old" })).await.is_problem(409, "alias_taken", "");
}

#[tokio::test]
async fn a_read_that_meets_a_long_expired_link_has_it_swept() {
    let app = TestApp::start().await;
    let [met, unmet] = ["met", "unmet"];
    for alias in [met, unmet] {
        app.create(json!({ "custom_alias": alias, "expires_at": IN_AN_HOUR })).await;
    }
    app.clock.advance(91 * DAY);
    app.edit(met, json!({ "expires_at": null })).await.is_problem(410, "gone", "expired");
    becomes_tombstone(&app, met).await;
    assert!(matches!(app.chaos.real.links.get(&key(unmet)).await, Ok(Some(Entry::Live(_)))));
}
