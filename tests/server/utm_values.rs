//! Where a click's UTM values come from.

use crate::support::*;

#[tokio::test]
async fn utm_values_come_from_the_address_that_the_visitor_was_sent_to() {
    let app = TestApp::start().await;
    let from = |source: &str| format!("https://example.com/?utm_source={source}&utm_medium=web");
    let rules = json!([{ "os": ["linux"], "long_url": from("rule") }]);
    for (code, query, mut link) in [
        ("plain", "?utm_source=ignored", json!({ "long_url": from("Plain+one") })),
        ("ruled", "", json!({ "long_url": from("default"), "rules": rules })),
        ("forwards", "?utm_source=visitor", json!({ "forward_query": true })),
    ] {
        link["custom_alias"] = code.into();
        app.create(link).await;
        app.visit(&format!("{code}{query}")).await.expect(302);
    }
    app.create(json!({ "custom_alias": "cached", "long_url": from("edge") })).await;
    let hit = json!({
        "id": "a", "time": 1_893_456_000, "host": "sho.rt", "path": "/cached?utm_source=ignored",
        "ip": "192.0.2.1", "user_agent": BROWSER,
    });
    Answer::to(app.api(Method::POST, "edge/clicks").body(hit.to_string())).await.expect(200);
    app.metric_reaches("hopwell_clicks_stored_total", 4).await;

    let sources = async |query: &str| {
        let report = app.get(&format!("stats?{query}")).await.expect(200).json;
        let rows = report["breakdowns"]["utm_source"].as_array().unwrap();
        Vec::from_iter(rows.iter().map(|row| row["value"].as_str().unwrap().to_owned()))
    };
    assert_eq!(sources("").await, ["Plain one", "edge", "rule", "visitor"]);
    assert_eq!(sources("utm_medium=WEB").await, ["Plain one", "edge", "rule"]);
}
