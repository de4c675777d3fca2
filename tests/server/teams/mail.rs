//! What is mailed, and when. `tests/cluster/mail.rs` sends it to a real server.

use std::sync::Arc;

use hopwell_core::ports::MailError;

use super::*;

async fn with_mail() -> (TestApp, Arc<Outbox>) {
    let outbox = Arc::new(Outbox::default());
    (TestApp::with(|setup| setup.config.mailer = Some(outbox.clone())).await, outbox)
}

async fn ask_for_reset(app: &TestApp, email: &str) -> Answer {
    let guest = Session::guest(app);
    guest.get("forgot-password").await.expect(200);
    guest.post("forgot-password", &[("email", email)]).await
}

#[tokio::test]
async fn an_invitation_waits_out_an_outage_and_a_restart() {
    let (app, outbox) = with_mail().await;
    let person = Person::on(&app, "new").await;
    *outbox.fault.lock().unwrap() = Some(MailError::Unavailable("down".into()));
    let invitation = app.post(&format!("users/{}/invitation", person.id), json!({})).await;
    assert_eq!(invitation.json["mailed"], true);
    eventually("it has failed", async || app.metric("hopwell_mail_failures_total").await > 0).await;

    let app = app.restart(|setup| setup.config.mailer = Some(outbox.clone())).await;
    *outbox.fault.lock().unwrap() = None;
    app.clock.advance(HOUR);
    let (link, session) = (outbox.next_link_to(&person.email).await, Session::guest(&app));
    assert!(!invitation.string("url").ends_with(&link), "the job must make its own token");
    session.get(&link).await.expect(200);
    session.post(&link, &[("email", &person.email), ("password", PASSWORD)]).await.expect(303);
    session.get(invitation.string("url").split_once("/-/").unwrap().1).await.expect(404);
}

#[tokio::test]
async fn a_reset_gives_the_same_answer_whether_or_not_there_is_an_account() {
    let (app, outbox) = with_mail().await;
    let (earlier, _) = (app.admin_session().await, Person::on(&app, "no-password").await);
    for email in ["nobody@example.com", "no-password@example.com", ADMIN_EMAIL] {
        ask_for_reset(&app, email).await.goes_on_to("/-/forgot-password?done=send");
    }
    let (link, session) = (outbox.next_link_to(ADMIN_EMAIL).await, Session::guest(&app));
    assert!(earlier.is_signed_in().await);
    session.get(&link).await.expect(200);
    session
        .post(&link, &[("email", ADMIN_EMAIL), ("password", "another long password")])
        .await
        .expect(303);
    assert!(session.is_signed_in().await && !earlier.is_signed_in().await);
    Session::guest(&app).get(&link).await.expect(404);

    for email in ["nobody@example.com", ADMIN_EMAIL] {
        for status in [303, 303, 429] {
            ask_for_reset(&app, email).await.expect(status);
        }
    }
    let link = outbox.next_link_to(ADMIN_EMAIL).await;
    app.clock.advance(HOUR);
    Session::guest(&app).get(&link).await.expect(404);
}

#[tokio::test]
async fn administrators_hear_of_abuse_reports_and_failed_backups() {
    let outbox = Arc::new(Outbox::default());
    let app = TestApp::with(|setup| {
        setup.config.mailer = Some(outbox.clone());
        setup.back_up_when_asked();
    })
    .await;
    app.admin_session().await;
    let code = Person::on(&app, "member").await.create(json!({})).await;
    let report =
        json!({ "short_url": format!("https://sho.rt/{code}"), "reason": "See evil.example" });
    app.post("reports", report).await.expect(202);
    let notice = outbox.next_to(ADMIN_EMAIL).await;
    assert!(notice.contains(&code) && !notice.contains("evil.example"), "{notice}");

    std::fs::write(app.dir.path().join("backups"), "a file is in the way").unwrap();
    assert!(app.post("backups", json!({})).await.status >= 500);
    assert!(outbox.next_to(ADMIN_EMAIL).await.contains("could not take a backup"));
}

#[tokio::test]
async fn without_a_mail_server_nothing_offers_mail() {
    let app = TestApp::start().await;
    let person = Person::on(&app, "new").await;
    let invitation = app.post(&format!("users/{}/invitation", person.id), json!({})).await;
    assert_eq!(invitation.expect(201).json["mailed"], false);
    app.admin_session().await;
    assert!(!Session::guest(&app).get("sign-in").await.text.contains("forgot-password"));
}
