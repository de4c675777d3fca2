//! Connections that are idle, or whose requests never end.

use super::*;

const VISIT: &str = "HEAD /no-such-link HTTP/1.1\r\nhost: a\r\n\r\n";

fn report_head(more_headers: &str) -> String {
    format!(
        "POST /api/v1/reports HTTP/1.1\r\nhost: a\r\n{more_headers}content-length: 65536\r\n\r\n"
    )
}

/// Starts an abuse report whose head the server has read, and whose body it still awaits.
async fn unfinished_report(app: &TestApp, from: [u8; 4], more_headers: &str) -> TcpStream {
    let head = report_head(&format!("expect: 100-continue\r\n{more_headers}"));
    let mut stream = send_from(app, from, &head).await;
    assert!(next_head(&mut stream).await.starts_with("HTTP/1.1 100 "));
    stream
}

async fn is_refused(stream: &mut TcpStream, status: u16, cause: &str) {
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    assert!(answer.starts_with(&format!("HTTP/1.1 {status} ")), "{answer}");
    assert!(answer.contains(cause) && answer.contains("\r\nretry-after: "), "{answer}");
}

async fn others_are_served(app: &TestApp) {
    let code = app.create(json!({})).await;
    app.visit(&code).await.leads_to(URL);
    app.admin_session().await;
    let report = json!({ "short_url": format!("https://sho.rt/{code}"), "reason": "Spam" });
    Answer::to(app.anonymous(Method::POST, "api/v1/reports").json(&report)).await.expect(202);
}

#[tokio::test]
async fn the_longest_idle_connection_of_whoever_has_the_most_gives_way() {
    let app = TestApp::with(|setup| setup.limits.connections = 50).await;
    let mut visitor = send_from(&app, [127, 0, 2, 1], VISIT).await;
    next_head(&mut visitor).await;
    let mut idle = Vec::new();
    for _ in 0..200 {
        let mut stream = send_from(&app, [127, 0, 1, 1], VISIT).await;
        next_head(&mut stream).await;
        idle.push(stream);
    }
    assert_eq!(idle[0].read(&mut [0]).await.unwrap(), 0);
    others_are_served(&app).await;
    visitor.write_all(VISIT.as_bytes()).await.unwrap();
    assert!(next_head(&mut visitor).await.starts_with("HTTP/1.1 404 "));
    assert!(app.metric("hopwell_http_connections").await <= 50);
    assert!(app.metric(&shed("connections")).await >= 150);
}

#[tokio::test]
async fn an_address_at_its_limit_loses_its_oldest_request_and_is_never_locked_out() {
    let app = TestApp::start().await;
    // So does a proxy that nobody has named.
    let (from, forwarded) = ([127, 0, 1, 1], "x-forwarded-for: 203.0.113.1\r\n");
    let mut oldest = unfinished_report(&app, from, forwarded).await;
    let mut held = Vec::new();
    for _ in 0..1_024 {
        held.push(send_from(&app, from, "").await);
    }
    is_refused(&mut oldest, 429, "Your address").await;
    let mut newest = send_from(&app, from, VISIT).await;
    assert!(next_head(&mut newest).await.starts_with("HTTP/1.1 404 "));
    assert_eq!(app.metric(&shed("connections_per_address")).await, 129);
}

#[tokio::test]
async fn a_trusted_proxy_has_no_limit_of_its_own() {
    let app = TestApp::with(behind_a_proxy).await;
    let mut held = Vec::new();
    for _ in 0..1_100 {
        held.push(send_from(&app, LOCAL, "").await);
    }
    assert_eq!(app.metric("hopwell_http_connections_refused_total").await, 0);
}

#[tokio::test]
async fn unfinished_bodies_from_many_networks_give_way() {
    let app = TestApp::start().await;
    let mut oldest = unfinished_report(&app, [127, 1, 0, 1], "").await;
    let (request, mut held) = (report_head("") + &" ".repeat(65_000), Vec::new());
    for n in 0..500_u16 {
        held.push(send_from(&app, [127, 1 + (n >> 8) as u8, n as u8, 1], &request).await);
    }
    is_refused(&mut oldest, 503, "memory for connections").await;
    others_are_served(&app).await;
}

#[tokio::test]
async fn only_a_proxy_is_told_to_close_a_connection_after_a_large_request() {
    let app = TestApp::with(behind_a_proxy).await;
    let large = report_head("") + &" ".repeat(65_536);
    let cases = [(LOCAL, &*large, true), (LOCAL, VISIT, false), ([127, 0, 1, 1], &large, false)];
    for (from, request, closes) in cases {
        let head = next_head(&mut send_from(&app, from, request).await).await;
        assert_eq!(head.contains("\r\nconnection: close\r\n"), closes, "{head}");
    }
}

#[tokio::test]
async fn behind_a_proxy_unfinished_bodies_are_charged_to_their_sender() {
    let app = TestApp::with(behind_a_proxy).await;
    let forwarded = |address: &str| format!("x-forwarded-for: {address}\r\n");
    let mut slow = unfinished_report(&app, LOCAL, &forwarded("198.51.100.1")).await;
    let mut oldest = unfinished_report(&app, LOCAL, &forwarded("2001:db8::1")).await;
    let mut held = Vec::new();
    for n in 0..500 {
        let head = report_head(&forwarded(&format!("2001:db8:0:{n:x}::1")));
        held.push(send_from(&app, LOCAL, &(head + &" ".repeat(65_000))).await);
    }
    is_refused(&mut oldest, 503, "memory for connections").await;
    others_are_served(&app).await;
    slow.write_all(&[b' '; 65_536]).await.unwrap();
    assert!(next_head(&mut slow).await.starts_with("HTTP/1.1 400 "));
}

#[tokio::test]
async fn unfinished_heads_give_way() {
    let app = TestApp::start().await;
    let (head, mut held) =
        (format!("GET /a HTTP/1.1\r\nhost: a\r\nx: {}", "a".repeat(63_000)), Vec::new());
    for n in 0..600 {
        held.push(send_from(&app, [127, 0, 1, 1 + (n % 64) as u8], &head).await);
    }
    let has_evicted = async || app.metric(&shed("connection_memory")).await >= 190;
    eventually("a third is evicted", has_evicted).await;
    others_are_served(&app).await;
}

#[tokio::test]
async fn a_users_request_is_not_evicted_while_the_server_works_on_it() {
    let app = TestApp::with(|setup| setup.limits.connections = 1).await;
    app.chaos.next_put.arm();
    tokio::join!(app.create(json!({})), async {
        app.chaos.next_put.holding().await;
        is_refused(&mut send_from(&app, LOCAL, "").await, 503, "open connections").await;
        app.chaos.next_put.release();
    });
}
