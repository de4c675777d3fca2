//! Probes, metrics, the OpenAPI document, and serving under a path.

use crate::support::*;

#[tokio::test]
async fn the_openapi_document_is_as_reviewed() {
    let app = TestApp::start().await;
    let mut document = app.visit("api/v1/openapi.json").await.expect(200).json;
    assert_eq!(document["info"]["version"].take(), env!("CARGO_PKG_VERSION"));
    insta::assert_json_snapshot!("openapi", document);
}

#[tokio::test]
async fn metrics_follow_routes_and_the_cache_and_are_all_documented() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    for path in [&code, &code, &code, "nothing", "nothing"] {
        app.visit(path).await;
    }
    app.get(&format!("links/{code}")).await.expect(200);
    for (name, value) in [
        ("http_request_duration_seconds_count{route=\"redirect\",status=\"302\"}", 3),
        ("http_request_duration_seconds_count{route=\"/api/v1/links/{code}\",status=\"200\"}", 1),
        ("cache_lookups_total{outcome=\"hit\"}", 2),
        ("cache_lookups_total{outcome=\"miss\"}", 2),
        ("cache_lookups_total{outcome=\"negative_hit\"}", 1),
        ("ids_left", 999),
        ("code_length", 7),
    ] {
        assert_eq!(app.metric(&format!("hopwell_{name}")).await, value, "{name}");
    }
    app.visit("-/metrics").await.expect(401);
    let text =
        Answer::to(app.anonymous(Method::GET, "-/metrics").bearer_auth(ADMIN_KEY)).await.text;
    assert!(text.contains("\nhopwell_keyspace_used_ratio 2.8396"), "{text}");
    let manual = include_str!("../../docs/operations/monitoring.md");
    for name in text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

#[tokio::test]
async fn everything_works_under_a_path() {
    let under_path = |setup: &mut Setup| {
        setup.config.public_url = "https://example.net/s".parse().unwrap();
    };
    let app = TestApp::with(under_path).await;
    let link = app.try_create(json!({ "custom_alias": "s/menu" })).await;
    assert_eq!(link.string("short_url"), "https://example.net/s/s/menu");
    app.visit("s/menu").await.leads_to(URL);
    app.visit("menu").await.is_page(404);
    assert_eq!(app.get("links?q=none").await.json["links"], json!([]));
    app.visit("").await.leads_to("/s/-/");
    app.visit("-/").await.goes_on_to("/s/-/sign-in");
    let document = app.visit("api/v1/openapi.json").await.json;
    assert_eq!(document["servers"], json!([{ "url": "https://example.net/s" }]));
    app.create(json!({ "long_url": "https://example.net/shop" })).await;

    let root = Caller::new(format!("http://{}", app.address), ADMIN_KEY);
    root.visit("s").await.leads_to("/s/-/");
    for path in ["-/healthy", "-/ready", "s/-/healthy", "s/-/ready"] {
        root.visit(path).await.expect(200);
    }
    let outside = root.visit("menu").await;
    outside.is_page(404);
    assert!(outside.text.contains("https://example.net/s/"));
}
