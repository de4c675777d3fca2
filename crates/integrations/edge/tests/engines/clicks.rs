//! Tests of the click log that nginx sends for cache hits, which no node sees.

use std::time::{Duration, SystemTime};

use hopwell_testkit::Nginx;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::{net::UdpSocket, time::timeout};

use crate::{
    node::Node,
    visitor::{self, Visitor, is_hit, send},
};

struct Site {
    log: UdpSocket,
    visitor: Visitor,
    nginx: Nginx,
    _node: Node,
}

impl Site {
    /// Starts nginx and a node, with `/plain` already cached.
    async fn start() -> Self {
        let (node, log) = (Node::start().await, UdpSocket::bind("127.0.0.1:0").await.unwrap());
        let nginx = Nginx::before(&[node.address]).click_log(log.local_addr().unwrap()).start();
        let site = Self { log, visitor: Visitor::of(&nginx), nginx, _node: node };
        site.visitor.until_hit("sho.rt", "/plain").await;
        assert_eq!(site.click().await["path"], "/plain");
        site
    }

    async fn click(&self) -> Value {
        let mut datagram = vec![0; 65_536];
        let received = timeout(Duration::from_secs(60), self.log.recv(&mut datagram));
        let length = received.await.unwrap().unwrap();
        let text = String::from_utf8_lossy(&datagram[..length]);
        serde_json::from_str(text.split_once(" hopwell: ").unwrap().1).unwrap()
    }
}

#[tokio::test]
async fn a_hit_is_reported_with_all_that_a_node_would_have_read() {
    let site = Site::start().await;
    let request = site.visitor.at("Sho.RT:80", Method::GET, "/plain?qr&a=%22");
    let request = request
        .header("user-agent", "A \"b\" \\ é".as_bytes())
        .header("referer", "https://a.test/");
    send(request.header("x-forwarded-for", "192.0.2.1").header("cf-ipcountry", "FR")).await;

    let click = site.click().await;
    let (id, time) = (click["id"].as_str().unwrap(), click["time"].as_str().unwrap());
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    assert!(id.len() == 32 && (now - time.parse::<f64>().unwrap()).abs() < 600.0);
    let expected = json!({
        "id": id, "time": time, "host": "sho.rt", "path": "/plain?qr&a=%22", "method": "GET",
        "status": "302", "ip": visitor::ADDRESS, "country": "", "user_agent": "A \"b\" \\ é",
        "referrer": "https://a.test/", "purpose": "",
    });
    assert_eq!(click, expected);
    assert!(!site.nginx.logs().contains(visitor::ADDRESS));
}

#[tokio::test]
async fn what_reaches_a_node_is_not_reported() {
    let site = Site::start().await;
    for path in ["/plain-new", "/abc", "/abc", "/-/assets/1/app.css", "/-/assets/1/app.css"] {
        send(site.visitor.get(path)).await;
    }
    send(site.visitor.request(Method::POST, "/plain")).await;
    send(site.visitor.get("/plain?last")).await;
    assert_eq!(site.click().await["path"], "/plain?last");
}

#[tokio::test]
async fn a_prefetch_can_be_told_from_a_click() {
    let site = Site::start().await;
    for header in ["sec-purpose", "purpose", "x-purpose", "x-moz"] {
        send(site.visitor.get("/plain").header(header, "prefetch")).await;
        assert_eq!(site.click().await["purpose"], "prefetch");
    }
    send(site.visitor.request(Method::HEAD, "/plain")).await;
    assert_eq!(site.click().await["method"], "HEAD");
}

#[tokio::test]
async fn a_huge_request_still_fits_in_a_datagram() {
    let (site, long) = (Site::start().await, "x".repeat(40_000));
    for (query, kept) in [("&qr", "/plain?qr"), ("&qr=1&b", "/plain?qr"), ("&qrs", "/plain")] {
        let request = site.visitor.get(&format!("/plain?{long}{query}"));
        send(request.header("user-agent", &long).header("referer", &long).header("purpose", &long))
            .await;
        let click = site.click().await;
        assert_eq!(click["path"], kept);
        let lengths =
            ["user_agent", "referrer", "purpose"].map(|f| click[f].as_str().unwrap().len());
        assert_eq!(lengths, [512, 300, 64]);
    }
}

#[tokio::test]
async fn without_a_receiver_redirects_carry_on_and_no_address_is_logged() {
    let Site { log, visitor, nginx, _node } = Site::start().await;
    drop(log);
    for _ in 0..4 {
        assert!(is_hit(visitor.get("/plain")).await);
    }
    assert!(!nginx.logs().contains(visitor::ADDRESS));
}
