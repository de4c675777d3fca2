//! Colouring, renaming, merging and removing tags.

use super::*;

async fn tags_of(app: &TestApp, code: &str) -> Value {
    app.get(&format!("links/{code}")).await.json["tags"].take()
}

#[tokio::test]
async fn a_tag_is_renamed_merged_and_removed_on_all_of_its_links() {
    let app = TestApp::start().await;
    let both = app.create(json!({ "tags": ["a/b", "z", "News"] })).await;
    let binned = app.create(json!({ "tags": ["A/B"] })).await;
    app.delete(&format!("links/{binned}?bin=true")).await.expect(204);
    let elsewhere =
        app.create(json!({ "tags": ["a/b"], "owner_id": app.add_workspace("Team").await })).await;
    let links = vec![json!({ "url": URL, "tags": ["a/b"] }); 300];
    app.post("batch", json!({ "links": links })).await.expect(200);

    app.patch("tags/a%2Fb", json!({ "color": "Grey" })).await.expect(200);
    let renamed = app.patch("tags/A%2FB", json!({ "name": " Spring " })).await;
    assert_eq!(
        renamed.json,
        json!({ "name": "Spring", "color": "gray", "changed": 302, "merged": false })
    );
    assert_eq!(tags_of(&app, &both).await, json!(["Spring", "z", "News"]));
    assert_eq!(tags_of(&app, &elsewhere).await, json!(["a/b"]));
    assert_eq!(
        app.post(&format!("links/{binned}/restore"), json!({})).await.json["tags"],
        json!(["Spring"])
    );

    let merged = app.patch("tags/news", json!({ "name": "Spring" })).await;
    assert_eq!(
        merged.json,
        json!({ "name": "Spring", "color": "gray", "changed": 1, "merged": true })
    );
    let first = app.get("tags?limit=1").await;
    assert_eq!(first.json["tags"], json!([{ "name": "Spring", "color": "gray", "links": 302 }]));
    assert_eq!(
        app.get(&format!("tags?cursor={}", first.string("next_cursor"))).await.each("tags", "name"),
        ["z"]
    );

    app.delete("tags/z").await.expect(204);
    assert_eq!(tags_of(&app, &both).await, json!(["Spring"]));
    assert_eq!(
        app.get(&format!("links/{both}/history")).await.json["changes"].as_array().unwrap().len(),
        3
    );
}

#[tokio::test]
async fn a_bad_change_is_refused() {
    let app = TestApp::start().await;
    app.create(json!({ "tags": ["a"], "archived": true })).await;
    app.patch("tags/a", json!({ "name": " " })).await.is_problem(
        400,
        "invalid_request",
        "needs a name",
    );
    app.patch("tags/a", json!({ "color": "mauve" })).await.is_problem(
        400,
        "invalid_request",
        "teal",
    );
    for unknown in ["b", "%00", "%01", "%02", "%20"] {
        app.patch(&format!("tags/{unknown}"), json!({ "name": "c" })).await.expect(404);
        app.delete(&format!("tags/{unknown}")).await.expect(404);
    }
}
