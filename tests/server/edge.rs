//! A CDN in front: what it may keep, purging it, and the clicks in its log.

use std::time::Duration;

use hopwell_testkit::CdnMock;

use crate::support::*;

const NEVER: &str = "private, no-store, max-age=0";

fn behind(cdns: &[&CdnMock]) -> impl Fn(&mut Setup) + use<> {
    let urls: Vec<_> = cdns.iter().map(|cdn| cdn.url().parse().unwrap()).collect();
    move |setup| {
        setup.config.edge.ttl = HOUR;
        setup.config.edge.purged =
            urls.iter().map(|url| hopwell_edge::connect(url).unwrap()).collect();
    }
}

/// Both ways in must agree: the shortcut, and hyper, which a closing connection takes.
async fn visit_at(app: &TestApp, host: &str, path: &str) -> Answer {
    let ask = |connection| {
        let request = app.anonymous(Method::GET, path).header("connection", connection);
        Answer::to(request.header("host", host))
    };
    let (kept, closed) = (ask("keep-alive").await, ask("close").await);
    for name in ["cache-control", "cdn-cache-control", "cache-tag", "surrogate-key"] {
        assert_eq!(kept.header(name), closed.header(name));
    }
    kept
}

#[tokio::test]
async fn only_a_plain_link_at_its_own_address_is_cacheable_and_never_past_its_expiry() {
    let app = TestApp::with(behind(&[])).await;
    app.create(json!({ "custom_alias": "Menu" })).await;
    let cacheable = visit_at(&app, "SHO.rt:443", "Menu?utm=1").await;
    assert_eq!(cacheable.header("cache-control"), "public, max-age=0, s-maxage=3600");
    assert_eq!(cacheable.header("cdn-cache-control"), "max-age=3600");
    assert_eq!(cacheable.header("cache-tag").len(), 19);
    assert_eq!(cacheable.header("cache-tag"), cacheable.header("surrogate-key"));

    let limited = app.create(json!({ "forward_query": true })).await;
    let others = ["menu", "Menu.", "M%65nu", "Menu+", "unknown", &limited].map(|p| ("sho.rt", p));
    for (host, path) in others.into_iter().chain([("sho.rt.example", "Menu"), ("other", "Menu")]) {
        let answer = visit_at(&app, host, path).await;
        assert_eq!((answer.header("cache-control"), answer.header("cache-tag")), (NEVER, ""));
    }
    let permanent = app.create(json!({ "redirect_status": 301 })).await;
    assert_eq!(
        visit_at(&app, "sho.rt", &permanent).await.header("cache-control"),
        "private, max-age=300"
    );

    let brief = app.create(json!({ "expires_at": "2030-01-01T00:01:00Z" })).await;
    assert_eq!(visit_at(&app, "sho.rt", &brief).await.header("cdn-cache-control"), "max-age=29");
    app.clock.advance(Duration::from_secs(57));
    assert_eq!(visit_at(&app, "sho.rt", &brief).await.header("cache-control"), NEVER);

    let app = app.restart(|_| {}).await;
    assert_eq!(visit_at(&app, "sho.rt", "Menu").await.header("cache-control"), NEVER);
}

#[tokio::test]
async fn the_tag_that_edges_store_is_pinned() {
    let dir = tempfile::tempdir().unwrap();
    let directory = hopwell_sqlite::open(dir.path()).unwrap().directory;
    directory.secret("safety", [7; 16]).await.unwrap();
    let app = TestApp::with(|setup| {
        setup.ports.directory = directory;
        behind(&[])(setup);
    });
    let app = app.await;
    app.create(json!({ "custom_alias": "Menu" })).await;
    assert_eq!(visit_at(&app, "sho.rt", "Menu").await.header("cache-tag"), "hw-1842cf5f6d87ac2c");
}

#[tokio::test]
async fn changes_are_purged_twice_despite_an_outage_and_a_restart() {
    let (cloudflare, fastly) = (CdnMock::cloudflare().await, CdnMock::fastly().await);
    let app = TestApp::with(behind(&[&cloudflare, &fastly])).await;
    let (codes, mut tags) = (app.create_many(4).await, Vec::new());
    for code in &codes[..3] {
        tags.push(visit_at(&app, "sho.rt", code).await.header("cache-tag").to_owned());
    }
    let has_each = |cdn: &CdnMock, times| {
        let purged = cdn.purged();
        assert!(purged.iter().all(|tag| tags.contains(tag)), "{purged:?}");
        tags.iter().all(|tag| purged.iter().filter(|one| *one == tag).count() >= times)
    };

    cloudflare.set_down(true);
    app.edit(&codes[0], json!({ "url": OTHER_URL })).await.expect(200);
    app.post(&format!("links/{}/block", codes[1]), json!({})).await.expect(204);
    app.delete(&format!("links/{}", codes[2])).await.expect(204);
    app.clock.advance(SECOND);
    eventually("one edge is purged while the other is down", async || has_each(&fastly, 1)).await;
    eventually("the other is tried again", async || cloudflare.requests() >= 2).await;

    let app = app.restart(behind(&[&cloudflare, &fastly])).await;
    cloudflare.set_down(false);
    eventually("the other is purged", async || has_each(&cloudflare, 1)).await;
    app.clock.advance(30 * SECOND);
    eventually("both are purged again", async || has_each(&cloudflare, 2) && has_each(&fastly, 2))
        .await;
}

#[tokio::test]
async fn an_edit_whose_outcome_is_unknown_is_purged() {
    let fastly = CdnMock::fastly().await;
    let app = TestApp::with(behind(&[&fastly])).await;
    let code = app.create(json!({})).await;
    // Held after its commit, as if the node had crashed there.
    app.chaos.next_write.arm();
    let edit = app.edit(&code, json!({ "url": OTHER_URL }));
    let crash = async {
        app.chaos.next_write.holding().await;
        app.clock.advance(30 * SECOND);
        eventually("it is purged", async || fastly.purged().len() == 1).await;
        app.chaos.next_write.release();
    };
    tokio::join!(edit, crash);
}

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
