//! What is counted, and how it gets to storage.

use hopwell_testkit::samples::time;

use crate::support::*;

const STORED: &str = "hopwell_clicks_stored_total";
const DROPPED: &str = "hopwell_clicks_dropped_total";
const SPOOLED: &str = "hopwell_click_spool_depth";

/// People and bots, at any time.
async fn totals(app: &TestApp) -> Value {
    let report = app.get("stats?from=2030-01-01").await.expect(200).json;
    json!([report["clicks"], report["bot_clicks"]])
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
    assert_eq!(totals(&app).await, json!([3, 2]));
    assert_eq!(app.get("links/Menu").await.json["clicks"], 3);
    assert_eq!(app.get("links").await.json["links"][0]["clicks"], 3);
}

#[tokio::test]
async fn a_batch_whose_acknowledgement_is_lost_counts_once() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.chaos.acknowledgements_lost.set(true);
    app.visit(&code).await.leads_to(URL);
    eventually("the batch has been sent again", async || app.chaos.batches() > 1).await;
    app.visit(&code).await.leads_to(URL);
    app.metric_reaches(SPOOLED, 2).await;

    app.chaos.acknowledgements_lost.set(false);
    app.metric_reaches(SPOOLED, 0).await;
    assert_eq!(totals(&app).await, json!([2, 0]));
    assert_eq!((app.metric(STORED).await, app.metric(DROPPED).await), (2, 0));
}

#[tokio::test]
async fn clicks_outlast_an_outage_and_a_restart_in_the_spool() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.chaos.sink_down.set(true);
    app.visit(&code).await.leads_to(URL);
    let app = app.restart(|_| {}).await;
    assert_eq!((app.metric(SPOOLED).await, totals(&app).await), (1, json!([0, 0])));

    // With the store and the spool both down, clicks wait in memory.
    app.chaos.spool_down.set(true);
    app.visit(&code).await.leads_to(URL);
    app.chaos.sink_down.set(false);
    app.metric_reaches(STORED, 2).await;
    assert_eq!(totals(&app).await, json!([2, 0]));
}

#[tokio::test]
async fn a_sink_that_hangs_is_given_up_on() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.chaos.next_batch.arm();
    app.visit(&code).await.leads_to(URL);
    app.metric_reaches(STORED, 1).await;
    assert_eq!(totals(&app).await, json!([1, 0]));
}

#[tokio::test]
async fn the_spool_is_bounded_in_size_and_age_and_counts_what_it_drops() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.chaos.sink_down.set(true);
    app.visit(&code).await.leads_to(URL);
    let app = app.restart(|setup| setup.config.spool_bytes = 0).await;
    app.visit(&code).await.leads_to(URL);
    app.metric_reaches("hopwell_shed_total{reason=\"click_spool_full\"}", 1).await;

    assert_eq!(app.metric(DROPPED).await, 1);

    // The batch grows too old unseen, and the last server finds it as soon as it starts.
    let chaos = app.chaos.clone();
    chaos.spool_unreadable.set(true);
    app.clock.advance(4 * DAY + HOUR);
    let app = app.restart(|_| {}).await;
    app.clock.advance(3 * DAY + HOUR);
    chaos.sink_down.set(false);
    let app = app.restart(|_| chaos.spool_unreadable.set(false)).await;
    app.metric_reaches("hopwell_shed_total{reason=\"click_too_old\"}", 1).await;
    assert_eq!((app.metric(DROPPED).await, app.metric(SPOOLED).await), (1, 0));
}

#[tokio::test]
async fn a_deleted_links_clicks_are_erased_even_those_on_their_way() {
    let app = TestApp::start().await;
    let (spooled, queued) = (app.create(json!({})).await, app.create(json!({})).await);
    app.chaos.sink_down.set(true);
    app.visit(&spooled).await.leads_to(URL);
    app.delete(&format!("links/{spooled}")).await.expect(204);
    app.metric_reaches(SPOOLED, 1).await;
    app.chaos.sink_down.set(false);
    app.metric_reaches(STORED, 1).await;

    app.visit(&queued).await.leads_to(URL);
    app.delete(&format!("links/{queued}")).await.expect(204);
    let app = app.restart(|_| {}).await;
    assert!(app.chaos.batches() >= 2);
    assert_eq!(app.chaos.real.analytics.top_links(time(0), 10).await, Ok(vec![]));
}

#[tokio::test]
async fn erasing_outlasts_an_outage_and_a_restart() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.chaos.sink_down.set(true);
    app.visit(&code).await.leads_to(URL);
    app.delete(&format!("links/{code}")).await.expect(204);
    let app = app.restart(|_| {}).await;
    app.chaos.sink_down.set(false);
    app.metric_reaches(STORED, 1).await;
    let analytics = &app.chaos.real.analytics;
    let is_erased = async || analytics.top_links(time(0), 10).await == Ok(vec![]);
    eventually("the click is erased", is_erased).await;
}

#[tokio::test]
async fn old_clicks_are_erased_but_stay_in_the_links_total() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    for _ in 0..2 {
        app.visit(&code).await.leads_to(URL);
        app.clock.advance(2 * DAY);
    }
    let keep_for_3_days = |setup: &mut Setup| setup.config.click_retention = Some(3 * DAY);
    let app = app.restart(keep_for_3_days).await;
    assert_eq!(totals(&app).await, json!([1, 0]));

    let app = app.after_the_erasure_delay(keep_for_3_days).await;
    let keeping_all = app.second_node().await;
    eventually("it has been erased", async || totals(&keeping_all).await == json!([1, 0])).await;
    assert_eq!(app.get(&format!("links/{code}")).await.json["clicks"], 2);
}

#[tokio::test]
async fn a_real_new_referrer_gets_its_name_after_600_junk_ones() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    let come_from = async |host: &str| {
        let visit = app.anonymous(Method::GET, &code).header("user-agent", BROWSER);
        Answer::to(visit.header("referer", format!("https://{host}/"))).await.leads_to(URL);
    };
    for n in 0..600 {
        come_from(&format!("junk-{n}.example")).await;
    }
    app.metric_reaches(STORED, 600).await;
    for _ in 0..20 {
        come_from("news.example").await;
    }
    app.metric_reaches(STORED, 620).await;
    let top = app.get("stats").await.json["breakdowns"]["referrer"][0].take();
    assert_eq!(top["value"], "news.example");
    // Its first click may have come in a batch by itself.
    assert!(top["clicks"].as_u64() >= Some(19), "{top}");
}
