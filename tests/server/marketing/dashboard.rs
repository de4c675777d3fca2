//! The builder and the list without their scripts.

use super::*;

#[tokio::test]
async fn utm_fields_edit_the_destination_and_nothing_else() {
    let app = TestApp::start().await;
    let session = app.admin_session().await;
    let typed = [
        ("long_url", "example.com/?q=a+b%2f&utm_medium=old#x"),
        ("alias", "a"),
        ("utm_source", "Q & A"),
    ];
    session.post("", &typed).await.expect(303);
    app.visit("a")
        .await
        .leads_to("https://example.com/?q=a+b%2f&utm_medium=old&utm_source=Q%20%26%20A#x");
    session.get("links/a").await.shows(200, ">Q &#38; A / old</bdi>");
    let suggestions = session.get("builder/suggestions").await.json;
    assert_eq!([&suggestions[0][0], &suggestions[1][0]], ["Q & A", "old"]);
}

#[tokio::test]
async fn utm_values_go_with_a_new_destination_unless_it_has_its_own() {
    let app = TestApp::start().await;
    let session = app.admin_session().await;
    let before = json!([["nl", "", "", "", ""], "https://a.example/"]).to_string();
    for (typed, expected) in [
        ("https://b.example/?q", "https://b.example/?q&utm_source=nl"),
        ("https://b.example/?utm_medium=own", "https://b.example/?utm_medium=own"),
        ("https://a.example/?q", "https://a.example/?q"),
    ] {
        let fields = [("long_url", typed), ("utm_source", "nl"), ("utm_before", &before)];
        assert_eq!(session.post("builder", &fields).await.json["long_url"], expected);
    }
}

#[tokio::test]
async fn utm_values_reach_rules_and_variants() {
    let app = TestApp::start().await;
    let typed = [
        ("long_url", URL),
        ("alias", "a"),
        ("utm_source", "nl"),
        ("rule-0-os", "ios"),
        ("rule-0-long_url", "https://r.example/"),
        ("split-0-long_url", "https://a.example/"),
        ("split-1-long_url", "https://b.example/?utm_source=own"),
    ];
    app.admin_session().await.post("", &typed).await.expect(303);
    let link = app.get("links/a").await;
    assert_eq!(link.each("rules", "long_url"), ["https://r.example/?utm_source=nl"]);
    assert_eq!(
        link.each("split", "long_url"),
        ["https://a.example/?utm_source=nl", "https://b.example/?utm_source=own"]
    );

    let split = json!([{ "long_url": URL, "weight": 1 }, { "long_url": "a.example", "weight": 1 }]);
    assert_eq!(app.edit("a", json!({ "split": split })).await.each("notices", "field"), ["split"]);
}

#[tokio::test]
async fn all_that_match_are_deleted_across_pages_and_only_they_come_back() {
    let app = TestApp::start().await;
    let links = vec![json!({ "url": URL, "tags": ["old"] }); 60];
    app.post("batch", json!({ "links": links })).await.expect(200);
    let earlier = app.create(json!({ "tags": ["old"] })).await;
    app.delete(&format!("links/{earlier}?bin=true")).await.expect(204);
    let (kept, archived) = (
        app.create(json!({})).await,
        app.create(json!({ "tags": ["old"], "archived": true })).await,
    );
    let session = app.admin_session().await;
    session.get("?tag=old").await.shows(200, ">60 links<");

    app.clock.advance(SECOND);
    let deleted = session
        .post("selection", &[("action", "delete"), ("all", "true"), ("list", "tag=old")])
        .await;
    let page = session.get(&deleted.header("location")[3..]).await;
    page.shows(200, "Moved 60 links to the bin.");
    assert_eq!(codes(&app, "").await, [archived, kept]);
    let undo = page.between(r#"name="undo" value=""#, "\"").unwrap();
    session
        .post("selection", &[("action", "restore"), ("undo", undo)])
        .await
        .goes_on_to("/-/?count=60&done=restore");
    assert_eq!(codes(&app, "status=in_bin").await, [earlier]);

    // Whatever list the form names, only the bin can be erased unseen.
    let erase = [("action", "erase"), ("all", "true"), ("confirmed", "true")];
    session.post("selection", &erase[..2]).await.goes_on_to("/-/selection?all=true&list=");
    session.get("selection?all=true").await.shows(200, "Delete 1 link from the bin for good?");
    session.post("selection", &erase).await.goes_on_to("/-/?count=1&done=erase");
    assert_eq!(codes(&app, "").await.len(), 62);
}

#[tokio::test]
async fn a_long_list_is_counted_in_a_second_request() {
    let app = TestApp::start().await;
    app.create_many(1_000).await;
    app.create_many(30).await;
    let session = app.admin_session().await;
    session.get("").await.shows(200, ">1,000 links or more<");
    assert_eq!(session.get("total").await.json, "1,030 links");
}

#[tokio::test]
async fn a_duplicate_of_a_protected_link_asks_for_a_password() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "a", "password": "sesame", "fallback_url": OTHER_URL }))
        .await;
    let page = app.admin_session().await.get("?duplicate=a").await;
    page.faults(200, "link_password", "cannot be copied");
    page.shows(200, &format!(r#"value="{OTHER_URL}" id="fallback_url""#));
}
