//! An old server, after `hopwell admin copy` has transferred its links.

use crate::support::*;

#[tokio::test]
async fn it_is_not_ready_refuses_keys_and_stops_redirecting_after_a_minute() {
    let app = TestApp::start().await;
    let session = app.admin_session().await;
    let (code, paused) = (app.create(json!({})).await, app.create(json!({ "paused": true })).await);
    app.visit(&code).await.leads_to(URL);
    app.visit(&paused).await.is_page(404);

    app.chaos.has_moved.set(true);
    eventually("it knows", async || app.visit("-/ready").await.status == 503).await;
    app.visit("-/ready").await.is_problem(503, "unavailable", "has moved");
    app.get("links").await.is_problem(503, "unavailable", "has moved");
    session.get("").await.shows(503, "has moved");
    for unknown in ["made-since", &paused] {
        app.visit(unknown).await.is_page(503);
    }
    app.clock.advance(59 * SECOND);
    app.visit(&code).await.leads_to(URL);

    app.clock.advance(SECOND);
    eventually("it has stopped", async || app.visit(&code).await.status == 503).await;
    app.visit("-/healthy").await.expect(200);

    app.chaos.has_moved.set(false);
    eventually("it goes on", async || app.visit(&code).await.status == 302).await;
    app.get("links").await.expect(200);
}
