use std::sync::Arc;

use hopwell_core::{JobId, ports::Job};

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn an_event_is_retried_with_its_id_within_seconds_and_can_be_sent_again() {
    let (app, receiver, path) = hooked(CHANGES).await;
    let deliveries = format!("{path}/deliveries");
    receiver.answer_with(302);
    app.create(json!({})).await;
    field_becomes(&app, &deliveries, "/deliveries/0/state", json!("retrying")).await;
    let failed = &app.get(&deliveries).await.json["deliveries"][0];
    assert_eq!(json!([failed["status"], failed["answer"]]), json!([302, "<b>\u{FFFD}302</b>"]));
    assert!(app.get(&path).await.json["failing_since"].is_string());

    receiver.answer_with(204);
    app.clock.advance(4 * SECOND);
    field_becomes(&app, &deliveries, "/deliveries/0/state", json!("delivered")).await;
    let again = app
        .post(&format!("{deliveries}/{}/resend", failed["id"].as_str().unwrap()), json!({}))
        .await;
    assert_eq!(
        json!([again.json["attempts"], app.get(&path).await.json["failing_since"]]),
        json!([3, null])
    );
    let sent = Vec::from_iter(
        receiver.received().into_iter().map(|it| (json!(it.headers["webhook-id"]), it.body)),
    );
    assert_eq!(sent, vec![(failed["id"].clone(), sent[0].1.clone()); 3]);
}

#[tokio::test(flavor = "multi_thread")]
async fn after_three_days_the_webhook_is_paused_and_its_owner_told() {
    let (outbox, receiver) = (Arc::new(Outbox::default()), Receiver::start().await);
    let app = TestApp::with(|setup| {
        setup.allow_loopback();
        setup.config.mailer = Some(outbox.clone());
    })
    .await;
    let (_, member) = app.add_user("a@example.com", "member").await;
    let path =
        format!("webhooks/{}", member.add_webhook(&receiver.url, CHANGES).await.string("id"));
    receiver.answer_with(500);
    member.create(json!({})).await;
    for (attempts, wait) in [(1, 3 * DAY - HOUR), (2, 2 * HOUR)] {
        field_becomes(
            &app,
            &format!("{path}/deliveries"),
            "/deliveries/0/attempts",
            json!(attempts),
        )
        .await;
        assert_eq!(app.get(&path).await.json["paused"], false);
        app.clock.advance(wait);
    }
    let mail = outbox.next_to("a@example.com").await;
    assert!(
        mail.contains("failing for days") && mail.contains(&path) && !mail.contains("/hook"),
        "{mail}"
    );
    let webhook = app.get(&path).await.json;
    assert_eq!(
        json!([webhook["paused_reason"], webhook["dropped"], webhook["waiting"]]),
        json!(["failing", 1, 0])
    );
    let session = app.session_of("a@example.com").await;
    session.get("").await.shows(200, "Hopwell has paused");

    receiver.answer_with(200);
    member.create(json!({ "custom_alias": "missed" })).await;
    member.patch(&path, json!({ "paused": false })).await.expect(200);
    member.create(json!({ "custom_alias": "next" })).await;
    assert_eq!(summary(&arrival(&receiver, 4).await[3..]), ["link.created next"]);
    assert!(!session.get("").await.text.contains("Hopwell has paused"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_410_pauses_at_once() {
    let (app, receiver, path) = hooked(CHANGES).await;
    receiver.answer_with(410);
    app.create(json!({})).await;
    field_becomes(&app, &path, "/paused_reason", json!("gone")).await;
    field_becomes(&app, "audit?action=webhook", "/events/0/action", json!("webhook.paused")).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn somebody_who_has_left_gets_no_more_events() {
    let (app, receiver) = (TestApp::with(Setup::allow_loopback).await, Receiver::start().await);
    let (team, (user, leaver)) =
        (app.add_workspace("Team").await, app.add_user("a@example.com", "member").await);
    app.set_member(&team, &user, "manager").await.expect(204);
    let new = json!({ "url": receiver.url, "events": CHANGES, "owner_id": team });
    let path = format!("webhooks/{}", leaver.post("webhooks", new).await.string("id"));
    app.delete(&format!("workspaces/{team}/members/{user}")).await.expect(204);
    app.create(json!({ "owner_id": team, "custom_alias": "a" })).await;
    field_becomes(&app, &path, "/paused_reason", json!("no_access")).await;
    assert!(receiver.received().is_empty());

    app.patch(&path, json!({ "paused": false })).await.expect(200);
    assert_eq!(summary(&arrival(&receiver, 1).await), ["link.created a"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_receiver_that_hangs_delays_no_other() {
    let ((app, slow, path), quick) = (hooked(CHANGES).await, Receiver::start().await);
    slow.answer_with(None);
    app.add_webhook(&quick.url, CHANGES).await;
    app.create_many(100).await;
    arrival(&quick, 100).await;
    assert_eq!(app.get(&path).await.json["waiting"], 100);
    slow.answer_with(200);
    arrival(&slow, 100).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backlog_loses_its_oldest_clicks_and_goes_with_its_webhook() {
    let (app, _, path) = hooked(CHANGES).await;
    app.patch(&path, json!({ "paused": true })).await.expect(200);
    let kind = format!("webhook {} clicks", path.strip_prefix("webhooks/").unwrap());
    let payload =
        json!({ "body": { "data": { "clicks": [1, 2, "a".repeat(1 << 20)] } } }).to_string();
    let job = |_| Job {
        id: JobId::generate(),
        kind: kind.clone(),
        payload: payload.clone(),
        due_at: app.service.now(),
        attempts: 0,
        expires_at: None,
    };
    let (jobs, directory) = (Vec::from_iter((0..33).map(job)), &app.chaos.real.directory);
    directory.put_jobs(&jobs).await.unwrap();
    field_becomes(&app, &path, "/dropped", json!(6)).await;
    assert_eq!(app.metric(r#"hopwell_shed_total{reason="webhook_event"}"#).await, 6);
    assert_eq!(directory.due_jobs(&kind, jiff::Timestamp::MAX, 1).await.unwrap()[0].id, jobs[2].id);

    app.delete(&path).await.expect(204);
    eventually("its jobs are gone", async || directory.count_jobs("webhook ").await == Ok(0)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn rejected_events_do_not_hold_up_those_behind_them() {
    let (app, receiver, _) = hooked(CHANGES).await;
    receiver.answer_with(400);
    app.create_many(100).await;
    // The clock stands still, so none of these is a retry.
    arrival(&receiver, 100).await;
}
