//! Runs the Caddyfiles in the docs on a real Caddy.

use std::{fs, process::Command};

use hopwell_testkit::{Daemon, engines, ports};
use reqwest::{Client, redirect};

use crate::node::Node;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/operations");
/// The network that the example gives the CDN.
const CDN_IN_DOCS: &str = "192.0.2.0/24";
const CDN: &str = "127.0.0.77";
const UNTRUSTED: &str = "127.0.0.78";

/// Returns the client address that a node is given when each peer sends `X-Forwarded-For`.
async fn forwarded_for<const N: usize>(page: &str, peers: [&str; N]) -> Vec<String> {
    let (node, dir, [address]) = (Node::start().await, tempfile::tempdir().unwrap(), ports::free());
    let text = fs::read_to_string(format!("{DOCS}/{page}")).unwrap();
    let example = text.split("```caddyfile\n").nth(1).unwrap().split("```").next().unwrap();
    // With HTTPS and the admin port off, Caddy contacts no CA and listens only on loopback.
    let own_options = "{\nadmin off\nauto_https off\ndefault_bind 127.0.0.1\n";
    let rest = example.strip_prefix("{\n").map_or(format!("}}\n{example}"), str::to_owned);
    let site = format!("http://go.example.com:{} {{", address.port());
    let config = (rest.replace("go.example.com {", &site))
        .replace("127.0.0.1:8080", &node.address.to_string())
        .replace(CDN_IN_DOCS, CDN);
    fs::write(dir.path().join("Caddyfile"), format!("{own_options}{config}")).unwrap();
    let mut caddy = Command::new(engines::url("caddy").trim_start_matches("file://"));
    caddy.arg("run").envs(["XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, dir.path())));
    let _caddy = Daemon::start(&caddy, dir.path(), address);

    for peer in peers {
        let client = Client::builder().no_proxy().redirect(redirect::Policy::none());
        let client = client.tls_certs_only([]).local_address(Some(peer.parse().unwrap()));
        let request = client.build().unwrap().get(format!("http://{address}/a%2Fb?c"));
        let request = request.header("host", "go.example.com");
        let answer = request.header("x-forwarded-for", "198.51.100.1, 203.0.113.7").send().await;
        assert_eq!(answer.unwrap().status(), 302);
    }
    let asked = node.asked().into_iter().map(|asked| {
        assert!(asked.uri == "/a%2Fb?c" && asked.headers["host"] == "go.example.com", "{asked:?}");
        asked.headers["x-forwarded-for"].to_str().unwrap().to_owned()
    });
    asked.collect()
}

#[tokio::test]
async fn by_itself_it_names_its_peer() {
    assert_eq!(forwarded_for("reverse-proxy.md", [UNTRUSTED]).await, [UNTRUSTED]);
}

#[tokio::test]
async fn behind_a_cdn_it_names_the_cdns_visitor_and_believes_nobody_else() {
    assert_eq!(forwarded_for("cdn.md", [CDN, UNTRUSTED]).await, ["203.0.113.7", UNTRUSTED]);
}
