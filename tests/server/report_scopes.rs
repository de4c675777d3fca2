//! A large workspace's report, for which the analytics store finds the links by their owner.

use crate::support::*;

async fn top_links(app: &TestApp, query: &str) -> Vec<String> {
    let report = app.get(&format!("stats?{query}")).await.expect(200);
    let mut codes = report.each("top_links", "short_code");
    assert_eq!(report.json["clicks"], codes.len(), "each link has one click: {query}");
    codes.sort();
    codes
}

#[tokio::test]
async fn a_large_workspaces_report_follows_its_links_at_once() {
    let app = TestApp::with(|setup| setup.config.expired_retention = Some(DAY)).await;
    let sales = app.add_workspace("Sales").await;
    let of_sales = format!("owner={sales}");
    app.create_many(201).await;
    let links = vec![json!({ "url": URL, "owner_id": sales }); 201];
    app.post("batch", json!({ "links": links })).await.expect(200);
    for code in ["binned", "deleted", "expired", "kept", "moved"] {
        app.create(json!({ "custom_alias": code })).await;
        app.visit(code).await.leads_to(URL);
    }
    app.metric_reaches("hopwell_clicks_stored_total", 5).await;
    assert_eq!(top_links(&app, "").await.len(), 5);

    // The jobs that erase and move clicks wait for this click, which cannot be delivered.
    app.chaos.sink_down.set(true);
    app.create(json!({ "custom_alias": "late" })).await;
    app.visit("late").await.leads_to(URL);
    app.delete("links/binned?bin=true").await.expect(204);
    app.delete("links/deleted").await.expect(204);
    app.edit("expired", json!({ "expires_at": "2030-01-01T01:00:00Z" })).await.expect(200);
    for code in ["moved", "late"] {
        app.edit(code, json!({ "owner_id": sales })).await.expect(200);
    }
    app.clock.advance(DAY + HOUR);
    assert_eq!(top_links(&app, "").await, ["kept"]);
    assert_eq!(top_links(&app, &of_sales).await, ["moved"]);
    assert_eq!(top_links(&app, "owner=all").await, ["kept", "moved"]);

    app.chaos.sink_down.set(false);
    let jobs = &app.chaos.real.directory;
    let is_done = async |kind| jobs.count_jobs(kind).await == Ok(0);
    eventually("the jobs have run", async || is_done("erase").await && is_done("reassign").await)
        .await;
    app.post("links/binned/restore", json!({})).await.expect(200);
    assert_eq!(top_links(&app, "").await, ["binned", "kept"]);
    assert_eq!(top_links(&app, &of_sales).await, ["late", "moved"]);
}
