//! Tests of what nginx caches, and that a purge removes all of it.

use std::time::{Duration, Instant};

use hopwell_core::ports::{EdgeCopy, EdgeError};
use hopwell_testkit::Nginx;
use reqwest::Method;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    node::Node,
    visitor::{Visitor, eventually, is_hit, send},
};

pub async fn purge(url: &str, host: &str, paths: &[&str]) -> Result<(), EdgeError> {
    let copy = |path: &&str| EdgeCopy { host: host.into(), path: (*path).into(), tag: "-".into() };
    let copies: Vec<_> = paths.iter().map(copy).collect();
    hopwell_edge::connect(&url.parse().unwrap()).unwrap().purge(&copies).await
}

/// Sends a raw request target, which a URL parser would normalise.
async fn is_hit_as_typed(nginx: &Nginx, target: &str) -> bool {
    let mut stream = TcpStream::connect(nginx.http()).await.unwrap();
    let request = format!("GET {target} HTTP/1.1\r\nHost: sho.rt\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    response.contains("X-Cache-Status: HIT")
}

#[tokio::test]
async fn one_copy_serves_every_way_of_asking_and_one_purge_removes_it() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).start();
    let (visitor, secure) = (Visitor::of(&nginx), Visitor::over_tls(&nginx));
    let ways = async |way| match way {
        0 => is_hit(secure.get("/plain")).await,
        1 => is_hit(visitor.get("/plain?qr&a=1")).await,
        2 => is_hit(visitor.at("SHO.rt.:8080", Method::GET, "/plain")).await,
        3 => is_hit(visitor.request(Method::HEAD, "/plain")).await,
        4 => is_hit_as_typed(&nginx, "/plain#part").await,
        _ => is_hit_as_typed(&nginx, "http://Sho.rt/plain").await,
    };
    for way in 0..6 {
        visitor.until_hit("sho.rt", "/plain").await;
        assert!(ways(way).await, "{way}");
        purge(&nginx.purge_url(), "sho.rt", &["/plain"]).await.unwrap();
        assert!(!ways(way).await, "{way}");
    }
}

#[tokio::test]
async fn a_purge_takes_the_links_that_it_names_and_no_others() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).purge_over_tls().start();
    let visitor = Visitor::of(&nginx);
    let longest = format!("/plain{}", "%F0%9F%8D%90".repeat(123));
    let named = ["/plain", "/plain/caf%C3%A9", "/plain%20%25%3F%23%2A", &longest];
    let others = [("go.example", "/plain"), ("sho.rt", "/plainer")];
    for (host, path) in named.map(|path| ("sho.rt", path)).into_iter().chain(others) {
        visitor.until_hit(host, path).await;
    }
    purge(&nginx.purge_url(), "sho.rt", &[&named[..], &["/never-cached"]].concat()).await.unwrap();
    for path in named {
        assert!(!is_hit(visitor.get(path)).await, "{path}");
    }
    for (host, path) in others {
        assert!(is_hit(visitor.at(host, Method::GET, path)).await, "{host}{path}");
    }
}

#[tokio::test]
async fn nothing_but_a_tagged_redirect_is_kept() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).start();
    let visitor = Visitor::of(&nginx);
    visitor.until_hit("sho.rt", "/plain").await;
    let before = node.asked().len();
    let others = ["/abc", "/permanent", "/untagged", "/unavailable", "/-/assets/1/app.css"];
    let spellings = ["/%70lain", "//plain", "/Plain"];
    let paths = [&others[..], &spellings].concat().repeat(3);
    for path in &paths {
        send(visitor.get(path)).await;
    }
    send(visitor.request(Method::POST, "/plain")).await;
    assert_eq!(node.asked().len() - before, paths.len() + 1);
}

#[tokio::test]
async fn a_head_reaches_a_node_as_a_head_and_is_not_kept() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).start();
    let visitor = Visitor::of(&nginx);
    for _ in 0..3 {
        send(visitor.request(Method::HEAD, "/plain")).await;
    }
    assert!(node.asked().into_iter().map(|asked| asked.method).eq([Method::HEAD; 3]));
}

#[tokio::test]
async fn a_copy_lasts_as_long_as_the_node_says_and_is_not_served_stale() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).start();
    let visitor = Visitor::of(&nginx);
    let (visit, started) = (|| visitor.get("/plain").header("x-ttl", 2), Instant::now());
    eventually(async || is_hit(visit()).await).await;
    let stored_by = Instant::now();
    node.set_hanging_up(true);
    eventually(async || {
        let age = stored_by.elapsed();
        let status = send(visit()).await.status();
        // nginx counts whole seconds, so a copy can last for a part of one more.
        assert!(status == 502 || age < Duration::from_millis(3_100), "served at {age:?}");
        status == 502
    })
    .await;
    assert!(started.elapsed() >= Duration::from_secs(2));
}

#[tokio::test]
async fn a_copy_is_kept_only_if_it_can_be_purged_after_a_restart() {
    let node = Node::start().await;
    let mut nginx = Nginx::before(&[node.address]).start();
    let visitor = Visitor::of(&nginx);
    for (path, length, is_kept) in [("/plain", 2_980, true), ("/plain-long", 4_000, false)] {
        send(visitor.get(path).header("x-length", length)).await;
        assert_eq!(is_hit(visitor.get(path)).await, is_kept);
    }
    nginx.restart();
    purge(&nginx.purge_url(), "sho.rt", &["/plain"]).await.unwrap();
    assert!(!nginx.logs().contains("too long header"));
    assert!(!is_hit(Visitor::of(&nginx).get("/plain")).await);
}

#[tokio::test]
async fn a_full_batch_is_no_flood() {
    let nginx = Nginx::before(&[Node::start().await.address]).rate(1, 1).start();
    purge(&nginx.purge_url(), "sho.rt", &["/plain"; 100]).await.unwrap();
}

#[tokio::test]
async fn the_public_port_purges_nothing() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).start();
    let visitor = Visitor::of(&nginx);
    visitor.until_hit("sho.rt", "/plain").await;
    let url = format!("nginx+http://{}", nginx.http());
    let error = purge(&url, "sho.rt", &["/plain"]).await.unwrap_err();
    assert!(error.cause.contains("not as the purge listener"), "{error}");
    assert!(is_hit(visitor.get("/plain")).await);
}

#[tokio::test]
async fn the_purge_listener_must_have_a_trusted_certificate() {
    let node = Node::start().await;
    let [nginx, other] = [(); 2].map(|()| Nginx::before(&[node.address]).purge_over_tls().start());
    let url = format!("nginx+https://{}?tls_ca={}", nginx.purge(), other.certificate().display());
    let error = purge(&url, "sho.rt", &["/plain"]).await.unwrap_err();
    assert!(error.cause.contains("certificate"), "{error}");
}
