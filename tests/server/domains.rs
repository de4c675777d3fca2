//! Several short domains on one server.

use crate::support::*;

impl Caller {
    async fn add_domain(&self, host: &str) -> Answer {
        self.post("domains", json!({ "host": host })).await
    }

    async fn set_pages(&self, host: &str, pages: Value) -> Answer {
        Answer::to(self.api(Method::PATCH, &format!("domains/{host}")).json(&pages)).await
    }

    async fn visit_once_on(&self, host: &str, path: &str, connection: &str) -> Answer {
        let visitor = Caller::new(format!("http://{}", self.base.split('/').nth(2).unwrap()), "");
        let request = visitor.anonymous(Method::GET, path).header("connection", connection);
        Answer::to(request.header("host", host.as_bytes())).await
    }

    /// Visits through both the shortcut and hyper, which must agree. Do not use this for a response
    /// that is about to change.
    async fn visit_on(&self, host: &str, path: &str) -> Answer {
        let kept = self.visit_once_on(host, path, "keep-alive").await;
        let closed = self.visit_once_on(host, path, "close").await;
        assert_eq!(
            (kept.status, kept.header("location")),
            (closed.status, closed.header("location"))
        );
        kept
    }
}

#[tokio::test]
async fn each_domain_has_codes_of_its_own_and_a_host_any_spelling() {
    let app = TestApp::start().await;
    assert_eq!(
        app.add_domain("Bücher.Example.").await.expect(201).json["host"],
        "xn--bcher-kva.example"
    );
    app.create(json!({ "custom_alias": "sale" })).await;
    let fields = json!({ "custom_alias": "sale", "url": OTHER_URL, "domain": "bücher.example" });
    let link = app.post("links", fields).await.expect(201).json;
    assert_eq!(link["short_url"], "https://xn--bcher-kva.example/sale");
    assert_eq!(link["domain"], "xn--bcher-kva.example");

    let app = app.restart(|_| {}).await;
    for host in ["xn--bcher-kva.example", "XN--BCHER-kva.example.:8443", "BÜCHER.example:80"] {
        app.visit_on(host, "SALE").await.leads_to(OTHER_URL);
    }
    for host in ["sho.rt", "other.example", "www.xn--bcher-kva.example", "[::1]:80", ".", ":1"] {
        app.visit_on(host, "sale").await.leads_to(URL);
    }
}

#[tokio::test]
async fn the_api_selects_a_domain_by_the_query() {
    let app = TestApp::start().await;
    app.add_domain("go.example").await.expect(201);
    let (_, member) = app.add_user("member@example.com", "member").await;
    let sale = json!({ "url": URL, "custom_alias": "sale" });
    let elsewhere = json!({ "url": URL, "custom_alias": "sale", "domain": "sho.rt" });
    member.post("links?domain=go.example", elsewhere.clone()).await.is_problem(
        400,
        "invalid_request",
        "two domains",
    );
    member.post("links?domain=no.example", sale.clone()).await.is_problem(
        404,
        "not_found",
        "domain",
    );
    member.try_create(json!({ "domain": "no.example" })).await.is_problem(
        400,
        "invalid_request",
        "`domain`",
    );
    member.post("links?domain=GO.example", sale).await.expect(201);
    member.get("links/sale").await.expect(404);
    member.post("links", elsewhere).await.expect(201);

    member.edit("sale?domain=go.example", json!({ "url": OTHER_URL })).await.expect(200);
    for (query, urls) in [
        ("", &[URL, OTHER_URL][..]),
        ("domain=sho.rt", &[URL]),
        ("q=go.example/sale", &[OTHER_URL]),
    ] {
        assert_eq!(member.get(&format!("links?{query}")).await.each("links", "long_url"), urls);
    }
    let own = member.try_create(json!({ "long_url": "https://go.example/sale" })).await;
    own.is_problem(400, "invalid_url", "short link");

    let report = json!({ "short_url": "go.example/sale+", "reason": "Spam" });
    app.post("reports", report).await.expect(202);
    assert_eq!(app.get("reports").await.each("reports", "short_url"), ["https://go.example/sale"]);
    let admin = app.admin_session().await;
    admin.get("moderation").await.shows(200, "value=\"//go.example/sale\"");
    let block = [("action", "uphold"), ("back", "/"), ("code", "//go.example/sale")];
    admin.post("moderation", &block).await.expect(303);
    app.visit_on("go.example", "sale").await.expect(451);
    app.visit("sale").await.leads_to(URL);
}

#[tokio::test]
async fn a_batch_and_an_idempotency_key_tell_domains_apart() {
    let app = TestApp::start().await;
    app.add_domain("go.example").await.expect(201);
    let links = [Value::Null, json!("go.example")];
    let links = links.map(|domain| json!({ "url": URL, "custom_alias": "a", "domain": domain }));
    let batch = app.post("batch", json!({ "links": links })).await;
    assert_eq!(batch.each("results", "short_url"), ["https://sho.rt/a", "https://go.example/a"]);
    for (path, status) in [("links", 201), ("links?domain=go.example", 422)] {
        let request = app.api(Method::POST, path).header("idempotency-key", "k");
        Answer::to(request.json(&json!({ "url": URL }))).await.expect(status);
    }
}

#[tokio::test]
async fn a_domain_has_a_home_page_and_one_for_unknown_links() {
    let app = TestApp::with(|s| s.config.public_url = "https://sho.rt/s".parse().unwrap()).await;
    app.add_domain("go.example").await.expect(201);
    app.visit_on("go.example", "").await.leads_to("https://sho.rt/s/-/");
    app.visit_on("go.example", "nothing").await.is_page(404);
    let pages = json!({ "home_url": URL, "not_found_url": OTHER_URL });
    app.set_pages("go.example", pages.clone()).await.expect(200);
    let paused = app.create(json!({ "domain": "go.example", "paused": true })).await;
    for (path, location) in [("", URL), ("nothing", OTHER_URL), (&paused, OTHER_URL)] {
        let visit = app.visit_on("go.example", path).await;
        visit.leads_to(location);
        assert_eq!(visit.header("cache-control"), "private, no-store, max-age=0");
    }
    app.visit("").await.leads_to("/s/-/");
    app.visit("nothing").await.is_page(404);

    app.set_pages("sho.rt", pages).await.expect(200);
    let cleared = app.set_pages("sho.rt", json!({ "home_url": null })).await;
    assert_eq!(app.get("domains").await.json["default"], cleared.json);
    app.visit("").await.leads_to("/s/-/");
    app.visit("nothing").await.leads_to(OTHER_URL);
    app.chaos.link_store_down.set(true);
    app.visit(&paused).await.is_page(503);

    for circle in ["https://go.example/404", "https://go.example/", "https://sho.rt/s/x"] {
        let refused = app.set_pages("go.example", json!({ "not_found_url": circle })).await;
        refused.is_problem(400, "invalid_request", "cannot be a short link");
    }
}

#[tokio::test]
async fn a_domain_that_had_a_link_is_only_retired() {
    let app = TestApp::start().await;
    for host in ["go.example", "unused.example"] {
        app.add_domain(host).await.expect(201);
    }
    let code = app.create(json!({ "domain": "go.example" })).await;
    app.create(json!({ "custom_alias": "home" })).await;
    app.visit_on("go.example", &code).await.leads_to(URL);
    for host in ["go.example", "unused.example"] {
        app.delete(&format!("domains/{host}")).await.expect(204);
    }
    let app = app.restart(|_| {}).await;
    assert_eq!(app.get("domains").await.each("domains", "host"), ["go.example"]);
    app.visit_on("unused.example", "home").await.leads_to(URL);
    for path in [&code, "home", ""] {
        app.visit_on("go.example", path).await.is_page(410);
    }
    app.try_create(json!({ "domain": "go.example" })).await.is_problem(
        400,
        "invalid_request",
        "retired",
    );
    app.get(&format!("links/{code}?domain=go.example")).await.expect(200);

    app.add_domain("go.example").await.expect(201);
    app.visit_on("go.example", &code).await.leads_to(URL);
}

#[tokio::test]
async fn a_link_that_is_being_made_keeps_its_domain_from_being_removed() {
    let app = TestApp::start().await;
    app.add_domain("go.example").await.expect(201);
    app.chaos.next_put.arm();
    tokio::join!(app.create(json!({ "domain": "go.example" })), async {
        app.chaos.next_put.holding().await;
        tokio::join!(app.delete("domains/go.example"), async {
            let is_retired =
                async || app.visit_once_on("go.example", "", "close").await.status == 410;
            eventually("it is retired", is_retired).await;
            app.chaos.next_put.release();
        });
    });
    assert_eq!(app.get("domains").await.json["domains"][0]["retired"], true);
}

#[tokio::test]
async fn only_an_administrator_changes_domains_and_a_host_is_one_domain() {
    let app = TestApp::start().await;
    app.add_domain("go.example").await.expect(201);
    for taken in ["GO.example.", "sho.rt:443"] {
        app.add_domain(taken).await.is_problem(409, "domain_taken", "already");
    }
    app.add_domain("go.example/s").await.is_problem(400, "invalid_request", "no path");
    app.delete("domains/sho.rt").await.is_problem(400, "invalid_request", "default");
    let (_, member) = app.add_user("member@example.com", "member").await;
    member.get("domains").await.expect(200);
    member.add_domain("mine.example").await.expect(403);
    member.set_pages("go.example", json!({ "home_url": URL })).await.expect(403);
    member.delete("domains/go.example").await.expect(403);
    let session = app.session_of("member@example.com").await;
    session.get("domains").await.expect(403);
    session.post("domains/go.example/remove", &[]).await.expect(403);
}

#[tokio::test]
async fn a_start_is_refused_if_the_public_url_would_hide_a_domain() {
    let program = Program::new();
    program.serve(&[]).add_domain("go.example").await.expect(201);
    program.fails(&["serve", "--public-url=https://go.example"], "added as a domain");
}
