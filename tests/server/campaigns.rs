//! Links whose behaviour depends on the visitor, the time or a click count.

mod limits;
mod passwords;
mod previews;
mod targeting;

use reqwest::RequestBuilder;

use crate::support::*;

const SECRET: &str = "https://example.com/secret-page";
const SLACK: &str = "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)";

async fn behind_a_proxy() -> TestApp {
    TestApp::with(|setup| {
        setup.proxies.trusted.push("127.0.0.1/32".parse().unwrap());
        setup.proxies.country_headers.push("x-country".parse().unwrap());
    })
    .await
}

async fn with_headers(request: RequestBuilder, headers: &[(&str, &str)]) -> Answer {
    Answer::to(headers.iter().fold(request, |request, &(k, v)| request.header(k, v))).await
}

impl Caller {
    async fn visit_with(&self, path: &str, headers: &[(&str, &str)]) -> Answer {
        with_headers(self.anonymous(Method::GET, path), headers).await
    }

    async fn submit(&self, path: &str, password: &str, headers: &[(&str, &str)]) -> Answer {
        let form = serde_urlencoded::to_string([("password", password)]).unwrap();
        with_headers(self.anonymous(Method::POST, path).body(form), headers).await
    }

    async fn report_with(&self, code: &str, people: u64, bots: u64) -> Value {
        let report = async || self.get(&format!("links/{code}/stats")).await.json;
        let is_counted = async || {
            let report = report().await;
            report["clicks"] == people && report["bot_clicks"] == bots
        };
        eventually("the clicks show", is_counted).await;
        report().await
    }
}

impl Answer {
    #[track_caller]
    fn keeps_the_secret(&self, status: u16) {
        assert_eq!(self.status, status, "{}", self.text);
        assert_eq!(self.header("cache-control"), "private, no-store, max-age=0");
        assert!(!format!("{self:?}").contains("example.com"), "{self:?}");
    }
}

#[tokio::test]
async fn controls_are_set_shown_recorded_and_cleared() {
    let app = TestApp::start().await;
    let controls = json!({
        "starts_at": "2031-01-01T00:00:00Z", "forward_query": true, "max_clicks": 5,
        "rules": [{ "country": ["DE"], "language": ["de"], "long_url": OTHER_URL }],
        "split": [{ "long_url": URL, "weight": 70 }, { "long_url": OTHER_URL, "weight": 30 }],
    });
    let code = app.create(controls.clone()).await;
    let link = app.edit(&code, json!({ "password": "open sesame" })).await.expect(200).json;
    for (field, value) in controls.as_object().unwrap() {
        assert_eq!(&link[field], value, "{field}");
    }
    assert_eq!((&link["has_password"], &link["status"]), (&json!(true), &json!("scheduled")));

    let mut nothing = json!({ "password": null });
    controls.as_object().unwrap().keys().for_each(|field| nothing[field] = Value::Null);
    assert_eq!(app.edit(&code, nothing).await.json["has_password"], false);
    app.visit(&code).await.leads_to(URL);
    let history = app.get(&format!("links/{code}/history")).await;
    let cleared = &history.json["changes"][0]["fields"];
    assert_eq!(
        (&cleared["split"]["from"], &cleared["max_clicks"]["from"]),
        (&controls["split"], &json!(5))
    );
    assert_eq!(cleared["has_password"], json!({ "from": true, "to": false }));
    assert!(!history.text.contains("argon2") && !history.text.contains("sesame"));
}

#[tokio::test]
async fn a_link_is_unknown_until_it_starts_and_lives_its_default_time_from_then() {
    let app = TestApp::with(|setup| setup.config.default_ttl = Some(HOUR)).await;
    let link = app.try_create(json!({ "starts_at": "2030-01-02T01:00:00+01:00" })).await;
    assert_eq!(link.json["expires_at"], "2030-01-02T01:00:00Z");
    let code = link.string("short_code");
    assert_eq!(app.get("links?status=scheduled").await.each("links", "short_code"), [&*code]);
    app.clock.advance(DAY - SECOND);
    assert_eq!(app.visit(&code).await.expect(404).text, app.visit("nothing").await.text);
    app.clock.advance(SECOND);
    app.visit(&code).await.leads_to(URL);

    let late = app.edit(&code, json!({ "starts_at": "2030-01-02T01:00:00Z" })).await;
    late.is_problem(400, "invalid_request", "would never work");
}

#[tokio::test]
async fn a_query_is_forwarded_only_on_request_and_without_our_marker() {
    let app = TestApp::start().await;
    let url = "https://example.com/p?own=1#top";
    let plain = app.create(json!({ "long_url": url })).await;
    app.visit(&format!("{plain}?a=1")).await.leads_to(url);
    let code = app.create(json!({ "long_url": url, "forward_query": true })).await;
    let visit = app.visit(&format!("{code}?qr&a=%2f+b%zz&a=[2]&own")).await;
    visit.leads_to("https://example.com/p?own=1&a=%2f+b%zz&a=[2]&own#top");
    app.visit(&format!("{code}?qr")).await.leads_to(url);
    app.submit(&code, "", &[]).await.is_page(405);
    let sources = &app.report_with(&code, 2, 0).await["breakdowns"]["source"];
    assert_eq!(*sources, json!([{ "value": "qr", "clicks": 2 }]));
}

#[tokio::test]
async fn an_answer_that_depends_on_the_visitor_or_a_count_is_never_permanent() {
    let app = TestApp::start().await;
    for (asked, given) in [(301, 302), (308, 307)] {
        for mut fields in [
            json!({ "max_clicks": 9 }),
            json!({ "rules": [{ "os": ["ios"], "long_url": OTHER_URL }] }),
            json!({ "split": [{ "long_url": URL, "weight": 1 }] }),
        ] {
            fields["redirect_status"] = json!(asked);
            let visit = app.visit(&app.create(fields).await).await.expect(given);
            assert_eq!(visit.header("cache-control"), "private, no-store, max-age=0");
        }
        let same_for_all = app.create(json!({ "forward_query": true, "redirect_status": asked }));
        app.visit(&same_for_all.await).await.expect(asked);
    }
}

#[tokio::test]
async fn every_destination_passes_the_checks_that_the_first_does() {
    let app = TestApp::start().await;
    let with = |url: &str| {
        [
            json!({ "rules": [{ "os": ["ios"], "long_url": url }] }),
            json!({ "split": [{ "long_url": url, "weight": 1 }] }),
        ]
    };
    let earlier = app.create(with("https://bad.example/")[0].clone()).await;
    assert_eq!(app.get("links?q=bad.example").await.each("links", "short_code"), [&*earlier]);
    app.post("blocklist", json!({ "entry": "bad.example" })).await.expect(201);
    eventually("it is taken down", async || app.visit(&earlier).await.status == 451).await;
    let code = app.create(json!({})).await;
    for (url, problem) in [
        ("https://bad.example/", "unsafe_url"),
        ("https://sho.rt/loop", "invalid_url"),
        ("javascript:alert(1)", "invalid_request"),
    ] {
        for fields in with(url) {
            app.try_create(fields.clone()).await.is_problem(400, problem, "destination");
            app.edit(&code, fields).await.is_problem(400, problem, "destination");
        }
    }
}
