//! Threat feeds, as they change and fail.

use std::{sync::Mutex, time::Duration};

use hopwell_testkit::serve_text;

use super::*;

const FAILING: &str = "hopwell_feed_failing{feed=\"threats.txt\"}";

#[tokio::test]
async fn a_feed_is_in_force_from_the_first_create() {
    let feed = FeedFile::with("0.0.0.0 bad.example\nhttps://shared.example/page\n");
    let app = feed.app().await;
    app.try_link_to(BAD_URL).await.is_problem(400, "unsafe_url", "threats.txt");
    app.try_link_to("http://shared.example/page").await.expect(400);
    app.link_to("http://shared.example/").await;
    assert_eq!(app.metric("hopwell_feed_entries{feed=\"threats.txt\"}").await, 2);
    assert_eq!(app.metric("hopwell_destinations_refused_total").await, 2);
}

#[tokio::test]
async fn a_feed_that_goes_wrong_leaves_its_last_good_copy_in_force() {
    let feed = FeedFile::with("bad.example\n");
    let mut app = feed.app().await;
    for (broken, cause) in [("", "no entries"), ("<!DOCTYPE html>\nother.example\n", "HTML")] {
        feed.write("bad.example\n");
        app.try_link_to(BAD_URL).await.expect(400);
        app.metric_reaches(FAILING, 0).await;
        feed.write(broken);
        app.metric_reaches(FAILING, 1).await;
        assert!(app.get("blocklist").await.each("feeds", "failure")[0].contains(cause));
        app.try_link_to(BAD_URL).await.expect(400);
        app.link_to("https://other.example/").await;
    }
    fs::remove_file(feed.path()).unwrap();
    app = app.restart(|setup| setup.config.safety.threat_feeds = feed.feeds()).await;
    app.try_link_to(BAD_URL).await.expect(400);
    assert_eq!(app.metric(FAILING).await, 1);
    app.restart(|_| {}).await.link_to(BAD_URL).await;
}

#[tokio::test]
async fn a_link_that_turns_bad_is_quarantined_until_it_is_released_for_good() {
    let feed = FeedFile::with("unrelated.example\n");
    let app = feed.app().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let (witness, code) = (app.link_to(OTHER_URL).await, member.link_to(BAD_URL).await);
    let (kept, _) = (member.link_to(BAD_URL).await, app.visit(&code).await);
    feed.write("bad.example\n");
    app.comes_to_answer(&code, 451).await;
    app.comes_to_answer(&kept, 451).await;
    assert!(!app.visit(&code).await.text.contains("Google"));
    assert_eq!(member.get(&format!("links/{code}")).await.string("status"), "quarantined");
    assert!(member.reasons(&code).await[0].contains("threats.txt"));
    member.edit(&code, json!({ "url": URL })).await.expect(403);

    app.release(&code).await;
    feed.write("bad.example\nexample.org\n");
    let app = app.restart(|setup| setup.config.safety.threat_feeds = feed.feeds()).await;
    app.comes_to_answer(&witness, 451).await;
    app.visit(&code).await.leads_to(BAD_URL);
    app.edit(&code, json!({ "url": "https://bad.example/else" })).await.expect(400);

    feed.write("example.org\n");
    app.comes_to_answer(&kept, 302).await;
    app.visit(&witness).await.is_page(451);
    feed.write("# The last line is gone too.\n");
    app.comes_to_answer(&witness, 302).await;
}

#[tokio::test]
async fn skipped_lines_are_named_on_the_page_and_in_the_api() {
    let feed =
        FeedFile::with("a.example\n192.0.2.0/24\nb.example\n# Fine\nnot a host\nc.example\n");
    let app = feed.app().await;
    app.link_to(URL).await;
    let listed = &app.get("blocklist").await.json["feeds"][0];
    assert_eq!((&listed["skipped"], &listed["skipped_lines"]), (&json!(2), &json!([2, 5])));
    let page = app.admin_session().await.get("moderation/blocklist").await;
    page.shows(200, "Skipped 2 lines that could not be read: line 2, line 5.");
}

#[tokio::test]
async fn a_download_is_refreshed_on_schedule_unless_it_has_collapsed() {
    let hosts = |name: &str| (0..100).map(|n| format!("{n}.{name}.example\n")).collect::<String>();
    let body = Arc::new(Mutex::new(hosts("bad")));
    let served = body.clone();
    let host = serve_text(move |_| (200, served.lock().unwrap().clone())).await;
    let url = format!("http://{host}/threats.txt");
    let app = TestApp::with(|setup| {
        setup.config.safety.threat_feeds = vec![hopwell_threat_feeds::open(&url).unwrap()];
        setup.config.safety.threat_feed_refresh = Duration::from_millis(50);
    })
    .await;
    let code = app.link_to("https://7.worse.example/").await;
    *body.lock().unwrap() = hosts("worse");
    app.comes_to_answer(&code, 451).await;
    *body.lock().unwrap() = "# Access denied\nhttps://provider.example/help\n".into();
    eventually("it fails", async || app.get("blocklist").await.text.contains("shrunk")).await;
    app.try_link_to("https://8.worse.example/").await.expect(400);

    // What a remote feed drops stays in quarantine, until its links are released together.
    let listed =
        [app.link_to("https://1.new.example/").await, app.link_to("https://2.new.example/").await];
    *body.lock().unwrap() = hosts("new");
    for code in &listed {
        app.comes_to_answer(code, 451).await;
    }
    app.add_entry("unrelated.example").await;
    app.visit(&code).await.is_page(451);
    let (admin, feed) = (app.admin_session().await, "127.0.0.1/threats.txt");
    admin.get("moderation/blocklist").await.shows(200, "Holds 3 links");
    let released = admin.post("moderation/blocklist/release", &[("feed", feed)]).await;
    released.goes_on_to("/-/moderation/blocklist?released=1");
    app.visit(&code).await.expect(302);
    app.visit(&listed[0]).await.is_page(451);

    let all = json!({ "feed": feed, "even_if_listed": true });
    let (_, member) = app.add_user("member@example.com", "member").await;
    member.post("blocklist/release", all.clone()).await.expect(403);
    let other = json!({ "feed": "other.txt", "even_if_listed": true });
    assert_eq!(app.post("blocklist/release", other).await.json["released"], 0);
    assert_eq!(app.post("blocklist/release", all).await.json["released"], 2);
    app.add_entry("another.example").await;
    app.visit(&listed[0]).await.expect(302);
}
