//! What a CDN in front of the server may cache.

mod logs;
mod purges;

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

/// A node in a cluster marks nothing as cacheable until it has read the change feed.
async fn start_caching(cdns: &[&CdnMock]) -> TestApp {
    let app = TestApp::with(behind(cdns)).await;
    let code = app.create(json!({})).await;
    eventually("redirects may be cached", async || {
        let visit = app.anonymous(Method::GET, &code).header("host", "sho.rt");
        Answer::to(visit).await.header("cache-control") != NEVER
    })
    .await;
    app
}

/// Visits through both the shortcut and hyper, which must agree.
async fn visit_at(app: &TestApp, host: &str, path: &str) -> Answer {
    let ask = |connection| {
        let request = app.anonymous(Method::GET, path).header("connection", connection);
        Answer::to(request.header("host", host))
    };
    let (kept, closed) = (ask("keep-alive").await, ask("close").await);
    for name in
        ["cache-control", "cdn-cache-control", "x-accel-expires", "cache-tag", "surrogate-key"]
    {
        assert_eq!(kept.header(name), closed.header(name));
    }
    kept
}

#[tokio::test]
async fn only_a_plain_link_at_its_own_address_is_cacheable_and_never_past_its_expiry() {
    let app = start_caching(&[]).await;
    app.create(json!({ "custom_alias": "Menu" })).await;
    let cacheable = visit_at(&app, "SHO.rt:443", "Menu?utm=1").await;
    assert_eq!(cacheable.header("cache-control"), "public, no-cache, max-age=0, s-maxage=3600");
    assert_eq!(cacheable.header("x-accel-expires"), "3600");
    let names = Vec::from_iter(cacheable.headers.keys());
    let place = |name: &str| names.iter().position(|it| *it == name).unwrap();
    assert!(place("x-accel-expires") < place("cache-control"), "nginx 1.22 needs this order");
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
async fn a_head_that_a_cdn_fetches_as_a_get_uses_up_no_click() {
    let app = TestApp::start().await;
    let (once, other) = (json!({ "max_clicks": 1 }), json!({ "forward_query": true }));
    let (once, other) = (app.create(once).await, app.create(other).await);
    let by_cdn = |code: &str| {
        let request = app.anonymous(Method::GET, code).header("user-agent", BROWSER);
        request.header("cdn-loop", "cloudflare; loops=1")
    };
    for request in [by_cdn(&once), by_cdn(&once).header("sec-fetch-mode", "cors")] {
        let page = Answer::to(request).await.expect(200);
        assert!(page.text.contains("Open this link?") && !page.text.contains(URL));
    }
    Answer::to(by_cdn(&other)).await.leads_to(URL);
    Answer::to(by_cdn(&once).header("sec-fetch-mode", "navigate")).await.leads_to(URL);
    app.visit(&once).await.is_page(410);
}
