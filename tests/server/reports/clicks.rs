//! The previous period, referring sites, top links and single clicks, through the API.

use super::*;

#[tokio::test]
async fn the_previous_period_has_the_same_filters() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    for path in [format!("{code}?qr"), code.clone()] {
        arrive(&app, &path, "").await;
    }
    app.clock.advance(2 * DAY);
    arrive(&app, &code, "").await;
    app.metric_reaches(STORED, 3).await;

    let period = "stats?from=2030-01-03&to=2030-01-04";
    assert_eq!(app.get(period).await.json.get("previous"), None);
    let expected = json!({
        "clicks": 1, "unique_visitors": 1, "bot_clicks": 0, "conversions": [],
        "series": [
            { "start": "2030-01-01T00:00:00+00:00", "clicks": 1 },
            { "start": "2030-01-02T00:00:00+00:00", "clicks": 0 },
        ],
    });
    assert_eq!(
        app.get(&format!("{period}&compare=previous&source=link")).await.json["previous"],
        expected
    );
    app.get("stats?compare=year").await.is_problem(400, "invalid_request", "give previous");
}

#[tokio::test]
async fn a_site_sums_and_selects_its_hosts() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    for referrer in [
        "https://t.co/a",
        "https://x.com/",
        "https://netflix.com/",
        "android-app://com.google.android.gm/",
    ] {
        arrive(&app, &code, referrer).await;
    }
    app.metric_reaches(STORED, 4).await;

    let all = &app.get("stats").await.json["breakdowns"];
    assert_eq!(rows(&all["referrer_site"], "clicks"), ["X 2", "Gmail 1", "netflix.com 1"]);
    for (site, hosts) in [
        ("x", &["t.co \"X\"", "x.com \"X\""][..]),
        ("netflix.com", &["netflix.com null"]),
        ("Reddit", &[]),
    ] {
        let report = app.get(&format!("stats?referrer_site={site}")).await.json;
        assert_eq!(rows(&report["breakdowns"]["referrer"], "site"), hosts);
        assert_eq!(
            app.get(&format!("clicks?referrer_site={site}")).await.each("clicks", "at").len(),
            hosts.len()
        );
    }
}

#[tokio::test]
async fn top_links_add_up_and_a_download_is_named_for_what_it_holds() {
    let app = TestApp::start().await;
    for code in app.create_many(52).await {
        arrive(&app, &code, "").await;
    }
    app.metric_reaches(STORED, 52).await;
    assert_eq!(app.get("stats").await.json["other_links"], json!({ "links": 2, "clicks": 2 }));
    assert!(app.get("stats?format=csv").await.text.contains("link,other,2"));
    app.admin_session().await.get("analytics").await.shows(200, "2 other links");

    app.create(json!({ "custom_alias": "menu" })).await;
    for (path, name) in [
        ("stats?", "clicks-all-links-2029-12-03-to-2030-01-01.csv\""),
        (
            "links/menu/stats?from=2029-01-01&to=2029-01-31&country=DE&",
            "clicks-menu-country-DE-2029-01-01-to-2029-01-31.csv\"",
        ),
        (
            "stats?from=2030-01-01&tag=%22f%C3%BCr%0D/&",
            "clicks-tag-f_r-2030-01-01-to-2030-01-01.csv\"; filename*=UTF-8''clicks%2Dtag%2Df%C3%BCr",
        ),
    ] {
        let answer = app.get(&format!("{path}format=csv")).await;
        assert!(
            answer
                .header("content-disposition")
                .starts_with(&format!("attachment; filename=\"{name}")),
            "{:?}",
            answer.headers
        );
    }
}

#[tokio::test]
async fn single_clicks_come_newest_first_in_pages() {
    let app = TestApp::start().await;
    app.create(
        json!({ "custom_alias": "a", "tags": ["t"], "long_url": format!("{URL}?utm_source=mail") }),
    )
    .await;
    app.create(json!({ "custom_alias": "b" })).await;
    arrive(&app, "a?qr", "https://t.co/").await;
    app.clock.advance(40 * DAY);
    Answer::to(app.anonymous(Method::GET, "b")).await.expect(302);
    app.clock.advance(HOUR);
    arrive(&app, "b", "").await;
    app.metric_reaches(STORED, 3).await;

    let first = app.get("clicks?limit=2").await;
    assert_eq!(first.each("clicks", "at"), ["2030-02-10T01:00:00Z", "2030-02-10T00:00:00Z"]);
    assert_eq!(first.json["clicks"][1]["is_bot"], true);
    let oldest = json!({ "next_cursor": null, "clicks": [{
        "at": "2030-01-01T00:00:00Z", "short_code": "a", "short_url": "https://sho.rt/a", "is_bot": false,
        "country": "unknown", "region": "unknown", "city": "unknown", "referrer": "t.co", "referrer_site": "X",
        "device": "desktop", "browser": "Firefox", "os": "Linux", "source": "qr", "variant": "unknown",
        "utm_source": "mail", "utm_medium": "unknown", "utm_campaign": "unknown",
    }] });
    let next = format!("clicks?limit=2&cursor={}", first.string("next_cursor"));
    for path in
        [&next, "links/a/clicks", "clicks?tag=T", "clicks?utm_source=MAIL", "clicks?to=2030-01-31"]
    {
        assert_eq!(app.get(path).await.json, oldest, "{path}");
    }
    for (query, cause) in
        [("cursor=x", "next_cursor"), ("limit=0", "limit"), ("interval=day", "no `interval`")]
    {
        app.get(&format!("clicks?{query}")).await.is_problem(400, "invalid_request", cause);
    }
}
