//! Users who ask for much at once.

use futures_util::future::join_all;

use super::*;

fn get(caller: &Caller, path: &str) -> String {
    format!(
        "GET /api/v1/{path} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {}\r\n\r\n",
        caller.key
    )
}

/// Uses up a user's share of heavy work, with two statistics requests that wait for the store.
async fn fill_share(app: &TestApp, user: &Caller, code: &str) -> Vec<TcpStream> {
    let mut held = Vec::new();
    for _ in 0..2 {
        app.chaos.next_read.arm();
        held.push(send_from(app, LOCAL, &get(user, &format!("links/{code}/stats"))).await);
        app.chaos.next_read.holding().await;
    }
    held
}

async fn member_with_link(app: &TestApp, name: &str) -> (Caller, String) {
    let (_, member) = app.add_user(&format!("{name}@example.com"), "member").await;
    let code = member.create(json!({})).await;
    (member, code)
}

#[tokio::test]
async fn a_members_heavy_requests_wait_unstarted_and_hold_up_nobody_else() {
    let app = TestApp::start().await;
    let (member, code) = member_with_link(&app, "member").await;
    let (other, _) = member_with_link(&app, "other").await;
    let session = app.session_of("member@example.com").await;
    let _held = fill_share(&app, &member, &code).await;
    let reads = app.chaos.reads();

    let paths = ["qr.png?size=64", "stats", "history"].map(|path| format!("links/{code}/{path}"));
    let flood = join_all(paths.iter().cycle().take(300).map(|path| member.get(path)));
    let (answers, ()) = tokio::join!(flood, async {
        app.metric_reaches(&shed("request_queue"), 300 - 256).await;
        assert_eq!(app.chaos.reads(), reads);
        member.get("links").await.is_problem(429, "rate_limited", "requests waiting");
        session.get("").await.shows(429, "requests waiting");
        member.create(json!({})).await;
        other.get("links").await.expect(200);
        app.chaos.next_read.release();
    });
    assert_eq!(answers.iter().filter(|answer| answer.status == 200).count(), 256);
}

#[tokio::test]
async fn all_members_together_leave_room_for_an_administrator() {
    let app = TestApp::start().await;
    let (admin, mut held) = (app.admin_session().await, Vec::new());
    let code = app.create(json!({})).await;
    for name in ["a", "b", "c"] {
        let (member, code) = member_with_link(&app, name).await;
        held.extend(fill_share(&app, &member, &code).await);
    }
    admin.get("").await.expect(200);
    app.get("links?owner=all").await.expect(200);
    app.post(&format!("links/{code}/block"), json!({})).await.expect(204);
}

#[tokio::test]
async fn work_stops_when_its_client_leaves() {
    let app = TestApp::start().await;
    let (member, code) = member_with_link(&app, "member").await;
    let running = fill_share(&app, &member, &code).await;
    let reads = app.chaos.reads();
    drop(send_from(&app, LOCAL, &get(&member, &format!("links/{code}/qr.png"))).await);
    app.metric_reaches(&shed("client_left"), 1).await;
    drop(running);
    // Both statistics requests are still waiting for the store.
    member.get("links").await.expect(200);
    assert_eq!(app.chaos.reads(), reads);
}

#[tokio::test]
async fn downloads_that_nobody_reads_and_bodies_that_never_come_hold_up_no_work() {
    let app = TestApp::start().await;
    let (member, _) = member_with_link(&app, "member").await;
    for variant in 0..24 {
        member.create(large_link(variant)).await;
    }
    let (mut downloads, mut uploads) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        let mut download = send_from(&app, LOCAL, &get(&member, "export?format=jsonl")).await;
        assert!(next_head(&mut download).await.starts_with("HTTP/1.1 200 "));
        downloads.push(download);
        uploads.push(member.begin_post("batch", json!({ "links": [] })).await);
    }
    assert_eq!(member.get("export?format=jsonl").await.text.lines().count(), 25);
}

#[tokio::test]
async fn one_member_cannot_take_all_the_room_for_large_bodies() {
    let app = TestApp::start().await;
    let (member, _) = member_with_link(&app, "member").await;
    let head = |caller: &Caller, length: &str| {
        let key = &caller.key;
        format!(
            "POST /api/v1/batch HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {key}\r\n{length}\r\n\r\n"
        )
    };
    let largest = head(&member, "expect: 100-continue\r\ncontent-length: 33554432");
    let mut held = vec![send_from(&app, LOCAL, &largest).await];
    assert!(next_head(&mut held[0]).await.starts_with("HTTP/1.1 100 "));
    for _ in 0..257 {
        held.push(send_from(&app, LOCAL, &largest).await);
    }
    app.metric_reaches(&shed("request_queue"), 1).await;
    let batch =
        json!({ "links": vec![json!({ "url": URL.to_owned() + &"a".repeat(1_000) }); 500] });
    assert_eq!(app.post("batch", batch.clone()).await.each("results", "status"), ["active"; 500]);

    drop(held);
    let batch = batch.to_string();
    let chunked = format!("{:x}\r\n{batch}\r\n0\r\n\r\n", batch.len());
    let request = head(&app, "transfer-encoding: chunked") + &chunked;
    assert!(next_head(&mut send_from(&app, LOCAL, &request).await).await.contains(" 200 "));
}

#[tokio::test]
async fn a_script_with_64_connections_meets_no_limit() {
    let app = TestApp::with(|setup| setup.limit_each_key_to("600/min")).await;
    let (member, _) = member_with_link(&app, "member").await;
    let script = async |n: usize| {
        let code = member.create(json!({})).await;
        member.create_many(5).await;
        member.edit(&code, json!({ "title": n.to_string() })).await.expect(200);
        for path in ["", "/stats", "/history", "/qr.png?size=64"] {
            member.get(&format!("links/{code}{path}")).await.expect(200);
        }
        member.get("links").await.expect(200);
        member.get("export").await.expect(200);
    };
    join_all((0..64).map(script)).await;
    assert_eq!(app.metric("hopwell_http_connections_refused_total").await, 0);
}
