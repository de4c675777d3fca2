//! Safe Browsing's daily quota.

use super::*;

const OVER_BUDGET: &str = "hopwell_remote_checks_total{outcome=\"over_budget\"}";

/// The bucket then holds 60 requests, and one destination can be kept confirmed.
fn with_small_quota(google: &GoogleMock) -> impl Fn(&mut Setup) {
    move |setup| {
        asking(google, Advisor::SafeBrowsing)(setup);
        setup.config.safety.safe_browsing_quota = 300;
        setup.config.safety.remote_rescan_rate = None;
    }
}

async fn import(app: &TestApp, urls: impl IntoIterator<Item = String>) {
    let file = urls.into_iter().collect::<Vec<_>>().join("\n");
    Answer::to(app.api(Method::POST, "import").body(file)).await.expect(200);
}

#[tokio::test]
async fn an_import_leaves_requests_for_creates_and_both_for_confirmations() {
    let google = GoogleMock::start().await;
    let app = TestApp::with(with_small_quota(&google)).await;
    google.list("bad.example/", "MALWARE");
    google.set_down(true);
    let flagged = app.link_to(BAD_URL).await;
    google.set_down(false);
    app.comes_to_answer(&flagged, 451).await;

    import(&app, (0..400).map(|n| format!("https://imported-{n}.example/"))).await;
    eventually("the import waits", async || app.metric(OVER_BUDGET).await > 0).await;
    app.try_link_to("https://bad.example/other").await.expect(400);
    let mut last = String::new();
    for number in 0..31 {
        last = app.link_to(&format!("https://created-{number}.example/")).await;
        assert_eq!(app.restrictions(&last).await.is_empty(), number < 30, "{number}");
    }
    app.visit(&last).await.expect(302);
    assert_eq!(google.requests(), 60);

    // Each token takes over six minutes, so these go on with an empty bucket.
    let threats = "hopwell_remote_checks_total{outcome=\"threat\"}";
    for _ in 0..2 {
        let before = app.metric(threats).await;
        pass(10 * MINUTE, &app, &google);
        app.create_many(2).await;
        eventually("it is confirmed", async || app.metric(threats).await > before).await;
    }
    app.visit(&flagged).await.shows(451, "suspected of installing malware");

    // The bucket is still too empty for imported links.
    pass(HOUR, &app, &google);
    eventually("a create goes first", async || app.restrictions(&last).await.is_empty()).await;
}

#[tokio::test]
async fn confirmations_take_half_of_the_quota_at_most_and_the_other_links_stay_shut() {
    let google = GoogleMock::start().await;
    google.list("bad.example/", "MALWARE");
    let app = TestApp::start().await;
    let older = app.link_to("https://bad.example/older").await;
    let newer = [app.link_to(BAD_URL).await, app.link_to(BAD_URL).await];
    let app = app.restart(asking(&google, Advisor::SafeBrowsing)).await;
    app.metric_reaches("hopwell_links_rescanned_total{against=\"google\"}", 3).await;

    let app = app.restart(with_small_quota(&google)).await;
    pass(10 * MINUTE, &app, &google);
    app.metric_reaches(LAPSED, 1).await;
    app.visit(&older).await.shows(451, "waiting to be checked");
    for code in &newer {
        assert_eq!(app.restrictions(code).await, ["google"]);
    }
}

#[tokio::test]
async fn a_new_link_to_a_flagged_page_waits_while_google_cannot_be_asked() {
    let google = GoogleMock::start().await;
    let (app, _) = flagged(&google, Advisor::SafeBrowsing).await;
    google.set_quota(Some(0));
    pass(19 * MINUTE, &app, &google);
    app.metric_reaches(LAPSED, 1).await;

    let twin = app.link_to(&format!("{BAD_URL}?again#x")).await;
    app.visit(&twin).await.shows(451, "waiting to be checked");
    import(&app, ["code,url".into(), format!("imported,{BAD_URL}")]).await;
    app.visit("imported").await.expect(451);
    app.visit(&app.link_to(URL).await).await.expect(302);
}
