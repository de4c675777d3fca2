//! Links that pass a visitor's extra path on.

use crate::support::*;

#[tokio::test]
async fn the_longest_code_that_takes_a_path_gets_the_rest() {
    let app = TestApp::start().await;
    for fields in [
        json!({ "custom_alias": "docs", "long_url": "https://example.com/d?v=1#top", "forward_path": true, "forward_query": true }),
        json!({ "custom_alias": "docs/api", "long_url": "https://example.org/api/", "forward_path": true }),
        json!({ "custom_alias": "docs/plain" }),
        json!({ "custom_alias": "jira", "path_template": "https://example.com/T-{1}?q={path}" }),
        json!({ "custom_alias": "plain" }),
    ] {
        app.create(fields).await;
    }
    let long = "x".repeat(3_000);
    for (path, location) in [
        ("docs", "https://example.com/d?v=1#top"),
        ("DOCS/a/b%20c?x=1", "https://example.com/d/a/b%20c?v=1&x=1#top"),
        ("docs/api/v2", "https://example.org/api/v2"),
        ("docs/plain", URL),
        ("docs/plain/more", "https://example.com/d/plain/more?v=1#top"),
        ("docs/a%3Fb%23c", "https://example.com/d/a%3Fb%23c?v=1#top"),
        (&format!("docs/api/{long}"), &format!("https://example.org/api/{long}")),
        ("jira", URL),
        ("jira/123/a&b=c", "https://example.com/T-123?q=123%2Fa%26b%3Dc"),
    ] {
        app.visit(path).await.leads_to(location);
    }
    app.visit("jira+").await.shows(200, "https://example.com/T-{1}");
    for path in ["plain/more", "docs/..%2Fsecret", "docs/a/%5C..", "nothing/here"] {
        app.visit(path).await.is_page(404);
    }
    eventually("the clicks are counted", async || app.get("links/jira").await.json["clicks"] == 2)
        .await;
    app.edit("jira", json!({ "path_template": null })).await.expect(200);
    app.visit("jira/123").await.is_page(404);
    let misplaced = app.edit("docs", json!({ "url": "https://example.com/T-{1}" })).await;
    assert_eq!(misplaced.each("notices", "field"), ["forward_path"]);
    app.edit("docs", json!({ "paused": true })).await.expect(200);
    app.visit("docs/a").await.is_page(404);
}

#[tokio::test]
async fn only_those_who_may_edit_a_go_link_can_have_a_code_below_it() {
    let app = TestApp::with(|setup| {
        (setup.config.anonymous, setup.config.anonymous_aliases) = (true, true);
    })
    .await;
    let (_, ann) = app.add_user("ann@example.com", "member").await;
    let (_, bob) = app.add_user("bob@example.com", "member").await;
    ann.create(json!({ "custom_alias": "book", "forward_path": true })).await;
    ann.post("links/book/aliases", json!({ "alias": "manual" })).await.expect(201);
    ann.create(json!({ "custom_alias": "plain" })).await;
    let own = bob.create(json!({ "custom_alias": "plain/below" })).await.replace('/', "%2F");
    for alias in ["book/pay", "BOOK/a/b", "manual/pay"] {
        let link = json!({ "long_url": OTHER_URL, "custom_alias": alias });
        for answer in [
            bob.try_create(link.clone()).await,
            Answer::to(app.anonymous(Method::POST, "api/v1/links").json(&link)).await,
            bob.post(&format!("links/{own}/aliases"), json!({ "alias": alias })).await,
        ] {
            answer.is_problem(409, "alias_taken", "another workspace's go-link");
        }
    }
    let file = format!(
        "short_code,long_url,status,aliases,is_custom,owner_id,has_password,clicks_left\n\
         book/pay,{URL},active,,,,,\nbobs,{URL},active,book/more,,,,"
    );
    let outcome = bob.try_import("", &file).await.expect(200);
    outcome.has_problems(&[(2, "go-link")]);
    outcome.has_rows("warnings", &[(3, "`book/more` is taken")]);
    for rest in ["pay", "more"] {
        app.visit(&format!("book/{rest}")).await.leads_to(&format!("{URL}{rest}"));
    }
    ann.create(json!({ "custom_alias": "book/pay" })).await;
    app.create(json!({ "custom_alias": "book/old" })).await;
}

#[tokio::test]
async fn the_address_that_results_is_checked_before_a_click_is_used() {
    let app = TestApp::with(|setup| setup.config.anonymous = true).await;
    app.create(json!({ "custom_alias": "site", "forward_path": true, "max_clicks": 1 })).await;
    app.create(
        json!({ "custom_alias": "home", "long_url": "https://sho.rt/", "forward_path": true }),
    )
    .await;
    app.post("blocklist", json!({ "entry": "example.com/bad/" })).await.expect(201);
    app.visit("site/bad/page").await.is_page(451);
    app.visit("site/b%61d/page").await.is_page(451);
    app.visit("home/site").await.is_page(404);
    app.visit("site/good").await.leads_to("https://example.com/good");

    for (template, cause) in [
        ("https://{1}.example.com/", "must not choose the host"),
        ("https://example.com/{x}", "not a placeholder"),
    ] {
        app.try_create(json!({ "path_template": template })).await.is_problem(
            400,
            "invalid_request",
            cause,
        );
    }
    let listed = app.try_create(json!({ "path_template": "https://example.com/bad/{1}" })).await;
    listed.is_problem(400, "unsafe_url", "blocklist");
    let request = app
        .anonymous(Method::POST, "api/v1/links")
        .json(&json!({ "url": URL, "forward_path": true }));
    Answer::to(request).await.is_problem(403, "forbidden", "needs an account");
}

#[tokio::test]
async fn a_path_is_one_miss_or_none() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "docs", "forward_path": true })).await;
    app.visit("docs/a/b/c").await.expect(302);
    let reads = app.metric("hopwell_store_reads_total").await;
    app.visit(&["a"; 50].join("/")).await.is_page(404);
    assert_eq!(app.metric("hopwell_unknown_codes_total").await, 1);
    assert!(app.metric("hopwell_store_reads_total").await <= reads + 9);
}

#[tokio::test]
async fn a_browsers_address_bar_turns_words_into_a_path() {
    let app = TestApp::start().await;
    let description = app.visit("-/opensearch.xml").await.expect(200);
    assert_eq!(description.header("content-type"), "application/opensearchdescription+xml");
    assert!(description.text.contains("template=\"https://sho.rt/-/go?q={searchTerms}\""));
    for (typed, path) in [
        ("jira+123", "jira/123"),
        ("g/a+b%3F", "g/a%20b%3F"),
        ("//evil.example", "evil.example"),
        ("", ""),
    ] {
        app.visit(&format!("-/go?q={typed}")).await.leads_to(&format!("https://sho.rt/{path}"));
    }
}
