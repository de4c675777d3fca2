//! A clock that is wrong for a while erases nothing.

use hopwell_testkit::samples::time;

use crate::support::*;

fn with_short_retentions(setup: &mut Setup) {
    setup.config.expired_retention = Some(90 * DAY);
    setup.config.click_retention = Some(90 * DAY);
}

#[tokio::test]
async fn two_days_with_the_clock_a_year_ahead_erase_no_link_click_or_session() {
    // Pass the delay that holds erasures back after the first start.
    let app = TestApp::start().await.after_the_erasure_delay(with_short_retentions).await;
    let session = app.admin_session().await;
    let code = app.create(json!({ "expires_at": "2030-07-01T00:00:00Z" })).await;
    let create_once = async |app: &TestApp| {
        let request = app.api(Method::POST, "links").header("idempotency-key", "once");
        Answer::to(request.json(&json!({ "url": URL }))).await.string("short_code")
    };
    let made_once = create_once(&app).await;
    app.visit(&code).await.leads_to(URL);
    app.metric_reaches("hopwell_clicks_stored_total", 1).await;
    app.chaos.sink_down.set(true);
    app.visit(&code).await.leads_to(URL);
    app.metric_reaches("hopwell_click_spool_depth", 1).await;

    app.clock.jump_days(365);
    let app = app.restart(with_short_retentions).await;
    app.clock.advance(2 * DAY);
    let app = app.restart(with_short_retentions).await;
    app.visit(&code).await.is_page(410);
    app.get(&format!("links/{code}")).await.expect(410);
    app.chaos.sink_down.set(false);
    app.metric_reaches("hopwell_clicks_stored_total", 1).await;

    app.clock.jump_days(-367);
    let app = app.restart(with_short_retentions).await;
    assert_eq!(app.get(&format!("links/{code}/stats")).await.expect(200).json["clicks"], 2);
    assert_eq!(create_once(&app).await, made_once);
    let page = app.anonymous(Method::GET, "-/").header("cookie", session.cookie_header());
    Answer::to(page).await.expect(200);
    app.visit(&code).await.leads_to(URL);

    // The wrong readings are forgotten, and are not confirmed later.
    let app = app.after_the_erasure_delay(with_short_retentions).await;
    app.visit(&code).await.leads_to(URL);
}

#[tokio::test]
async fn a_backup_that_only_a_wrong_clock_made_due_pushes_none_out() {
    let daily = |setup: &mut Setup| {
        setup.back_up_when_asked();
        setup.config.backups.as_mut().unwrap().every = Some(DAY);
    };
    let backups_after_a_start = async |app: TestApp| {
        let app = app.restart(daily).await;
        let now = app.service.now().as_second() as u64;
        app.metric_reaches("hopwell_last_backup_timestamp_seconds", now).await;
        (app.get("backups").await.each("backups", "taken_at"), app)
    };
    let (mut kept, mut app) = backups_after_a_start(TestApp::start().await).await;
    for _ in 0..2 {
        app.clock.advance(DAY);
        (kept, app) = backups_after_a_start(app).await;
    }
    assert_eq!(kept, [2, 1].map(|day| time(day * 86_400).to_string()));

    app.clock.jump_days(365);
    assert_eq!(backups_after_a_start(app).await.0[1..], kept);
}
