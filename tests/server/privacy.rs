//! What is not kept: the key of a past day's visitors, and a deleted link's clicks.

mod files;

use hopwell_testkit::samples::{key, time};

use crate::support::*;

#[tokio::test]
async fn a_visitor_counts_once_a_day_on_every_node_and_across_restarts() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.visit(&code).await.leads_to(URL);
    let app = app.restart(|_| {}).await;
    let other = app.second_node().await;
    let visit_both = async |clicks: u64| {
        for node in [&app, &other] {
            node.visit(&code).await.leads_to(URL);
        }
        eventually("they show", async || app.get("stats").await.json["clicks"] == clicks).await;
        app.get("stats").await.json["unique_visitors"].clone()
    };
    app.clock.advance(DAY - SECOND);
    assert_eq!(visit_both(3).await, 1);
    app.clock.advance(SECOND);
    assert_eq!(visit_both(5).await, 2);
}

#[tokio::test]
async fn the_erasure_of_clicks_is_durable_before_the_delete_and_spares_a_link_that_stayed() {
    let app = TestApp::start().await;
    let (deleted, stays) = (app.create(json!({})).await, app.create(json!({})).await);
    for code in [&deleted, &stays] {
        app.visit(code).await.leads_to(URL);
    }
    app.metric_reaches("hopwell_clicks_stored_total", 2).await;
    let real = &app.chaos.real;
    let link = real.links.get(&key(&stays)).await.unwrap().unwrap().into_link().unwrap();
    // A deletion that fails leaves its job, as a crash before the write would.
    app.chaos.deletions_fail.set(true);
    app.delete(&format!("links/{stays}")).await.expect(503);
    app.chaos.deletions_fail.set(false);

    // The first node never gets further than the write, as if it had been killed there.
    app.chaos.next_write.arm();
    let delete = app.api(Method::DELETE, &format!("links/{deleted}")).send();
    tokio::select! { _ = delete => panic!("it was not held"), () = app.chaos.next_write.holding() => {} }
    assert_eq!(real.directory.count_jobs("erase clicks").await, Ok(2));
    let _restarted = app.second_node().await;
    app.clock.advance(600 * SECOND);
    let only_the_other = Ok(vec![link.key]);
    eventually("it is erased", async || {
        real.analytics.top_links(time(0), 9).await == only_the_other
    })
    .await;
}
