//! Tests of which requests nginx forwards, and which it rejects.

use hopwell_testkit::Nginx;
use reqwest::Method;
use tokio::{io::AsyncWriteExt, net::TcpStream};

use crate::{
    node::Node,
    visitor::{self, Visitor, eventually, send},
};

const MAX_DESTINATION: usize = 16_384;

/// Uses curl, because the tests' own client speaks only HTTP/1.1.
async fn curl(nginx: &Nginx, path: &str, length: usize) -> String {
    let mut curl = std::process::Command::new("curl");
    curl.args(["--disable", "--silent", "--show-error", "--noproxy", "*", "--http2", "--include"]);
    curl.arg("--cacert").arg(nginx.certificate()).args(["-H", &format!("x-length: {length}")]);
    curl.arg(format!("https://{}{path}", nginx.https()));
    let output = tokio::task::spawn_blocking(move || curl.output()).await.unwrap().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn tls_ends_here_with_http_2() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).start();
    let head = curl(&nginx, "/abc", MAX_DESTINATION).await;
    assert!(head.starts_with("HTTP/2 302") && head.len() > MAX_DESTINATION, "{head:.200}");
    assert_eq!(node.asked()[0].headers["x-forwarded-proto"], "https");
}

#[tokio::test]
async fn the_longest_location_passes_with_a_long_query_forwarded() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).start();
    let (query, length) = ("q".repeat(60_000), MAX_DESTINATION + 64 * 1024);
    let request = Visitor::of(&nginx).get(&format!("/abc?{query}")).header("x-length", length);
    assert_eq!(send(request).await.headers()["location"].len(), length);
    assert_eq!(node.asked()[0].uri.query(), Some(&*query));
}

#[tokio::test]
async fn a_node_learns_the_visitor_and_nothing_that_the_visitor_made_up() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).start();
    let countries = ["cf-ipcountry", "cloudfront-viewer-country", "x-country-code"];
    for path in ["/a%2Fb//c", "/api/v1/links", "/api/v1/links/a%2Fb", "/-/", "/s/-/import"] {
        let request = Visitor::of(&nginx).at("Go.Example:8443", Method::GET, path);
        let request = countries.iter().fold(request, |request, name| request.header(*name, "FR"));
        send(request.header("x-forwarded-for", "192.0.2.1")).await;

        let asked = node.asked().pop().unwrap();
        assert_eq!(asked.uri, path);
        assert_eq!(asked.headers["host"], "go.example");
        assert_eq!(asked.headers["x-forwarded-for"], visitor::ADDRESS);
        assert!(countries.iter().all(|name| !asked.headers.contains_key(*name)), "{path}");
    }
}

#[tokio::test]
async fn requests_are_spread_over_the_nodes_on_lasting_connections() {
    let nodes = [Node::start().await, Node::start().await];
    let nginx = Nginx::before(&[nodes[0].address, nodes[1].address]).start();
    let visitor = Visitor::of(&nginx);
    for _ in 0..40 {
        assert_eq!(send(visitor.get("/abc")).await.status(), 302);
    }
    for node in nodes {
        assert!(node.asked().len() >= 15 && node.connections() < 5);
    }
}

#[tokio::test]
async fn a_flood_gets_429_and_reaches_no_node() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).rate(1, 5).start();
    let (visitor, mut passed) = (Visitor::of(&nginx), 0);
    let error = loop {
        match send(visitor.get("/abc")).await {
            response if response.status() == 302 && passed < 200 => passed += 1,
            response => break response,
        }
    };
    assert_eq!(error.status(), 429);
    assert_eq!(error.headers()["retry-after"], "1");
    assert!(passed > 5 && node.asked().len() == passed);
    assert!(!nginx.logs().contains(visitor::ADDRESS));
}

#[tokio::test]
async fn an_import_reaches_the_node_while_it_is_still_being_sent() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).start();
    for path in ["/api/v1/import", "/s/-/import"] {
        let before = node.body_bytes();
        let mut upload = TcpStream::connect(nginx.http()).await.unwrap();
        let head =
            format!("POST {path} HTTP/1.1\r\nHost: a\r\nContent-Length: {}\r\n\r\n", 1 << 30);
        upload.write_all(&[head.as_bytes(), &[b'x'; 1 << 20]].concat()).await.unwrap();
        eventually(async || node.body_bytes() == before + (1 << 20)).await;
    }
}

#[tokio::test]
async fn the_largest_batch_passes() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).start();
    send(Visitor::of(&nginx).request(Method::POST, "/api/v1/batch").body(vec![b' '; 32 << 20]))
        .await;
    assert_eq!(node.body_bytes(), 32 << 20);
}

#[tokio::test]
async fn a_failure_is_logged_without_the_visitor_or_the_path() {
    let dead = Node::dead();
    let address = dead.local_addr().unwrap();
    let nginx = Nginx::before(&[address]).start();
    assert_eq!(send(Visitor::over_tls(&nginx).get("/-/welcome/s3cret")).await.status(), 502);
    eventually(async || nginx.logs().contains(&format!("nodes: {address}"))).await;
    let logs = nginx.logs();
    assert!(!logs.contains(visitor::ADDRESS) && !logs.contains("s3cret"), "{logs}");
}
