//! One damaged row affects only itself, and a damaged click database does not stop redirects.

#[cfg(unix)]
mod files;

use crate::support::*;

/// Newest first: `new`, `bad` and `old`, all with a tag and a click. The second is damaged.
async fn with_a_damaged_link() -> TestApp {
    let app = TestApp::start().await;
    for (alias, url) in [("old", OTHER_URL), ("bad", URL), ("new", URL)] {
        let expires_at = "2030-01-02T00:00:00Z";
        app.create(json!({ "custom_alias": alias, "long_url": url, "tags": ["Print"], "expires_at": expires_at })).await;
        app.visit(alias).await.leads_to(url);
    }
    app.metric_reaches("hopwell_clicks_stored_total", 3).await;
    app.damage("bad").await;
    app
}

#[tokio::test]
async fn lists_stats_and_exports_skip_it_and_name_it() {
    let app = with_a_damaged_link().await;
    for query in ["", "tag=print", "owner=all", "sort=clicks", "q=example"] {
        let page = app.get(&format!("links?{query}")).await.expect(200);
        assert_eq!(page.each("links", "short_code"), ["new", "old"], "{query}");
        assert_eq!(page.each("damaged", "short_code"), ["bad"], "{query}");
    }
    let first = app.get("links?limit=1").await;
    let rest = app.get(&format!("links?limit=1&cursor={}", first.string("next_cursor"))).await;
    assert_eq!(first.each("damaged", "short_url"), ["https://sho.rt/bad"]);
    assert_eq!(
        (rest.each("links", "short_code"), rest.json.get("damaged")),
        (vec!["old".into()], None)
    );
    assert_eq!(app.get("stats").await.expect(200).json["clicks"], 2);
    assert!(app.metric("hopwell_damaged_links_total").await > 0);

    for sort in ["newest", "clicks"] {
        let csv = app.get(&format!("export?sort={sort}")).await.expect(200).text;
        assert_eq!(csv.lines().count(), 4, "{csv}");
        assert!(
            csv.ends_with(
                "\nbad,https://sho.rt/bad,,,,,,,,,,,,,,,false,,damaged,,,,,,,,,,,,,,,,,,\r\n"
            ),
            "{csv}"
        );
        let import = Answer::to(app.api(Method::POST, "import").body(csv)).await.expect(200);
        assert_eq!(
            import.each("problems", "detail"),
            ["This link was damaged, so the export has only its code."]
        );
    }
    app.admin_session().await.get("").await.shows(200, "Delete the damaged links");
}

#[tokio::test]
async fn a_takedown_reaches_the_links_behind_it() {
    let app = with_a_damaged_link().await;
    app.post("blocklist", json!({ "entry": "example.org" })).await.expect(201);
    eventually("it is taken down", async || app.visit("old").await.status == 451).await;
    app.visit("new").await.leads_to(URL);
}

#[tokio::test]
async fn moderators_are_not_told_that_it_was_deleted() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    let report = json!({ "short_url": format!("https://sho.rt/{code}"), "reason": "Spam" });
    app.post("reports", report).await.expect(202);
    app.damage(&code).await;
    app.admin_session().await.get("moderation").await.shows(200, ">Damaged<");
}

#[tokio::test]
async fn a_visit_to_it_is_an_outage_and_no_miss() {
    let app = with_a_damaged_link().await.restart(|_| {}).await;
    app.visit("bad").await.is_page(503);
}

#[tokio::test]
async fn the_sweeper_goes_on_past_it() {
    let app = with_a_damaged_link().await;
    app.clock.advance(3 * DAY);
    let app = app.after_the_erasure_delay(|setup| setup.config.expired_retention = Some(DAY)).await;
    app.metric_reaches("hopwell_links_swept_total", 2).await;
}

#[tokio::test]
async fn its_owner_can_delete_it_and_its_code_stays_taken() {
    let app = TestApp::start().await;
    let (_, owner) = app.add_user("owner@example.com", "member").await;
    let (_, other) = app.add_user("other@example.com", "member").await;
    owner.create(json!({ "custom_alias": "Bad", "tags": ["print"] })).await;
    app.visit("Bad").await.leads_to(URL);
    app.metric_reaches("hopwell_clicks_stored_total", 1).await;
    app.damage("Bad").await;

    owner.get("links/Bad").await.is_problem(503, "unavailable", "`Bad` is damaged");
    owner.try_create(json!({ "custom_alias": "bad" })).await.is_problem(409, "alias_taken", "");
    let row = format!("code,url\nBad,{URL}\nfine,{URL}\n");
    let import = Answer::to(owner.api(Method::POST, "import").body(row)).await.expect(200);
    assert_eq!((&import.json["created"], &import.json["failed"]), (&json!(1), &json!(1)));
    other.delete("links/Bad").await.is_problem(403, "forbidden", "another user");

    owner.delete("links/bad").await.expect(204);
    app.visit("Bad").await.is_page(410);
    assert_eq!(owner.get("links").await.expect(200).json.get("damaged"), None);
    owner.try_create(json!({ "custom_alias": "BAD" })).await.is_problem(409, "alias_taken", "");
    let (analytics, now) = (&app.chaos.real.analytics, app.service.now());
    eventually("its click is erased", async || analytics.top_links(now, 9).await == Ok(vec![]))
        .await;
}
