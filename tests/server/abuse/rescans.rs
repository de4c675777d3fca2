//! The order and rate of rescans, and how they resume.

use std::time::Duration;

use super::*;

const CHECKED: &str = "hopwell_links_rescanned_total{against=\"blocklist\"}";

/// At this rate a rescan checks one bucket's worth of links, one at a time, and then waits.
fn slowly(feed: &FeedFile, links: u32) -> impl Fn(&mut Setup) {
    move |setup| {
        setup.config.safety.threat_feeds = feed.feeds();
        setup.config.safety.rescan_rate = format!("{links}/d").parse().unwrap();
    }
}

async fn bad_links(app: &TestApp, count: usize) -> Vec<String> {
    let batch = json!({ "links": vec![json!({ "url": BAD_URL }); count] });
    app.post("batch", batch).await.each("results", "short_code")
}

async fn quarantined(app: &TestApp) -> Vec<String> {
    app.get("links?status=quarantined").await.each("links", "short_code")
}

#[tokio::test]
async fn the_most_clicked_go_first_and_then_the_newest_at_the_set_rate() {
    let (app, feed) = (TestApp::start().await, FeedFile::with("bad.example"));
    let codes = bad_links(&app, 10).await;
    for index in [0, 3, 3] {
        app.visit(&codes[index]).await.expect(302);
    }
    let app = app.restart(slowly(&feed, 3)).await;
    app.metric_reaches(CHECKED, 3).await;
    assert_eq!(quarantined(&app).await, [9, 8, 3].map(|index| codes[index].clone()));
}

#[tokio::test]
async fn a_restart_goes_on_where_the_rescan_was() {
    let (mut app, feed) = (TestApp::start().await, FeedFile::with("bad.example"));
    bad_links(&app, 10).await;
    for done in [4, 8] {
        app = app.restart(slowly(&feed, 4)).await;
        app.metric_reaches(CHECKED, 4).await;
        assert_eq!(quarantined(&app).await.len(), done);
    }
}

#[tokio::test]
async fn a_change_in_the_middle_of_a_lap_reaches_the_links_that_it_has_passed() {
    let (app, feed) = (TestApp::start().await, FeedFile::with("unrelated.example"));
    bad_links(&app, 10).await;
    let app = app.restart(slowly(&feed, 4)).await;
    app.metric_reaches(CHECKED, 4).await;
    feed.write("bad.example");
    let app = app
        .restart(|setup| {
            setup.config.safety.threat_feeds = feed.feeds();
            // Too short to leave the newest links a share of their own.
            setup.config.safety.rescan_every = Duration::from_nanos(1);
        })
        .await;
    eventually("all are quarantined", async || quarantined(&app).await.len() == 10).await;
}

#[tokio::test]
async fn unchanged_lists_are_gone_through_once_a_period() {
    let (app, feed) = (TestApp::start().await, FeedFile::with("bad.example"));
    app.create_many(5).await;
    let app = app.restart(|setup| setup.config.safety.threat_feeds = feed.feeds()).await;
    app.metric_reaches(CHECKED, 5).await;
    app.create_many(1).await;
    app.clock.advance(DAY);
    app.metric_reaches(CHECKED, 11).await;
}

#[tokio::test]
async fn a_restart_among_the_most_clicked_does_not_start_them_again() {
    let (mut app, feed) = (TestApp::start().await, FeedFile::with("bad.example"));
    for code in bad_links(&app, 6).await {
        app.visit(&code).await.expect(302);
    }
    for done in [2, 4] {
        let with_room_for_all = |setup: &mut Setup| {
            slowly(&feed, 2)(setup);
            setup.config.safety.rescan_every = 30 * DAY;
        };
        app = app.restart(with_room_for_all).await;
        app.metric_reaches(CHECKED, 2).await;
        assert_eq!(quarantined(&app).await.len(), done);
    }
}

#[tokio::test]
async fn a_release_does_not_pardon_a_listing_that_nobody_has_seen() {
    let (app, feed) = (TestApp::start().await, FeedFile::with("bad.example"));
    let code = bad_links(&app, 2).await.remove(0);
    let app = app.restart(slowly(&feed, 1)).await;
    app.block(&code).await.expect(204);
    app.release(&code).await;
    let app = app.restart(|setup| setup.config.safety.threat_feeds = feed.feeds()).await;
    app.comes_to_answer(&code, 451).await;
}
