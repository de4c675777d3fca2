//! Plain requests for short links bypass hyper. Nobody must be able to tell.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::*;

/// A request with this goes to hyper.
const NOT_PLAIN: &str = "content-length: 0\r\n";

/// All that the server says to some bytes, until it closes the connection.
async fn exchange(app: &TestApp, pieces: &[&str]) -> String {
    let mut stream = TcpStream::connect(app.address).await.unwrap();
    stream.set_nodelay(true).unwrap();
    for piece in pieces {
        stream.write_all(piece.as_bytes()).await.unwrap();
        // By its answer the server has most likely read the piece.
        app.visit("-/healthy").await.expect(200);
    }
    stream.shutdown().await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    answer
}

fn statuses(answers: &str) -> Vec<&str> {
    answers.split("HTTP/1.1 ").skip(1).map(|answer| &answer[..3]).collect()
}

/// In order, and without the time.
fn lines(answer: &str) -> Vec<&str> {
    let timeless = |line| if str::starts_with(line, "date: ") { "date" } else { line };
    let mut lines: Vec<_> = answer.split("\r\n").map(timeless).collect();
    lines.sort_unstable();
    lines
}

#[tokio::test]
async fn both_ways_give_the_same_answers_and_counts() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "café" })).await;
    app.create(json!({ "custom_alias": "moved", "redirect_status": 308 })).await;
    app.create(json!({ "custom_alias": "gone" })).await;
    app.delete("links/gone").await.expect(204);
    let headers = format!("User-Agent: {BROWSER}\r\nREFERER:  https://t.co/x \r\n");
    for (start, more, status) in [
        ("GET /caf%C3%A9?qr", "", "302"),
        ("GET /café?qr#top", "Connection: Keep-Alive\r\n", "302"),
        ("GET http://sho.rt/moved?qr", "", "308"),
        ("GET /moved", "Sec-Purpose: prefetch\r\n", "308"),
        ("HEAD /moved", "", "308"),
        ("HEAD /moved", "Connection: Close\r\n", "308"),
        ("GET /gone", "", "410"),
        ("GET /gone", "Connection: close\r\n", "410"),
        ("HEAD /gone", "", "410"),
        ("GET /%FF", "", "404"),
        ("GET /a<b", "", "400"),
    ] {
        let request = |last| format!("{start} HTTP/1.1\r\nhost: a\r\n{headers}{more}{last}\r\n");
        let plain = exchange(&app, &[&request("")]).await;
        assert_eq!(statuses(&plain)[0], status, "{start}");
        assert_eq!(lines(&plain), lines(&exchange(&app, &[&request(NOT_PLAIN)]).await));
    }
    let app = app.restart(|_| {}).await;
    let report = app.get("stats?source=qr&referrer=t.co").await.json;
    assert_eq!([&report["clicks"], &report["unique_visitors"]], [6, 1]);
    assert_eq!(app.get("stats").await.json["clicks"], 6);
}

#[tokio::test]
async fn no_request_is_lost_or_invented_when_hyper_takes_over() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "a" })).await;
    let plain = "GET /a HTTP/1.1\r\nhost: a\r\n\r\n";
    let with = |headers: &str| format!("GET /a HTTP/1.1\r\nhost: a\r\n{headers}\r\n\r\n");
    let hidden = "GET /hidden HTTP/1.1\r\nhost: a\r\n\r\n";
    for (middle, expected) in [
        ("GET /-/healthy HTTP/1.1\r\nhost: a\r\n\r\n".to_owned(), &["302", "200", "302"][..]),
        ("POST /a HTTP/1.1\r\nhost: a\r\n\r\n".to_owned(), &["302", "405", "302"]),
        (with(&format!("cookie: {}", "x".repeat(9_000))), &["302"; 3]),
        (with(&["a: b"; 60].join("\r\n")), &["302"; 3]),
        (with("Content-Length: 33") + hidden, &["302"; 3]),
        (with("connection: close"), &["302"; 2]),
        (plain.repeat(500), &["302"; 502]),
    ] {
        let answers = exchange(&app, &[&format!("{plain}{middle}{plain}")]).await;
        assert_eq!(statuses(&answers), expected, "{middle}");
    }
    let chunked = with("Transfer-Encoding: chunked") + "21\r\n" + hidden + "\r\n0\r\n\r\n";
    assert_eq!(statuses(&exchange(&app, &[&chunked]).await), ["302"]);
    let answers = exchange(&app, &[plain, "GET /a HT", "TP/1.1\r\nhost: a\r\n", "\r\n"]).await;
    assert_eq!(statuses(&answers), ["302"; 2]);

    let mut stream = TcpStream::connect(app.address).await.unwrap();
    stream.write_all(with("connection: close").as_bytes()).await.unwrap();
    let mut answer = String::new();
    let until_closed = tokio::time::timeout(5 * SECOND, stream.read_to_string(&mut answer));
    until_closed.await.unwrap().unwrap();
    assert_eq!(statuses(&answer), ["302"]);
}

#[tokio::test]
async fn a_visitor_who_falls_silent_or_takes_no_answers_is_cut_off() {
    let app = TestApp::with(|setup| setup.limits.client_timeout = SECOND).await;
    // Its length divides that of any read, so the flood stays on the shortcut.
    let request = "GET /none1 HTTP/1.1\r\nhost: a\r\n\r\n";
    let mut silent = TcpStream::connect(app.address).await.unwrap();
    silent.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    silent.read_to_string(&mut answer).await.unwrap();
    assert_eq!(statuses(&answer), ["404"]);

    let (mut deaf, requests) = (TcpStream::connect(app.address).await.unwrap(), request.repeat(64));
    let flood = async { while deaf.write_all(requests.as_bytes()).await.is_ok() {} };
    assert!(tokio::time::timeout(60 * SECOND, flood).await.is_ok());
}

#[tokio::test]
async fn a_request_needs_exactly_one_valid_host() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "a" })).await;
    for (version, hosts, is_served) in [
        ("1.1", "", false),
        ("1.1", "Host: sho.rt\r\nhost: sho.rt\r\n", false),
        ("1.1", "Host: sho.rt, go.example\r\n", false),
        ("1.1", "Host: me@sho.rt/a\r\n", false),
        ("1.1", "Host: sho.rt:x\r\n", false),
        ("1.1", "Host: [::1]:8080\r\n", true),
        ("1.0", "", true),
        ("1.0", "Host: sho.rt\r\nHost: go.example\r\n", false),
    ] {
        for (start, usual) in [("GET /a", "302"), ("HEAD /a", "302"), ("GET /-/healthy", "200")] {
            let answer = exchange(&app, &[&format!("{start} HTTP/{version}\r\n{hosts}\r\n")]).await;
            assert_eq!(&answer[9..12], if is_served { usual } else { "400" }, "{start} {hosts}");
        }
    }
    assert!(exchange(&app, &["GET /a HTTP/1.1\r\n\r\n"]).await.contains("one valid Host header"));
}

#[tokio::test]
async fn the_host_of_an_absolute_target_wins_over_the_header() {
    let app = TestApp::start().await;
    app.post("domains", json!({ "host": "go.example" })).await.expect(201);
    app.create(json!({ "custom_alias": "a" })).await;
    app.create(json!({ "custom_alias": "a", "domain": "go.example", "long_url": OTHER_URL })).await;
    for (target, host, expected) in [
        ("http://GO.example:80/a", "sho.rt", format!("location: {OTHER_URL}\r\n")),
        ("https://sho.rt/a", "go.example", format!("location: {URL}\r\n")),
        ("http://sho.rt@go.example/a", "sho.rt", "400 Bad Request".into()),
    ] {
        let answer =
            exchange(&app, &[&format!("GET {target} HTTP/1.1\r\nHost: {host}\r\n\r\n")]).await;
        assert!(answer.contains(&expected), "{target}: {answer}");
    }
}
