//! Tests of which requests nginx retries on another node.

use hopwell_testkit::Nginx;
use reqwest::Method;

use crate::{
    node::Node,
    visitor::{Visitor, send},
};

/// Starts two nodes that hang up on every request, to show how often nginx retries.
async fn failing_pair() -> ([Node; 2], Nginx) {
    let nodes = [Node::start().await, Node::start().await];
    nodes.iter().for_each(|node| node.set_hanging_up(true));
    let nginx = Nginx::before(&[nodes[0].address, nodes[1].address]).start();
    (nodes, nginx)
}

#[tokio::test]
async fn any_request_passes_a_dead_node_over() {
    for (method, path) in
        [(Method::GET, "/abc"), (Method::POST, "/api/v1/keys"), (Method::POST, "/api/v1/import")]
    {
        let (dead, node) = (Node::dead(), Node::start().await);
        let nginx = Nginx::before(&[dead.local_addr().unwrap(), node.address]).start();
        for _ in 0..4 {
            let request = Visitor::of(&nginx).request(method.clone(), path).body("{}");
            assert_eq!(send(request).await.status(), 302, "{path}");
        }
        assert_eq!((node.asked().len(), node.body_bytes()), (4, 8));
    }
}

#[tokio::test]
async fn nodes_that_stop_in_quick_turns_fail_no_request() {
    let nodes = [Node::start().await, Node::start().await];
    let nginx = Nginx::before(&[nodes[0].address, nodes[1].address]).start();
    let visitor = Visitor::of(&nginx);
    for stopped in nodes.iter().cycle().take(4) {
        stopped.set_hanging_up(true);
        for (method, path) in [
            (Method::GET, "/abc"),
            (Method::POST, "/api/v1/links"),
            (Method::POST, "/s/api/v1/batch"),
            (Method::PATCH, "/api/v1/links/abc"),
            (Method::DELETE, "/api/v1/links/abc"),
        ] {
            for _ in 0..3 {
                let request = visitor.request(method.clone(), path).body("{}");
                assert_eq!(send(request).await.status(), 302, "{method} {path}");
            }
        }
        stopped.set_hanging_up(false);
    }
}

#[tokio::test]
async fn a_create_is_repeated_under_one_key_which_is_the_callers_if_it_has_one() {
    let (nodes, nginx) = failing_pair().await;
    let create = || Visitor::of(&nginx).request(Method::POST, "/api/v1/links").body("{}");
    for request in [create(), create(), create().header("idempotency-key", "mine")] {
        assert_eq!(send(request).await.status(), 502);
    }
    let [first, second] = nodes.map(|node| {
        let keys = node.asked().into_iter().map(|asked| asked.headers["idempotency-key"].clone());
        let mut keys: Vec<_> = keys.collect();
        keys.dedup();
        keys
    });
    assert_eq!(first, second);
    assert!(first.len() == 3 && first[2] == "mine", "{first:?}");
}

#[tokio::test]
async fn no_other_post_is_sent_twice() {
    let (nodes, nginx) = failing_pair().await;
    let paths = ["/abc", "/-/", "/api/v1/keys", "/api/v1/shorten", "/api/v1/links/abc/block"];
    for path in paths {
        let request = Visitor::of(&nginx).request(Method::POST, path).body("{}");
        assert_eq!(send(request).await.status(), 502);
    }
    assert_eq!(nodes[0].asked().len() + nodes[1].asked().len(), paths.len());
}

#[tokio::test]
async fn a_503_is_passed_on_without_asking_another_node() {
    let nodes = [Node::start().await, Node::start().await];
    let nginx = Nginx::before(&[nodes[0].address, nodes[1].address]).start();
    assert_eq!(send(Visitor::of(&nginx).get("/unavailable")).await.status(), 503);
    assert_eq!(nodes[0].asked().len() + nodes[1].asked().len(), 1);
}
