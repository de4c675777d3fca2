use super::*;

#[tokio::test]
async fn a_preview_names_every_destination_and_counts_no_click() {
    let app = TestApp::start().await;
    let url = "https://example.com/?a=1&b='";
    app.create(json!({ "custom_alias": "Menu", "long_url": url, "title": "Private" })).await;
    for path in ["Menu+", "menu%2B", "Menu+."] {
        let page = app.visit(path).await;
        page.is_page(200);
        page.shows(200, "https://example.com/?a=1&#38;b=%27");
        page.shows(200, "href=\"https://sho.rt/Menu\"");
        assert!(!page.text.contains("Private"));
    }
    app.visit("nothing+").await.is_page(404);
    app.visit("Menu++").await.is_page(404);
    app.visit("Menu").await.expect(302);
    app.report_with("Menu", 1, 0).await;

    let rules = json!([{ "os": ["ios"], "long_url": OTHER_URL }]);
    app.edit("Menu", json!({ "rules": rules })).await.expect(200);
    let page = app.visit("Menu+").await;
    page.shows(200, "https://example.com/?a=1");
    page.shows(200, OTHER_URL);
}

#[tokio::test]
async fn a_preview_gives_away_nothing_that_a_visit_would_keep_back() {
    let app = TestApp::start().await;
    let link = async |mut fields: Value| {
        fields["long_url"] = json!(SECRET);
        fields["rules"] = json!([{ "os": ["ios"], "long_url": URL }]);
        app.create(fields).await
    };
    let blocked = link(json!({})).await;
    Answer::to(app.api(Method::POST, &format!("links/{blocked}/block"))).await.expect(204);
    let previews = [
        (link(json!({ "password": "p" })).await, 200),
        (link(json!({ "max_clicks": 5 })).await, 200),
        (link(json!({ "starts_at": "2031-01-01T00:00:00Z" })).await, 404),
        (link(json!({ "paused": true })).await, 404),
        (link(json!({ "expires_at": "2030-01-01T00:00:01Z" })).await, 410),
        (blocked, 451),
    ];
    app.clock.advance(SECOND);
    for (code, status) in previews {
        app.visit(&format!("{code}+")).await.keeps_the_secret(status);
    }
}

#[tokio::test]
async fn a_warning_does_not_get_around_a_password() {
    let app = TestApp::start().await;
    let disguised = "https://bank.example@example.com/";
    let code = app.create(json!({ "long_url": disguised, "password": "p" })).await;
    app.visit(&code).await.keeps_the_secret(200);
    let preview = app.visit(&format!("{code}+")).await;
    preview.keeps_the_secret(200);
    preview.shows(200, "Take care");
    app.submit(&code, "p", &[]).await.shows(200, "Go on to example.com");
}

#[tokio::test]
async fn a_preview_names_only_where_this_visit_could_lead() {
    let app = TestApp::start().await;
    let split =
        json!([{ "long_url": OTHER_URL, "weight": 1 }, { "long_url": SECRET, "weight": 0 }]);
    app.create(json!({ "custom_alias": "a", "split": split, "forward_query": true })).await;
    let page = app.visit("a+?ref=mail").await;
    page.shows(200, "It leads to this page:");
    page.shows(200, &format!(">{OTHER_URL}?ref=mail<"));
    page.shows(200, "href=\"https://sho.rt/a?ref=mail\"");
    assert!(!page.text.contains(SECRET));
}
