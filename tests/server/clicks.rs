use hopwell_testkit::samples::time;

use crate::support::*;

const STORED: &str = "hopwell_clicks_stored_total";

fn totals(clicks: u64, bot_clicks: u64) -> Value {
    json!({ "clicks": clicks, "bot_clicks": bot_clicks })
}

#[tokio::test]
async fn people_are_counted_apart_from_bots_and_the_rest_not_at_all() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "Menu" })).await;
    let browser = |method| app.anonymous(method, "Menu").header("user-agent", BROWSER);
    for request in [
        browser(Method::HEAD),
        browser(Method::GET).header("sec-purpose", "prefetch;prerender"),
        app.anonymous(Method::GET, "Menu"),
        app.anonymous(Method::GET, "Menu").header("user-agent", "Slackbot-LinkExpanding 1.0"),
        browser(Method::GET),
    ] {
        Answer::to(request).await.leads_to(URL);
    }
    app.visit("MENU.").await.leads_to(URL);
    app.visit("Menu").await.leads_to(URL);
    app.edit("Menu", json!({ "paused": true })).await.expect(200);
    app.visit("Menu").await.expect(404);

    let app = app.restart(|_| {}).await;
    assert_eq!(app.get("links/Menu/stats").await.json, totals(3, 2));
    assert_eq!(app.get("links/Menu").await.json["clicks"], 3);
    assert_eq!(app.get("links").await.json["links"][0]["clicks"], 3);
}

#[tokio::test]
async fn totals_cover_a_period_and_the_callers_own_links() {
    let app = TestApp::start().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let tagged = app.create(json!({ "tags": ["print"] })).await;
    let plain = app.create(json!({})).await;
    for _ in 0..5 {
        app.create_many(1_000).await;
    }
    app.visit(&tagged).await.leads_to(URL);
    app.clock.advance(31 * DAY);
    for code in [&tagged, &plain, &member.create(json!({})).await] {
        app.visit(code).await.leads_to(URL);
    }
    app.metric_reaches(STORED, 4).await;

    for (query, clicks) in [
        ("", 2),
        ("tag=print", 1),
        ("from=2030-01-01T01:00:00+01:00", 3),
        ("to=2030-01-02T00:00:00Z", 1),
    ] {
        assert_eq!(app.get(&format!("stats?{query}")).await.json, totals(clicks, 0), "{query}");
    }
    assert_eq!(member.get("stats").await.json, totals(1, 0));
    assert_eq!(app.get(&format!("links/{tagged}")).await.json["clicks"], 2);
    for (query, cause) in [
        ("from=2030-01-01", "offset"),
        ("from=2030-01-02T00:00:00Z&to=2030-01-01T00:00:00Z", "before"),
        ("country=GB", "country"),
    ] {
        app.get(&format!("stats?{query}")).await.is_problem(400, "invalid_request", cause);
    }
}

#[tokio::test]
async fn a_batch_that_is_sent_again_counts_once_and_later_clicks_wait_for_it() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.chaos.acknowledgements_lost.set(true);
    app.visit(&code).await.leads_to(URL);
    eventually("the batch has failed", async || app.chaos.batches() > 0).await;
    app.visit(&code).await.leads_to(URL);
    assert_eq!(app.metric("hopwell_click_queue_depth").await, 2);

    app.chaos.acknowledgements_lost.set(false);
    app.metric_reaches("hopwell_click_queue_depth", 0).await;
    assert_eq!(app.get("stats").await.json, totals(2, 0));
    assert_eq!(app.metric("hopwell_clicks_dropped_total").await, 0);
}

#[tokio::test]
async fn a_deleted_links_clicks_are_erased_even_those_on_their_way() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.visit(&code).await.leads_to(URL);
    app.delete(&format!("links/{code}")).await.expect(204);
    let app = app.restart(|_| {}).await;
    assert_eq!(app.chaos.batches(), 1);
    assert_eq!(app.chaos.real.analytics.top_links(time(0), 10).await, Ok(vec![]));
}
