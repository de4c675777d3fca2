use std::time::Duration;

use crate::support::*;

const STORED: &str = "hopwell_clicks_stored_total";
const PHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 \
                     (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1";

async fn visit_from(app: &TestApp, path: &str, agent: &str, referrer: &str) {
    let request = app.anonymous(Method::GET, path).header("user-agent", agent);
    Answer::to(request.header("referer", referrer)).await.leads_to(URL);
}

/// Three clicks by two people, and a bot's.
async fn campaign() -> TestApp {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "flyer", "title": "Flyer", "tags": ["Print"] })).await;
    app.create(json!({ "custom_alias": "post" })).await;
    visit_from(&app, "flyer?qr", PHONE, "").await;
    visit_from(&app, "flyer?utm=qr", BROWSER, "https://www.Example.org/private?x=1").await;
    app.clock.advance(DAY);
    visit_from(&app, "post", BROWSER, "https://-1.example/").await;
    visit_from(&app, "post", "curl/8.9.0", "https://example.org/").await;
    app.metric_reaches(STORED, 4).await;
    app
}

#[tokio::test]
async fn stats_have_the_series_every_breakdown_and_the_top_links() {
    let app = campaign().await;
    let row = |value, clicks| json!({ "value": value, "clicks": clicks });
    let unknown = [row("unknown", 2)];
    let expected = json!({
        "clicks": 2, "unique_visitors": 2, "bot_clicks": 0,
        "series": [
            { "start": "2030-01-01T00:00:00+00:00", "clicks": 2 },
            { "start": "2030-01-02T00:00:00+00:00", "clicks": 0 },
        ],
        "breakdowns": {
            "country": unknown, "region": unknown, "city": unknown, "variant": unknown,
            "utm_source": unknown, "utm_medium": unknown, "utm_campaign": unknown,
            "referrer": [row("direct", 1), row("example.org", 1)],
            "device": [row("desktop", 1), row("mobile", 1)],
            "browser": [row("Firefox", 1), row("Safari", 1)],
            "os": [row("Linux", 1), row("iOS", 1)],
            "source": [row("link", 1), row("qr", 1)],
            "referrer_site": [row("direct", 1), row("example.org", 1)],
        },
        "top_links": [{ "short_code": "flyer", "short_url": "https://sho.rt/flyer",
                        "long_url": URL, "title": "Flyer", "clicks": 2 }],
        "other_links": { "links": 0, "clicks": 0 },
        "conversions": [], "conversion_rate": 0.0,
        "conversions_by": {
            "link": [], "tag": [], "referrer": [], "referrer_site": [], "source": [], "variant": [],
            "utm_source": [], "utm_medium": [], "utm_campaign": [],
        },
    });
    assert_eq!(app.get("links/flyer/stats?from=2030-01-01").await.json, expected);
    assert_eq!(app.get("stats?tag=print&from=2030-01-01").await.json, expected);

    let all = app.get("stats").await;
    assert_eq!(all.each("top_links", "short_code"), ["flyer", "post"]);
    assert_eq!(all.each("series", "start").len(), 30);
    assert_eq!((&all.json["clicks"], &all.json["unique_visitors"]), (&json!(3), &json!(3)));
}

#[tokio::test]
async fn filters_and_periods_narrow_people_and_bots_alike() {
    let app = campaign().await;
    for (query, people, bots) in [
        ("", 3, 1),
        ("referrer=EXAMPLE.org", 1, 1),
        ("os=ios&source=qr", 1, 0),
        ("os=iOS&source=link", 0, 0),
        ("country=unknown&device=desktop&city=", 2, 0),
        ("browser=Mosaic", 0, 0),
        ("tag=none", 0, 0),
        ("from=2030-01-02T01:00:00+01:00", 1, 1),
        ("to=2030-01-02T00:00:00Z", 2, 0),
        ("from=2030-01-01&to=2030-01-01&tz=America/New_York", 1, 1),
        ("from=0001-01-01&to=2100-01-01&interval=month", 3, 1),
    ] {
        let stats = app.get(&format!("stats?{query}")).await.expect(200).json;
        assert_eq!([&stats["clicks"], &stats["bot_clicks"]], [people, bots], "{query}");
    }
    for (query, cause) in [
        ("from=2030-01-01T09:00", "offset"),
        ("to=yesterday", "`to`"),
        ("from=2030-01-02&to=2030-01-01", "before"),
        ("interval=week", "minute, hour, day or month"),
        ("interval=minute&from=2029-01-01", "buckets"),
        ("tz=Berlin", "Europe/Berlin"),
        ("contry=GB", "`contry`"),
        ("country=GB&country=DE", "once"),
        ("format=xls", "csv"),
    ] {
        app.get(&format!("stats?{query}")).await.is_problem(400, "invalid_request", cause);
    }
}

#[tokio::test]
async fn days_are_the_time_zones_own_across_a_change_of_the_clocks() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    // To 23:59 on 30 March in Berlin, to midnight, and to the same on the short day that follows.
    for minutes in [88 * 1_440 + 22 * 60 + 59, 1, 23 * 60 - 1, 1] {
        app.clock.advance(Duration::from_secs(60 * minutes));
        app.visit(&code).await.leads_to(URL);
    }
    app.metric_reaches(STORED, 4).await;
    let expected = json!([
        { "start": "2030-03-30T00:00:00+01:00", "clicks": 1 },
        { "start": "2030-03-31T00:00:00+01:00", "clicks": 2 },
        { "start": "2030-04-01T00:00:00+02:00", "clicks": 1 },
    ]);
    assert_eq!(app.get("stats?from=2030-03-30&tz=Europe/Berlin").await.json["series"], expected);
}

#[tokio::test]
async fn stats_download_as_csv_with_no_formula_in_them() {
    let app = campaign().await;
    let csv = app.get("links/post/stats?from=2030-01-02&format=csv").await.expect(200);
    assert_eq!(csv.header("content-type"), "text/csv; charset=utf-8");
    assert!(csv.header("content-disposition").starts_with("attachment"));
    let expected = "section,value,clicks\ntotal,clicks,1\ntotal,unique_visitors,1\n\
        total,bot_clicks,1\nseries,2030-01-02T00:00:00+00:00,1\ncountry,unknown,1\n\
        region,unknown,1\ncity,unknown,1\nreferrer,'-1.example,1\ndevice,desktop,1\n\
        browser,Firefox,1\nos,Linux,1\nsource,link,1\nvariant,unknown,1\n\
        utm_source,unknown,1\nutm_medium,unknown,1\nutm_campaign,unknown,1\nreferrer_site,'-1.example,1\n\
        link,https://sho.rt/post,1\n";
    assert_eq!(csv.text.trim_start_matches('\u{FEFF}'), expected);
}

#[tokio::test]
async fn too_many_referrers_go_under_other() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    for n in 0..600 {
        visit_from(&app, &code, BROWSER, &format!("https://{n}.example/")).await;
    }
    app.metric_reaches(STORED, 600).await;
    let rows = app.get("stats").await.json["breakdowns"]["referrer"].as_array().unwrap().clone();
    assert_eq!(rows.iter().map(|row| row["clicks"].as_u64().unwrap()).sum::<u64>(), 600);
    assert!(rows.len() <= 251 && rows[rows.len() - 1]["value"] == "other");
}

#[tokio::test]
async fn stats_cover_all_of_the_callers_links_and_nobody_elses() {
    let app = TestApp::start().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let oldest = app.create(json!({})).await;
    for _ in 0..5 {
        app.create_many(1_000).await;
    }
    for code in [&oldest, &oldest, &member.create(json!({})).await] {
        app.visit(code).await.leads_to(URL);
    }
    app.metric_reaches(STORED, 3).await;
    assert_eq!(app.get("stats").await.json["clicks"], 2);
    assert_eq!(member.get("stats").await.json["clicks"], 1);
}

#[tokio::test]
async fn a_list_by_clicks_has_every_link_once_among_few_and_among_many() {
    for (count, limit) in [(7, 2), (700, 3), (700, 4), (700, 1_000)] {
        let app = TestApp::start().await;
        let (id, member) = app.add_user("member@example.com", "member").await;
        let codes = member.create_many(count).await;
        for clicked in [1, 1, 1, 5, 0, 0, 3] {
            app.visit(&codes[clicked]).await.leads_to(URL);
        }
        app.edit(&codes[0], json!({ "paused": true })).await.expect(200);
        app.metric_reaches(STORED, 7).await;
        app.delete(&format!("users/{id}")).await.expect(204);
        let app = app.restart(|_| {}).await;

        let (mut listed, mut cursor, mut limit) = (Vec::new(), json!(""), limit);
        while let Some(after) = cursor.as_str() {
            let page = app.get(&format!("links?sort=clicks&limit={limit}&cursor={after}")).await;
            listed.extend(page.each("links", "short_code"));
            cursor = page.json["next_cursor"].clone();
            limit = if listed.len() > 8 { 300 } else { limit };
        }
        let order = [1, 0, 5, 3].into_iter().chain((6..count).rev()).chain([4, 2]);
        assert_eq!(listed, order.map(|n| codes[n].clone()).collect::<Vec<_>>());
        let active = app.get("links?sort=clicks&status=active&limit=2").await;
        assert_eq!(active.each("links", "short_code"), [&*codes[1], &codes[5]]);
        let wrong_order = app.get(&format!("links?cursor={}", active.string("next_cursor"))).await;
        wrong_order.is_problem(400, "invalid_request", "cursor");
    }
}
