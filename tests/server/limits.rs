//! Bad and oversized requests, and clients that are too slow.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::*;

async fn open_with(app: &TestApp, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(app.address).await.unwrap();
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

/// Checks all that the server says before it closes the connection.
async fn check_raw(app: &TestApp, request: &str, status: u16, cause: &str) {
    let mut answer = String::new();
    open_with(app, request).await.read_to_string(&mut answer).await.unwrap();
    assert!(
        answer.starts_with(&format!("HTTP/1.1 {status} ")) && answer.contains(cause),
        "{answer}"
    );
    assert_eq!(answer.matches("\r\ncontent-length: ").count(), 1, "{answer}");
}

fn create_with(headers: &str, body: &str) -> String {
    format!(
        "POST /api/v1/links HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {ADMIN_KEY}\r\n{headers}\r\n\r\n{body}"
    )
}

#[tokio::test]
async fn a_body_that_is_not_a_json_object_is_explained() {
    let app = TestApp::start().await;
    let post = async |path, body: &str| {
        Answer::to(app.api(Method::POST, path).body(body.to_owned())).await
    };
    let nested = |levels| format!("{{\"tags\": {}{}}}", "[".repeat(levels), "]".repeat(levels));
    for (body, cause) in [
        ("", "not valid JSON"),
        ("long_url=https://example.com", "not valid JSON"),
        ("{\"url\": \"https://example.com\"} {}", "trailing"),
        ("[\"https://example.com\"]", "object"),
        (&nested(126), "`tags[0]`"),
        (&nested(127), "nested 127 levels"),
        (&nested(100_000), "nested 127 levels"),
    ] {
        post("links", body).await.is_problem(400, "invalid_request", cause);
    }
    let batch = post("batch", &format!("{{\"links\": [{}]}}", nested(100_000))).await;
    assert_eq!(batch.each("results", "code"), ["invalid_request"]);
    post("links", "\u{FEFF}{\"url\": \"https://example.com\"}\r\n").await.expect(201);
}

#[tokio::test]
async fn an_oversized_body_is_refused_whether_or_not_it_is_announced() {
    let app = TestApp::start().await;
    let title = "x".repeat(5_000_000);
    app.try_create(json!({ "title": title })).await.is_problem(413, "too_large", "262144 bytes");
    check_raw(&app, &create_with("content-length: 262145", ""), 413, "too_large").await;
    let chunks = format!("1000\r\n{}\r\n", " ".repeat(0x1000)).repeat(65);
    check_raw(&app, &create_with("transfer-encoding: chunked", &chunks), 413, "too_large").await;
}

#[tokio::test]
async fn a_head_that_cannot_be_read_gets_a_page_that_says_why() {
    let app = TestApp::start().await;
    let get =
        |target: &str, headers: &str| format!("GET /{target} HTTP/1.1\r\nhost: a\r\n{headers}\r\n");
    let cookie = |length| format!("connection: close\r\ncookie: {}\r\n", "x".repeat(length));
    check_raw(&app, &get("a", &cookie(65_000)), 404, "Link not found").await;
    check_raw(&app, &get("a", &cookie(66_000)), 431, "64 KiB").await;
    check_raw(&app, &get("a", &cookie(5_000_000)), 431, "64 KiB").await;
    check_raw(&app, &get("a", &"a: b\r\n".repeat(101)), 431, "100 headers").await;
    check_raw(&app, &get(&"a".repeat(100_000), ""), 431, "address").await;
    check_raw(&app, "not HTTP at all\r\n\r\n", 400, "not valid HTTP").await;
}

#[tokio::test]
async fn a_slow_client_is_told_so_and_an_idle_one_is_closed() {
    let app = TestApp::with(|setup| setup.limits.client_timeout = SECOND).await;
    let slow_body = create_with("content-length: 100", "{");
    tokio::join!(
        check_raw(&app, "GET /a HTTP/1.1\r\nhost:", 408, "did not arrive in time"),
        check_raw(&app, &slow_body, 408, "request_timeout"),
        check_raw(&app, "GET /-/healthy HTTP/1.1\r\nhost: a\r\n\r\n", 200, "healthy"),
        async { assert_eq!(open_with(&app, "").await.read(&mut [0]).await.unwrap(), 0) },
    );
}

#[tokio::test]
async fn a_client_that_takes_no_answers_is_cut_off() {
    let app = TestApp::with(|setup| setup.limits.client_timeout = SECOND).await;
    let mut stream = open_with(&app, "").await;
    let requests = "GET /api/v1/openapi.json HTTP/1.1\r\nhost: a\r\n\r\n".repeat(1_000);
    let flood = async { while stream.write_all(requests.as_bytes()).await.is_ok() {} };
    assert!(tokio::time::timeout(60 * SECOND, flood).await.is_ok());
}

#[tokio::test]
async fn a_wrong_route_or_method_is_a_problem_document() {
    let app = TestApp::start().await;
    app.get("links/docs/setup").await.is_problem(404, "not_found", "%2F");
    app.get("links/%FF").await.is_problem(404, "not_found", "link");
    let wrong = app.get("shorten").await;
    wrong.is_problem(405, "method_not_allowed", "GET");
    assert_eq!(wrong.header("allow"), "POST");
    app.visit("favicon.ico").await.is_page(404);
}
