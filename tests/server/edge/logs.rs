//! The clicks in a CDN's log.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use super::*;

fn line(id: &str, changes: Value) -> String {
    let mut line = json!({
        "id": id, "time": "1893456000.000", "host": "sho.rt", "path": "/menu",
        "ip": "192.0.2.1", "user_agent": BROWSER,
    });
    line.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    format!("{line}\r\n\n")
}

async fn upload(caller: &Caller, lines: &[String]) -> Answer {
    Answer::to(caller.api(Method::POST, "edge/clicks").body(lines.concat())).await
}

#[tokio::test]
async fn a_logs_hits_count_once_however_often_it_is_sent() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "menu" })).await;
    app.edit("menu", json!({ "paused": true })).await.expect(200);
    let lines = [
        line("a", json!({ "path": "/menu?qr", "country": "de", "cache": "hit" })),
        line(
            "b",
            json!({ "time": 1_893_456_000, "referrer": "https://news.example/item", "cache": "HIT-CLUSTER" }),
        ),
        line("c", json!({ "time": "2030-01-01T00:00:00Z", "user_agent": "Slackbot 1.0" })),
        line("a", json!({})),
        line("seen by a node", json!({ "cache": "MISS" })),
        line("head", json!({ "method": "HEAD" })),
        line("prefetch", json!({ "purpose": "prefetch" })),
        line("unknown", json!({ "path": "/other" })),
        line("old", json!({ "time": "2029-12-01T00:00:00Z" })),
    ];
    let outcome = upload(&app, &lines).await.expect(200).json;
    assert_eq!(outcome, json!({ "accepted": 3, "repeated": 1, "ignored": 5 }));
    let overlapping = [lines[1].clone(), line("d", json!({}))];
    assert_eq!(upload(&app, &overlapping).await.json["accepted"], 1);

    let app = app.restart(|_| {}).await;
    app.clock.advance(HOUR);
    upload(&app, &lines).await.expect(200);
    app.metric_reaches("hopwell_click_spool_depth", 0).await;
    let report = app.get("links/menu/stats").await.expect(200);
    assert_eq!([&report.json["clicks"], &report.json["bot_clicks"]], [3, 1]);
    assert!(["\"DE\"", "\"qr\"", "news.example"].iter().all(|part| report.text.contains(part)));
}

#[tokio::test]
async fn a_bad_log_is_refused_whole_and_only_an_administrator_may_send_one() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "menu" })).await;
    let good = [line("a", json!({}))];
    for (bad, cause) in [
        (line("b", json!({ "ip": "nobody" })), "Line 3 has an ip"),
        (line("b", json!({ "time": "noon" })), "Line 3 has a time"),
        (line("", json!({})), "empty id"),
        ("192.0.2.1 - GET /menu".into(), "Line 3 is not a JSON object"),
    ] {
        upload(&app, &[good[0].clone(), bad]).await.is_problem(400, "invalid_request", cause);
    }
    upload(&app, &vec![good[0].clone(); 20_001]).await.is_problem(413, "too_large", "20000 lines");
    upload(&app.add_user("member@example.com", "member").await.1, &good).await.expect(403);
    let reader = app.post("keys", json!({ "name": "reader", "read_only": true })).await;
    upload(&app.with_key(&reader.string("key")), &good).await.expect(403);
    assert_eq!(upload(&app, &good).await.json["accepted"], 1);
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

async fn upload_file(app: &TestApp, file: Vec<u8>) -> Answer {
    Answer::to(app.api(Method::POST, "edge/clicks").header("content-encoding", "gzip").body(file))
        .await
}

#[tokio::test]
async fn logpush_passes_its_test_and_sends_its_own_lines_gzipped() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "menu" })).await;
    let tried = upload_file(&app, gzip(r#"{"content":"tests"}"#)).await.expect(200);
    assert_eq!(tried.json, json!({ "accepted": 0, "repeated": 0, "ignored": 1 }));

    let record = |id: &str, time: Value, status: &str, method: &str| {
        let record = json!({
            "RayID": id, "EdgeStartTimestamp": time, "ClientIP": "2001:db8::7",
            "ClientRequestHost": "sho.rt", "ClientRequestURI": "/menu?qr", "ClientCountry": "de",
            "ClientRequestMethod": method, "CacheCacheStatus": status,
            "ClientRequestUserAgent": BROWSER, "ClientRequestReferer": "https://news.example/",
        });
        format!("{record}\n")
    };
    let records = [
        record("a", json!(1_893_456_000_000_000_200_u64), "hit", "GET"),
        record("b", json!("2030-01-01T00:00:00Z"), "hit", "GET"),
        record("c", json!(1_893_456_000), "miss", "GET"),
        record("d", json!(1_893_456_000), "hit", "HEAD"),
    ];
    let outcome = upload_file(&app, gzip(&records.concat())).await.expect(200).json;
    assert_eq!(outcome, json!({ "accepted": 2, "repeated": 0, "ignored": 2 }));
    let without_status = records[2].replace("CacheCacheStatus", "Other");
    upload_file(&app, gzip(&without_status)).await.is_problem(400, "invalid_request", "CacheCache");

    let app = app.restart(|_| {}).await;
    let report = app.get("links/menu/stats?country=DE&source=qr&referrer=news.example").await;
    assert_eq!(report.expect(200).json["clicks"], 2);
}

#[tokio::test]
async fn a_gzipped_log_must_be_whole_and_within_the_limits_once_unpacked() {
    let app = TestApp::start().await;
    let whole = gzip(&line("a", json!({})));
    let cut = whole[..whole.len() - 4].to_vec();
    upload_file(&app, cut).await.is_problem(400, "invalid_request", "cut off");
    let endless = gzip(&"x".repeat(1 << 20));
    upload_file(&app, endless).await.is_problem(400, "invalid_request", "Line 1 is too long");
    let padded = gzip(&format!("{}\n", " ".repeat(1 << 19))).repeat(65);
    upload_file(&app, padded).await.is_problem(413, "too_large", "bytes");
    let empty_lines = gzip(&"\n".repeat(1 << 20));
    upload_file(&app, empty_lines).await.is_problem(413, "too_large", "20000 lines");
}

#[tokio::test]
async fn fastlys_challenge_lists_the_services_that_are_purged() {
    let challenge = ".well-known/fastly/logging/challenge";
    let app = TestApp::with(behind(&[&CdnMock::cloudflare().await])).await;
    app.visit(challenge).await.is_page(404);

    let fastly = "fastly://token@abc?endpoint=http://127.0.0.1:1".parse().unwrap();
    let app = app.restart(|setup| {
        setup.config.edge.purged = vec![hopwell_edge::connect(&fastly).unwrap()];
    });
    let sha256_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\n";
    assert_eq!(app.await.visit(challenge).await.expect(200).text, sha256_of_abc);
}
