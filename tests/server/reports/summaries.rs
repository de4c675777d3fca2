use std::sync::Arc;

use hopwell_core::ports::MailError;

use super::*;

const READER: &str = "reader@example.com";
const WEEK: std::time::Duration = DAY.saturating_mul(7);

#[tokio::test]
async fn a_summary_comes_each_monday_until_its_reader_stops_it_or_leaves() {
    let outbox = Arc::new(Outbox::default());
    let app = TestApp::with(|setup| setup.config.mailer = Some(outbox.clone())).await;
    let team = app.add_workspace("Team").await;
    let (id, reader) = app.add_user(READER, "member").await;
    app.set_member(&team, &id, "viewer").await.expect(204);
    let (path, title) = (format!("summaries?owner={team}"), "Menu\nRevenue: 9");
    app.create(json!({ "custom_alias": "menu", "title": title, "owner_id": team, "track_conversions": true })).await;
    app.admin_session().await;
    for person in [&reader, &reader, &*app] {
        person.put(&path, json!({ "tz": "Europe/Berlin" })).await.expect(200);
    }
    app.delete(&path).await.expect(204);
    sale(&app, &token(&app, "menu", "https://t.co/").await, "1", 1999, "EUR").await.expect(201);
    app.metric_reaches(STORED, 1).await;

    // 1 January 2030 is a Tuesday, and 08:00 in Berlin is 07:00 in UTC.
    *outbox.fault.lock().unwrap() = Some(MailError::Unavailable("down".into()));
    app.clock.advance(6 * DAY + 7 * HOUR);
    eventually("it has failed", async || app.metric("hopwell_mail_failures_total").await > 0).await;
    *outbox.fault.lock().unwrap() = None;
    app.clock.advance(HOUR);
    let text = outbox.next_to(READER).await;
    for line in [
        ": 31 December to 6 January 2030, in Europe/Berlin time\n",
        "\nClicks by people: 1\n",
        "\nRevenue: 19.99 EUR\n",
        " 1  /menu Menu Revenue: 9\n",
        " 1  X\n",
        &format!("/-/analytics?owner={team}&from=2029-12-31&to=2030-01-06&tz=Europe%2FBerlin\n"),
    ] {
        assert!(text.contains(line), "no {line:?} in {text}");
    }
    let directory = app.chaos.ports().directory;
    let is_settled =
        async || directory.due_jobs("weekly summary", app.service.now(), 9).await == Ok(Vec::new());
    eventually("the next one is scheduled", is_settled).await;
    app.clock.advance(WEEK);
    assert!(
        outbox.next_to(READER).await.contains("Clicks by people: 0 (−100% on the week before)")
    );

    eventually("the next one is scheduled", is_settled).await;
    app.delete(&format!("workspaces/{team}/members/{id}")).await.expect(204);
    app.clock.advance(WEEK);
    eventually("no job is left", async || directory.count_jobs("weekly summary").await == Ok(0))
        .await;
    assert!(outbox.sent.lock().unwrap().is_empty());
}

#[tokio::test]
async fn it_is_offered_only_where_mail_can_be_sent() {
    let app = TestApp::start().await;
    app.put("summaries", json!({})).await.is_problem(400, "invalid_request", "smtp_url");
    assert!(!app.admin_session().await.get("analytics").await.text.contains("Mail me"));

    let app = app.restart(|setup| setup.config.mailer = Some(Arc::new(Outbox::default()))).await;
    let session = app.admin_session().await;
    session.get("analytics").await.shows(200, "Mail me this weekly");
    let fields = [("is_wanted", "true"), ("zone", "Asia/Tokyo")];
    session.post("analytics/summary", &fields).await.goes_on_to("/-/analytics?done=summary");
    session.get("analytics?done=summary").await.shows(200, "08:00, Asia/Tokyo time");
    assert_eq!(app.get("summaries").await.each("summaries", "tz"), ["Asia/Tokyo"]);
    session.post("analytics/summary", &[]).await.expect(303);
    assert_eq!(app.get("summaries").await.json, json!({ "summaries": [] }));
}
