//! The queue of purges, and edges that fail them.

use std::sync::{Arc, Mutex};

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

use super::*;

const DONE: &str = "hopwell_edge_purges_total";

#[tokio::test]
async fn changes_are_purged_twice_despite_an_outage_and_a_restart() {
    let (cloudflare, fastly) = (CdnMock::cloudflare().await, CdnMock::fastly().await);
    let app = start_caching(&[&cloudflare, &fastly]).await;
    let (codes, mut tags) = (app.create_many(4).await, Vec::new());
    for code in &codes[..3] {
        tags.push(visit_at(&app, "sho.rt", code).await.header("cache-tag").to_owned());
    }
    let has_each = |cdn: &CdnMock, times| {
        let purged = cdn.purged();
        assert!(purged.iter().all(|tag| tags.contains(tag)), "{purged:?}");
        tags.iter().all(|tag| purged.iter().filter(|one| *one == tag).count() >= times)
    };

    cloudflare.set_down(true);
    app.edit(&codes[0], json!({ "url": OTHER_URL })).await.expect(200);
    app.post(&format!("links/{}/block", codes[1]), json!({})).await.expect(204);
    app.delete(&format!("links/{}", codes[2])).await.expect(204);
    app.clock.advance(SECOND);
    eventually("one edge is purged while the other is down", async || has_each(&fastly, 1)).await;
    eventually("the other is tried again", async || {
        app.clock.advance(SECOND / 10);
        cloudflare.requests() >= 2
    })
    .await;

    let app = app.restart(behind(&[&cloudflare, &fastly])).await;
    cloudflare.set_down(false);
    app.clock.advance(10 * SECOND);
    eventually("the other is purged", async || has_each(&cloudflare, 1)).await;
    app.clock.advance(30 * SECOND);
    eventually("both are purged again", async || has_each(&cloudflare, 2) && has_each(&fastly, 2))
        .await;
}

#[tokio::test]
async fn an_edge_keeps_no_further_alias_no_extra_path_and_nothing_of_a_private_domain() {
    let fastly = CdnMock::fastly().await;
    let app = start_caching(&[&fastly]).await;
    app.post("domains", json!({ "host": "go.example" })).await.expect(201);
    app.create(json!({ "domain": "go.example", "custom_alias": "docs", "forward_path": true }))
        .await;
    app.post("links/docs/aliases?domain=go.example", json!({ "alias": "manual" }))
        .await
        .expect(201);
    for path in ["manual", "docs/a"] {
        assert_eq!(
            visit_at(&app, "go.example", path).await.expect(302).header("cache-control"),
            NEVER
        );
    }
    let code = app.create(json!({ "domain": "go.example" })).await;
    let tag = visit_at(&app, "go.example", &code).await.header("cache-tag").to_owned();
    app.patch("domains/go.example", json!({ "private": true })).await.expect(200);
    app.clock.advance(SECOND);
    eventually("the domain's links are purged", async || fastly.purged().contains(&tag)).await;
}

#[tokio::test]
async fn an_edit_whose_outcome_is_unknown_is_purged() {
    let fastly = CdnMock::fastly().await;
    let app = TestApp::with(behind(&[&fastly])).await;
    let code = app.create(json!({})).await;
    // Hold the write after its commit, as if the node had crashed there.
    app.chaos.next_write.arm();
    let edit = app.edit(&code, json!({ "url": OTHER_URL }));
    let crash = async {
        app.chaos.next_write.holding().await;
        app.clock.advance(30 * SECOND);
        eventually("it is purged", async || fastly.purged().len() == 1).await;
        app.chaos.next_write.release();
    };
    tokio::join!(edit, crash);
}

/// The purge listener of `deploy/nginx` with the module 2.5, which has nothing cached. It fails for
/// the keys that have `broken` in them.
async fn nginx_listener(broken: Arc<Mutex<&'static str>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("nginx+http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let (mut head, mut reader) = (String::new(), BufReader::new(&mut stream));
            while reader.read_line(&mut head).await.is_ok_and(|length| length > 2) {}
            let key = head.split(' ').nth(1).unwrap_or_default();
            let status = if key.contains(*broken.lock().unwrap()) { 500 } else { 412 };
            let answer = format!(
                "HTTP/1.1 {status} -\r\nhopwell-purged: {key}\r\nconnection: close\r\n\r\n"
            );
            let _ = stream.write_all(answer.as_bytes()).await;
        }
    });
    url
}

#[tokio::test]
async fn a_412_is_a_purge_and_those_that_fail_hold_up_no_other() {
    let broken = Arc::new(Mutex::new("stuck"));
    let nginx = hopwell_edge::connect(&nginx_listener(broken.clone()).await.parse().unwrap());
    let app = TestApp::with(|setup| setup.config.edge.purged = vec![nginx.unwrap()]).await;
    let delete = async |alias: &str| {
        app.create(json!({ "custom_alias": alias })).await;
        app.delete(&format!("links/{alias}")).await.expect(204);
    };
    // With their second purges, they fill more than the first batch.
    for number in 0..55 {
        delete(&format!("stuck-{number}")).await;
    }
    delete("among-them").await;
    app.clock.advance(31 * SECOND);
    app.metric_reaches(DONE, 2).await;
    delete("after-them").await;
    app.clock.advance(31 * SECOND);
    app.metric_reaches(DONE, 4).await;
    let waiting = async || app.chaos.real.directory.count_jobs("purge").await;
    eventually("only the stuck ones wait", async || waiting().await == Ok(110)).await;

    *broken.lock().unwrap() = "nothing";
    eventually("they are purged", async || {
        app.clock.advance(60 * SECOND);
        app.metric(DONE).await == 114
    })
    .await;
}
