use std::{net::IpAddr, sync::Arc};

use hopwell_core::{
    Place,
    ports::{Credit, Places},
};

use super::*;

/// Three clicks by one person and one by a bot, at midnight UTC on 1 January 2030.
async fn campaign(app: &TestApp) -> Session {
    app.create(json!({ "custom_alias": "flyer", "tags": ["a/b"] })).await;
    app.create(json!({ "custom_alias": "post" })).await;
    for path in ["flyer?qr", "flyer", "post"] {
        app.visit(path).await.leads_to(URL);
    }
    Answer::to(app.anonymous(Method::GET, "flyer")).await.leads_to(URL);
    app.metric_reaches("hopwell_clicks_stored_total", 4).await;
    app.admin_session().await
}

fn totals(page: &Answer) -> Vec<String> {
    all_between(page, "<dd>", "<")
}

#[tokio::test]
async fn a_link_a_tag_and_everything_have_stats_that_filters_narrow() {
    let app = TestApp::start().await;
    let session = campaign(&app).await;
    for (path, expected, has_top_links) in [
        ("links/flyer", ["2", "1", "1"], false),
        ("links/flyer?source=qr", ["1", "1", "0"], false),
        ("analytics", ["3", "1", "1"], true),
        ("analytics?tag=a%2Fb", ["2", "1", "1"], true),
        ("analytics?browser=Firefox&source=link", ["2", "1", "0"], true),
        ("analytics?range=yesterday", ["0", "0", "0"], false),
    ] {
        let page = session.get(path).await;
        assert_eq!(totals(&page), expected, "{path}");
        assert_eq!(page.text.contains("Top links"), has_top_links, "{path}");
        assert!(!page.text.contains("Variants"));
    }
    let page = session.get("analytics?tag=a%2Fb&range=7d&source=qr").await;
    for address in [
        "/-/analytics?browser=Firefox&range=7d&source=qr&tag=a%2Fb",
        "/-/analytics?range=7d&tag=a%2Fb",
        "/-/analytics?range=today&source=qr&tag=a%2Fb",
        "/-/analytics/clicks.csv?range=7d&source=qr&tag=a%2Fb",
        "/-/links/flyer?range=7d&source=qr",
    ] {
        assert!(all_between(&page, "href=\"", "\"").contains(&address.into()), "{address}");
    }
}

#[tokio::test]
async fn days_are_the_viewers_on_the_page_and_in_the_download() {
    let app = TestApp::start().await;
    let session = campaign(&app).await;
    move_to(&session, "America/New_York");
    let page = session.get("links/flyer?range=7d").await;
    page.shows(200, "Mon 31 Dec 2029</th><td class=\"end\">2<");
    let csv = session.get("links/flyer/clicks.csv?range=7d&source=qr").await.expect(200).text;
    assert!(csv.contains("series,2029-12-31T00:00:00-05:00,1"), "{csv}");
    let csv = session.get("analytics/clicks.csv").await.expect(200).text;
    assert!(csv.contains("total,clicks,3"), "{csv}");

    assert_eq!(totals(&session.get("analytics?from=2029-12-01&to=2029-12-31").await)[0], "3");
    assert_eq!(totals(&session.get("analytics?from=2029-12-01&to=2029-12-30").await)[0], "0");
    let backwards = "?from=2029-12-31&to=2029-12-01";
    session.get(&format!("analytics{backwards}")).await.faults(200, "to", "before the first day");
    session.get(&format!("analytics/clicks.csv{backwards}")).await.shows(400, "before the first");
}

#[tokio::test]
async fn a_link_can_be_edited_while_its_figures_are_unavailable() {
    let app = TestApp::start().await;
    let session = campaign(&app).await;
    let clicks = rusqlite::Connection::open(app.dir.path().join("clicks.db")).unwrap();
    let mut tables = clicks.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
    let tables: Vec<String> = tables.query_map([], |row| row.get(0)).unwrap().flatten().collect();
    for table in tables.iter().filter(|table| !table.starts_with("sqlite_")) {
        clicks.execute(&format!("DROP TABLE {table}"), []).unwrap();
    }
    let page = session.get("links/flyer").await;
    page.shows(200, "The figures cannot be shown just now.");
    page.shows(200, "id=\"edit\"");
    assert_eq!(listed(&session.get("").await), ["post", "flyer"]);
}

#[derive(Debug)]
struct Leeds;

impl Places for Leeds {
    fn locate(&self, _: IpAddr) -> Place {
        Place { country: "GB".parse().ok(), region: None, city: Some("Leeds".into()) }
    }

    fn credit(&self) -> Option<Credit> {
        Some(Credit { text: "Places by Example", url: "https://example.org/" })
    }
}

#[tokio::test]
async fn places_are_credited_or_else_the_page_says_how_to_get_them() {
    let app = TestApp::start().await;
    campaign(&app).await.get("analytics").await.shows(200, "--geoip FILE");

    let app = TestApp::with(|setup| setup.config.places = Some(Arc::new(Leeds))).await;
    let page = campaign(&app).await.get("analytics").await;
    page.shows(200, "href=\"https://example.org/\" rel=\"noreferrer\">Places by Example<");
    page.shows(200, "href=\"/-/analytics?city=Leeds&#38;country=GB&#38;region=unknown\"");
    assert!(!page.text.contains("--geoip") && !page.text.contains("Regions"));
}
