//! The Compose files, as far as they can be checked without a container engine.

use std::{collections::HashSet, fs, path::Path, process::Command};

use hopwell_testkit::Nginx;
use yaml_rust2::{Yaml, YamlLoader};

use crate::{cache::purge, node::Node, visitor::Visitor};

const DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../deploy/compose");
const CLUSTERS: [&str; 2] = ["several-nodes.yml", "sharded.yml"];
const WITH_FLINK: &str = "sharded.yml flink.yml";
const VARIABLES: [(&str, &str); 10] = [
    ("HOPWELL_PUBLIC_URL", "https://sho.rt"),
    ("HOPWELL_ADMIN_KEY", "key"),
    ("POSTGRES_PASSWORD", "p"),
    ("VALKEY_PASSWORD", "v"),
    ("CASSANDRA_PASSWORD", "c"),
    ("ETCD_PASSWORD", "e"),
    ("KAFKA_PASSWORD", "k"),
    ("CLICKHOUSE_PASSWORD", "h"),
    ("TLS_CERTIFICATE", "/tls/chain.pem"),
    ("TLS_KEY", "/tls/key.pem"),
];

/// Returns the configuration that Compose resolves from the files, or its error.
fn config(files: &str, unset: &str) -> Result<Yaml, String> {
    let mut command = Command::new("docker-compose");
    command.args(files.split(' ').flat_map(|file| ["--file", file]));
    command.arg("config").current_dir(DIR);
    let output = command.envs(VARIABLES).env(unset, "").output();
    let output =
        output.expect("this test needs docker-compose: run `cargo xtask engines up nginx`");
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let documents = YamlLoader::load_from_str(str::from_utf8(&output.stdout).unwrap()).unwrap();
    Ok(documents[0].clone())
}

fn services(files: &str) -> Yaml {
    config(files, "NOTHING").unwrap()["services"].clone()
}

#[test]
fn each_file_is_valid_and_its_services_can_be_built_and_watched() {
    for file in CLUSTERS.into_iter().chain(["one-box.yml", "behind-proxy.yml", WITH_FLINK]) {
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
fn one_box_serves_https_unless_a_proxy_is_in_front() {
    for (files, https, ports) in
        [("one-box.yml", Some("[::]:8443"), 2), ("behind-proxy.yml", None, 1)]
    {
        let service = &services(files)["hopwell"];
        assert_eq!(service["environment"]["HOPWELL_HTTPS_LISTEN"].as_str(), https);
        assert_eq!(service["ports"].as_vec().unwrap().len(), ports, "{service:?}");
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
fn step_2_asks_for_no_secret_of_step_3() {
    for secret in ["KAFKA_PASSWORD", "CLICKHOUSE_PASSWORD"] {
        config("several-nodes.yml", secret).unwrap();
    }
}

#[test]
fn workers_have_the_nodes_settings_and_share_an_archive() {
    let image = fs::read_to_string(format!("{DIR}/../../Dockerfile")).unwrap();
    for (files, options) in [("sharded.yml", ""), (WITH_FLINK, "?flink=true")] {
        let services = services(files);
        let (node, worker) = (&services["node1"]["environment"], &services["worker1"]);
        let bus = format!("kafka://hopwell:k@kafka1:9092,kafka2:9092,kafka3:9092{options}");
        assert_eq!(node["HOPWELL_CLICK_BUS"].as_str().unwrap(), bus);
        assert_eq!(*node, services["node2"]["environment"]);
        assert_eq!(*worker, services["worker2"]);
        for (name, value) in node.as_hash().unwrap() {
            assert_eq!(worker["environment"][name.as_str().unwrap()], *value, "{name:?}");
        }

        let setting = |name: &str| worker["environment"][name].as_str().unwrap();
        assert_eq!(worker["command"][0].as_str(), Some("worker"));
        let probe = worker["healthcheck"]["test"].as_vec().unwrap().last().unwrap();
        let listener = setting("HOPWELL_WORKER_LISTEN").replace("0.0.0.0", "127.0.0.1");
        assert_eq!(probe.as_str().unwrap(), format!("http://{listener}/-/ready"));
        let archive = setting("HOPWELL_ARCHIVE");
        assert_eq!(worker["volumes"][0].as_str().unwrap(), format!("archive:{archive}:rw"));
        assert!(image.contains(archive), "the volume would belong to root");
    }
}

#[test]
fn flink_reads_the_nodes_brokers_and_keeps_its_checkpoints() {
    let services = services(WITH_FLINK);
    let argument = |name: &str| {
        let mut words = services["flink"]["command"].as_vec().unwrap().iter();
        words.find_map(|word| word.as_str()?.strip_prefix(name)).unwrap()
    };
    let bus = services["node1"]["environment"]["HOPWELL_CLICK_BUS"].as_str().unwrap();
    assert!(bus.contains(&format!("@{}?", argument("--brokers="))));
    for broker in argument("--brokers=").split(',') {
        let settings = &services[broker.trim_end_matches(":9092")]["environment"];
        let advertised = settings["KAFKA_ADVERTISED_LISTENERS"].as_str().unwrap();
        assert_eq!(advertised, format!("BROKER://{broker}"));
    }
    let volume = format!("flink:{}:rw", argument("--checkpoints=file://"));
    for name in ["flink", "flink-tasks"] {
        assert_eq!(services[name]["volumes"][0].as_str().unwrap(), volume);
    }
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

#[test]
fn nginx_is_reached_over_ipv6_and_sees_a_renewed_certificate() {
    let site = fs::read_to_string(format!("{DIR}/nginx/site.conf")).unwrap();
    assert!(site.contains("listen [::]:80 ") && site.contains("listen [::]:443 "));
    for file in CLUSTERS {
        let whole = config(file, "TLS_DIR").unwrap();
        let nginx = &whole["services"]["nginx"];
        let mut networks = nginx["networks"].as_hash().unwrap().keys();
        let has_ipv6 =
            |name: &Yaml| whole["networks"][name.as_str().unwrap()]["enable_ipv6"].as_bool();
        assert!(networks.any(|name| has_ipv6(name) == Some(true)), "{file}");
        let mounts = nginx["volumes"].as_vec().unwrap().iter().map(Yaml::as_str);
        assert!(mounts.eq([Some("/etc/letsencrypt:/etc/letsencrypt:ro")]), "{file}");
        assert_eq!(nginx["environment"]["TLS_KEY"].as_str(), Some("/tls/key.pem"));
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
