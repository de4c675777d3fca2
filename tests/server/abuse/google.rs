//! Safe Browsing and Web Risk, against a mock of both.

mod quota;

use std::time::Duration;

use hopwell_core::{ports::Advisor, time::Clock};
use hopwell_testkit::GoogleMock;

use super::*;

const BOTH: [Advisor; 2] = [Advisor::SafeBrowsing, Advisor::WebRisk];
const LAPSED: &str = "hopwell_lapsed_advisories";
const MINUTE: Duration = Duration::from_secs(60);

fn asking(google: &GoogleMock, advisor: Advisor) -> impl Fn(&mut Setup) {
    move |setup| {
        let open = match advisor {
            Advisor::SafeBrowsing => hopwell_google::safe_browsing,
            Advisor::WebRisk => hopwell_google::web_risk,
        };
        let service = open(GoogleMock::KEY, Some(&google.endpoint())).unwrap();
        setup.config.safety.threat_services = vec![service];
    }
}

fn pass(time: Duration, app: &TestApp, google: &GoogleMock) {
    google.set_now(app.clock.now() + time);
    app.clock.advance(time);
}

/// Links that were made before Google was asked, and that its first rescan has quarantined.
async fn flagged(google: &GoogleMock, advisor: Advisor) -> (TestApp, String) {
    let app = TestApp::start().await;
    let code = app.link_to(BAD_URL).await;
    google.list("bad.example/", "SOCIAL_ENGINEERING");
    let app = app.restart(asking(google, advisor)).await;
    app.comes_to_answer(&code, 451).await;
    (app, code)
}

#[tokio::test]
async fn a_listed_destination_is_refused_in_qualified_words_and_with_credit() {
    for advisor in BOTH {
        let google = GoogleMock::start().await;
        google.list("bad.example/", "MALWARE");
        let app = TestApp::with(asking(&google, advisor)).await;
        let words = "suspected of installing malware. Advisory provided by Google";
        app.try_link_to("http://WWW.bad.example./a?b").await.is_problem(400, "unsafe_url", words);
        let code = app.link_to(URL).await;
        app.edit(&code, json!({ "url": BAD_URL })).await.is_problem(400, "unsafe_url", words);
        assert!(app.restrictions(&code).await.is_empty());
    }
}

#[tokio::test]
async fn a_link_that_could_not_be_checked_works_and_is_scanned_even_after_a_restart() {
    for advisor in BOTH {
        let google = GoogleMock::start().await;
        google.list("bad.example/", "SOCIAL_ENGINEERING");
        google.set_down(true);
        let queue_only = |setup: &mut Setup| {
            asking(&google, advisor)(setup);
            setup.config.safety.remote_rescan_rate = None;
        };
        let app = TestApp::with(queue_only).await;
        let (bad, good) = (app.link_to(BAD_URL).await, app.link_to(URL).await);
        app.visit(&bad).await.leads_to(BAD_URL);
        assert_eq!(app.restrictions(&good).await, ["unscanned"]);

        let app = app.restart(queue_only).await;
        google.set_down(false);
        app.comes_to_answer(&bad, 451).await;
        eventually("it is clean", async || app.restrictions(&good).await.is_empty()).await;
        assert!(app.reasons(&good).await[0].contains("found nothing"));
    }
}

#[tokio::test]
async fn a_slow_service_holds_up_no_create_and_the_link_can_wait_in_quarantine() {
    let google = GoogleMock::start().await;
    google.set_stalled(true);
    let app = TestApp::with(|setup| {
        asking(&google, Advisor::SafeBrowsing)(setup);
        setup.config.safety.scan_timeout = Duration::from_millis(50);
        setup.config.safety.hold_unscanned = true;
    })
    .await;
    let link = app.try_link_to(URL).await.expect(201);
    assert_eq!(link.string("status"), "quarantined");
    let code = link.string("short_code");
    app.visit(&code).await.shows(451, "waiting to be checked");
    let released = app.link_to(OTHER_URL).await;
    app.release(&released).await;
    assert!(app.reasons(&released).await[0].starts_with("Released by"));
    google.set_stalled(false);
    app.comes_to_answer(&code, 302).await;
}

#[tokio::test]
async fn a_batch_does_not_hammer_a_service_that_is_down() {
    let google = GoogleMock::start().await;
    google.set_down(true);
    let app = TestApp::with(asking(&google, Advisor::WebRisk)).await;
    let links: Vec<_> = (0..1_000).map(|n| json!({ "url": format!("{URL}{n}") })).collect();
    let made = app.post("batch", json!({ "links": links })).await;
    assert_eq!(made.each("results", "status"), ["active"; 1_000]);
    assert!(google.requests() < 100, "{}", google.requests());
}

#[tokio::test]
async fn an_advisory_is_credited_and_ends_when_google_withdraws_it() {
    for (advisor, credit) in BOTH.into_iter().zip(["v4/advisory", "web-risk/docs/advisory"]) {
        let google = GoogleMock::start().await;
        let (app, code) = flagged(&google, advisor).await;
        let page = app.visit(&code).await;
        page.shows(451, "suspected of phishing");
        page.shows(451, &format!("{credit}\" rel=\"noreferrer\">Advisory provided by Google</a>"));
        page.shows(451, "not free of mistakes");
        google.unlist("bad.example/");
        pass(10 * MINUTE, &app, &google);
        app.comes_to_answer(&code, 302).await;
    }
}

#[tokio::test]
async fn a_link_whose_advisory_cannot_be_confirmed_stays_shut_until_there_is_a_new_verdict() {
    for advisor in BOTH {
        let google = GoogleMock::start().await;
        let (app, code) = flagged(&google, advisor).await;
        google.set_quota(Some(0));
        pass(19 * MINUTE, &app, &google);
        app.metric_reaches(LAPSED, 1).await;
        assert_eq!(app.restrictions(&code).await, ["lapsed"]);
        let page = app.visit(&code).await;
        page.shows(451, "waiting to be checked");
        assert!(["Google", "unsafe", "phishing"].iter().all(|word| !page.text.contains(word)));

        google.set_quota(None);
        google.unlist("bad.example/");
        pass(10 * MINUTE, &app, &google);
        app.comes_to_answer(&code, 302).await;
        app.metric_reaches(LAPSED, 0).await;
    }
}

#[tokio::test]
async fn a_lapsed_link_is_counted_until_somebody_decides_even_without_a_key() {
    let google = GoogleMock::start().await;
    let (app, code) = flagged(&google, Advisor::SafeBrowsing).await;
    google.set_down(true);
    pass(19 * MINUTE, &app, &google);
    app.metric_reaches(LAPSED, 1).await;

    let app = app.restart(|setup| setup.config.safety.threat_services.clear()).await;
    app.metric_reaches(LAPSED, 1).await;
    app.post(&format!("links/{code}/block"), json!({})).await.expect(204);
    app.metric_reaches(LAPSED, 0).await;
}

#[tokio::test]
async fn a_lapsed_advisory_is_shown_again_once_it_is_confirmed() {
    let google = GoogleMock::start().await;
    let (app, code) = flagged(&google, Advisor::SafeBrowsing).await;
    google.set_down(true);
    pass(19 * MINUTE, &app, &google);
    app.metric_reaches(LAPSED, 1).await;
    google.set_down(false);
    pass(10 * MINUTE, &app, &google);
    eventually("it is back", async || app.restrictions(&code).await == ["google"]).await;
}

#[tokio::test]
async fn only_a_few_advisories_are_paid_for_again_and_again() {
    let (app, google) = (TestApp::start().await, GoogleMock::start().await);
    let links: Vec<_> = (0..12).map(|n| json!({ "url": format!("{BAD_URL}{n}") })).collect();
    app.post("batch", json!({ "links": links })).await.expect(200);
    google.list("bad.example/", "MALWARE");
    let app = app.restart(asking(&google, Advisor::WebRisk)).await;
    app.metric_reaches("hopwell_links_rescanned_total{against=\"google\"}", 12).await;
    pass(MINUTE, &app, &google);
    let lapsed =
        async || app.get("links?status=quarantined").await.text.matches("\"lapsed\"").count();
    eventually("two have lapsed", async || lapsed().await == 2).await;
    assert_eq!(app.get("links?status=quarantined").await.each("links", "status").len(), 12);
}

#[tokio::test]
async fn a_release_outlasts_the_periodic_rescan_that_catches_others() {
    let google = GoogleMock::start().await;
    let (app, released) = flagged(&google, Advisor::SafeBrowsing).await;
    let later = app.link_to(OTHER_URL).await;
    app.release(&released).await;
    google.list("example.org/other", "UNWANTED_SOFTWARE");
    let checked = "hopwell_links_rescanned_total{against=\"google\"}";
    let before = app.metric(checked).await;
    pass(DAY, &app, &google);
    app.comes_to_answer(&later, 451).await;
    eventually("both are checked", async || app.metric(checked).await >= before + 2).await;
    app.visit(&released).await.leads_to(BAD_URL);
}

#[tokio::test]
async fn without_a_key_no_advisory_stays() {
    let google = GoogleMock::start().await;
    let (app, code) = flagged(&google, Advisor::SafeBrowsing).await;
    app.restart(|_| {}).await.comes_to_answer(&code, 302).await;
}

#[tokio::test]
async fn edits_and_repeats_cannot_run_up_the_bill() {
    let google = GoogleMock::start().await;
    let app = TestApp::with(|setup| {
        asking(&google, Advisor::WebRisk)(setup);
        setup.limit_each_key_to("2/d");
    })
    .await;
    let batch = async || {
        let request = app.api(Method::POST, "batch").header("idempotency-key", "once");
        Answer::to(request.json(&json!({ "links": [{ "url": URL }] }))).await
    };
    let code = batch().await.each("results", "short_code").remove(0);
    batch().await.expect(200);
    app.edit(&code, json!({ "url": OTHER_URL })).await.expect(200);
    batch().await.expect(429);
    app.edit(&code, json!({ "url": URL })).await.is_problem(429, "rate_limited", "checked");
    app.edit(&code, json!({ "title": "Free" })).await.expect(200);
    app.link_to(URL).await;
}

#[tokio::test]
async fn a_block_lands_while_an_edit_waits_for_the_service() {
    let google = GoogleMock::start().await;
    let app = TestApp::with(asking(&google, Advisor::WebRisk)).await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let code = member.link_to(URL).await;
    google.set_stalled(true);
    let asked = google.requests();
    let (edit, ()) = tokio::join!(member.edit(&code, json!({ "url": OTHER_URL })), async {
        google.requested(asked + 1).await;
        app.block(&code).await.expect(204);
        google.set_stalled(false);
    });
    edit.is_problem(403, "link_blocked", "blocked");
}

#[tokio::test]
async fn a_recent_advisory_outlasts_a_restart_during_an_outage() {
    let google = GoogleMock::start().await;
    let (app, code) = flagged(&google, Advisor::SafeBrowsing).await;
    let saved = async || app.chaos.real.directory.checkpoint("advisories").await.unwrap().is_some();
    eventually("the time is saved", saved).await;
    google.set_down(true);
    pass(11 * MINUTE, &app, &google);
    let app = app.restart(asking(&google, Advisor::SafeBrowsing)).await;
    let failed = "hopwell_remote_checks_total{outcome=\"failed\"}";
    eventually("it has tried twice", async || app.metric(failed).await >= 2).await;
    assert_eq!(app.restrictions(&code).await, ["google"]);
}
