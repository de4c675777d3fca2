//! Reports: their tabs, map and time zone, an A/B test, live clicks, a comparison and sharing.

use fantoccini::key::Key;

use crate::harness::*;

const COUNTRIES: [&str; 8] = ["DE", "US", "DE", "BR", "US", "DE", "SG", "IN"];
const REFERRERS: [&str; 5] =
    ["https://t.co/", "https://l.instagram.com/", "", "https://x.com/", "https://blog.example/"];

/// Returns where the visitor with this number is sent.
async fn visit(server: &Server, path: &str, number: usize) -> String {
    let request = (server.anonymous(Method::GET, path))
        .header("user-agent", format!("{BROWSER}.{number}"))
        .header("x-country", COUNTRIES[number % COUNTRIES.len()])
        .header("referer", REFERRERS[number % REFERRERS.len()]);
    Answer::to(request).await.expect(302).header("location").into()
}

/// Makes an A/B test in which a third of the visitors to `/b` buy, and few of those to `/a`.
async fn run_a_shop(server: &Server) {
    let split = ["a", "b"]
        .map(|page| json!({ "long_url": format!("{URL}{page}?utm_source=mail"), "weight": 1 }));
    let offer = json!({ "custom_alias": "offer", "title": HOSTILE, "tags": ["Spring"], "split": split, "track_conversions": true });
    server.create(offer).await;
    server.create(json!({ "custom_alias": "menu", "tags": ["Spring"] })).await;
    for number in 0..320 {
        let address = visit(server, "offer", number).await;
        let (page, click) = address.split_once("hw_click=").unwrap();
        if number % if page.contains("/b?") { 3 } else { 40 } == 0 {
            let currency = ["EUR", "USD"][number % 2];
            let sale =
                json!({ "click": click, "event": "sale", "value": 1999, "currency": currency });
            server.post("conversions", sale).await.expect(201);
        }
    }
    server.metric_reaches("hopwell_clicks_stored_total", 320).await;
}

#[tokio::test]
async fn a_marketer_reads_compares_and_shares_a_report() {
    let program = Program::new();
    let server = program.serve(&["--country-header=x-country"]);
    run_a_shop(&server).await;
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.open(&server, "analytics").await;
        browser.inspect("report").await;
        browser.click("[data-tabs=Technology] [role=tab]").await;
        browser.press(&Key::Right).await;
        browser.follow(".map a[href*=BR]").await;
        assert_eq!(browser.text(".chip strong").await, "Brazil");
        assert_eq!(browser.text("[data-tabs=Technology] [aria-selected=true]").await, "Browsers");

        browser.click(".zone summary").await;
        browser.element("#zones [value='Asia/Tokyo']").await;
        browser.fill("#tz", "asia/tokyo").await;
        browser.enter("#tz").await;
        browser.follow(".onwards [href*='/-/clicks']").await;
        browser.shows(".zone summary", "Asia/Tokyo").await;
        visit(&server, "menu?qr", 3).await;
        browser.shows(".clicks tbody tr", "menu").await;
        browser.inspect("live-clicks").await;

        browser.open(&server, "links/offer").await;
        browser.follow(".breakdown a[href*='referrer_site=X']").await;
        assert_eq!(browser.script("return document.querySelector('#report').getBoundingClientRect().top < innerHeight / 2").await, true);
        browser.follow(".chip").await;
        browser.follow(".onwards [href*=compare]").await;
        browser.fill("[list=known-tag]", "spring").await;
        browser.enter("[list=known-tag]").await;
        assert_eq!(browser.count(".compared tbody tr").await, 2);
        browser.inspect("compare").await;

        browser.follow(".compared tbody a").await;
        browser.follow(".onwards [href*=shares]").await;
        browser.fill("#report_password", "sesame").await;
        browser.enter("#report_password").await;
        browser.inspect("shares").await;
        browser.goto(&browser.text(".shown-once code").await).await.unwrap();
        browser.fill("#password", "sesame").await;
        browser.enter("#password").await;
        browser.inspect("shared-report").await;
        assert_eq!((browser.count(".winner").await, browser.count("form[method=post]").await), (1, 0));

        browser.open(&server, "links/offer").await;
        assert!(browser.confirm(".split-test button").await.contains("/b?"));
        assert_eq!(browser.value("#long_url").await, format!("{URL}b?utm_source=mail"));
        assert_eq!(browser.count(".split-test").await, 0);
    })
    .await;
}
