//! The Compose files, as far as they can be checked without a container engine.

use std::{collections::HashSet, fs, path::Path, process::Command};

use hopwell_testkit::Nginx;
use yaml_rust2::{Yaml, YamlLoader};

use crate::{cache::purge, node::Node, visitor::Visitor};

const DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../deploy/compose");
const CLUSTERS: [&str; 2] = ["several-nodes.yml", "sharded.yml"];
const VARIABLES: [(&str, &str); 8] = [
    ("HOPWELL_PUBLIC_URL", "https://sho.rt"),
    ("HOPWELL_ADMIN_KEY", "key"),
    ("POSTGRES_PASSWORD", "p"),
    ("VALKEY_PASSWORD", "v"),
    ("CASSANDRA_PASSWORD", "c"),
    ("ETCD_PASSWORD", "e"),
    ("TLS_CERTIFICATE", "/tls/chain.pem"),
    ("TLS_KEY", "/tls/key.pem"),
];

/// The services as Compose has worked them out, or its complaint.
fn config(file: &str, unset: &str) -> Result<Yaml, String> {
    let mut command = Command::new("docker-compose");
    command.args(["--file", file, "config"]).current_dir(DIR);
    let output = command.envs(VARIABLES).env(unset, "").output();
    let output =
        output.expect("this test needs docker-compose: run `cargo xtask engines up nginx`");
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let documents = YamlLoader::load_from_str(str::from_utf8(&output.stdout).unwrap()).unwrap();
    Ok(documents[0]["services"].clone())
}

fn services(file: &str) -> Yaml {
    config(file, "NOTHING").unwrap()
}

#[test]
fn each_file_is_valid_and_its_services_can_be_built_and_watched() {
    for file in CLUSTERS.into_iter().chain(["one-box.yml"]) {
        for (name, service) in services(file).as_hash().unwrap() {
            let runs_once = service["restart"].is_badvalue();
            assert!(runs_once || !service["healthcheck"].is_badvalue(), "{name:?} in {file}");
            if let Some(context) = service["build"]["context"].as_str() {
                let dockerfile = service["build"]["dockerfile"].as_str().unwrap_or("Dockerfile");
                assert!(Path::new(context).join(dockerfile).is_file(), "{name:?} in {file}");
            }
        }
    }
}

#[test]
fn no_secret_has_a_default() {
    for (secret, _) in VARIABLES.iter().filter(|(name, _)| name.ends_with("_PASSWORD")) {
        assert!(config("sharded.yml", secret).unwrap_err().contains(secret));
    }
    assert!(config("one-box.yml", "HOPWELL_ADMIN_KEY").unwrap_err().contains("HOPWELL_ADMIN_KEY"));
}

#[test]
fn nginx_and_the_nodes_know_each_others_addresses() {
    let site = fs::read_to_string(format!("{DIR}/nginx/site.conf")).unwrap();
    for services in CLUSTERS.map(services) {
        let address = |name: &str| services[name]["networks"]["default"]["ipv4_address"].as_str();
        let nginx = address("nginx").unwrap();
        let mut volumes = HashSet::new();
        for node in ["node1", "node2"] {
            let setting = |name: &str| services[node]["environment"][name].as_str().unwrap();
            assert!(site.contains(&format!("server {}:8080;", address(node).unwrap())));
            assert_eq!(setting("HOPWELL_TRUSTED_PROXIES"), nginx);
            assert_eq!(setting("HOPWELL_EDGE_PURGE"), format!("nginx+http://{nginx}:8081"));
            assert_eq!(setting("HOPWELL_EDGE_LOG_LISTEN"), "0.0.0.0:5140");
            assert!(volumes.insert(&services[node]["volumes"]));
        }
        assert!(site.contains(&format!("syslog:server={}:5140,", address("node1").unwrap())));
    }
}

#[tokio::test]
async fn their_site_caches_and_purges() {
    let node = Node::start().await;
    let nginx = Nginx::before(&[node.address]).site("compose/nginx/site.conf").start();
    let visitor = Visitor::over_tls(&nginx);
    visitor.until_hit("sho.rt", "/plain").await;
    purge(&nginx.purge_url(), "sho.rt", &["/plain"]).await.unwrap();
    visitor.until_hit("sho.rt", "/plain").await;
    assert_eq!(node.asked().len(), 2);
}
