//! The bin and the archive.

use super::*;

#[tokio::test]
async fn a_link_in_the_bin_is_gone_until_it_is_restored() {
    let app = TestApp::start().await;
    let link =
        json!({ "custom_alias": "a", "tags": ["t"], "fallback_url": OTHER_URL, "max_clicks": 5 });
    app.create(link.clone()).await;
    app.patch("domains/sho.rt", json!({ "gone_url": OTHER_URL })).await.expect(200);
    app.visit("a").await.leads_to(URL);
    for typo in ["bin", "bin=", "bin=yes", "binn=true"] {
        app.delete(&format!("links/a?{typo}")).await.expect(400);
    }
    app.delete("links/a?bin=true").await.expect(204);

    app.visit("a").await.is_page(410);
    app.visit("a+").await.is_page(410);
    for answer in [
        app.get("links/a").await,
        app.edit("a", json!({})).await,
        app.delete("links/a?bin=true").await,
    ] {
        answer.is_problem(410, "gone", "in the bin");
    }
    let (_, stranger) = app.add_user("s@example.com", "member").await;
    stranger.post("links/a/restore", json!({})).await.is_problem(
        410,
        "gone",
        "was deleted, and its code",
    );
    app.try_create(link).await.expect(409);
    for query in ["", "q=a", "tag=t", "sort=clicks", "owner=all"] {
        assert!(codes(&app, query).await.is_empty(), "{query}");
        assert_eq!(codes(&app, &format!("status=in_bin&{query}")).await, ["a"], "{query}");
    }
    assert_eq!(app.get("tags").await.json["tags"], json!([]));
    assert!(app.get("export?deleted=true").await.text.contains(",true,,deleted,"));

    app.clock.advance(29 * DAY);
    for _ in 0..2 {
        let restored = app.post("links/a/restore", json!({})).await.expect(200);
        assert_eq!(
            [&restored.json["status"], &restored.json["clicks_left"]],
            [&json!("active"), &json!(4)]
        );
    }
    app.visit("a").await.leads_to(URL);
    assert_eq!(app.get("tags").await.each("tags", "name"), ["t"]);
    assert_eq!(
        app.get("audit?action=link").await.each("events", "action"),
        ["link.restored", "link.binned"]
    );
}

#[tokio::test]
async fn the_bin_is_emptied_after_thirty_days_or_by_a_plain_delete() {
    let app = TestApp::start().await;
    for code in ["old", "now", "late"] {
        app.create(json!({ "custom_alias": code })).await;
    }
    app.delete("links/old?bin=true").await.expect(204);
    app.delete("links/now?bin=true").await.expect(204);
    app.delete("links/now").await.expect(204);
    app.post("links/now/restore", json!({})).await.expect(410);
    app.clock.advance(30 * DAY);
    app.delete("links/late?bin=true").await.expect(204);
    app.post("links/old/restore", json!({})).await.expect(410);
    assert_eq!(codes(&app, "status=in_bin").await, ["late"]);

    let app = app.after_the_erasure_delay(|_| {}).await;
    let erased = async || app.get("audit?action=link.deleted").await.each("events", "target");
    eventually("the old link is erased", async || erased().await == ["old", "now"]).await;
    app.post("links/late/restore", json!({})).await.expect(200);
}

#[tokio::test]
async fn the_bin_does_not_hide_a_link_from_the_blocklist() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "a" })).await;
    app.delete("links/a?bin=true").await.expect(204);
    app.post("blocklist", json!({ "entry": "example.com" })).await.expect(201);
    let is_restricted =
        async || app.get("links?status=in_bin").await.json["links"][0]["restrictions"].is_array();
    eventually("the link is restricted", is_restricted).await;
    app.post("links/a/restore", json!({})).await.expect(200);
    app.visit("a").await.expect(451);
}

#[tokio::test]
async fn an_archived_link_redirects_as_before() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "kept", "tags": ["t"] })).await;
    app.create(json!({ "custom_alias": "old", "tags": ["t"] })).await;
    assert_eq!(app.edit("old", json!({ "archived": true })).await.json["archived"], true);
    app.visit("old").await.leads_to(URL);
    assert_eq!(codes(&app, "").await, ["old", "kept"]);
    assert_eq!(codes(&app, "archived=true").await, ["old"]);
    assert_eq!(codes(&app, "archived=false&tag=t").await, ["kept"]);
    assert_eq!(app.get("tags").await.each("tags", "name"), ["t"]);
    let change = app.get("links/old/history").await.json["changes"][0]["fields"].take();
    assert_eq!(change, json!({ "archived": { "from": false, "to": true } }));
    assert_eq!(app.get("links?limit=1&total=true").await.json["total"], 2);
}
