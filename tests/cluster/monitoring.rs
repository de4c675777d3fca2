//! The files in `deploy/monitoring`, on a real Prometheus.

use std::{
    collections::BTreeSet,
    fs,
    net::TcpListener,
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use hopwell_testkit::engines::{unique, url, with_option};

use crate::support::*;

const DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/monitoring");

struct Prometheus(Child);

impl Drop for Prometheus {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn program(name: &str) -> Command {
    Command::new(PathBuf::from(url("prometheus").trim_start_matches("file://")).join(name))
}

fn file(name: &str) -> String {
    fs::read_to_string(format!("{DIR}/{name}")).unwrap()
}

#[test]
fn each_alert_fires_in_promtool_and_has_a_runbook_entry() {
    for command in [["check", "rules", "alerts.yml"], ["test", "rules", "alerts.test.yml"]] {
        assert!(program("promtool").args(command).current_dir(DIR).status().unwrap().success());
    }
    let (rules, tests, runbook) =
        (file("alerts.yml"), file("alerts.test.yml"), file("../../docs/operations/runbook.md"));
    let alerts: Vec<_> = rules.lines().flat_map(|it| it.trim().strip_prefix("- alert: ")).collect();
    assert_eq!(alerts, Vec::from_iter(runbook.lines().flat_map(|line| line.strip_prefix("## "))));
    for alert in alerts {
        assert!(tests.contains(&format!("alertname=\"{alert}\"")), "{alert} has no test");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_rules_and_the_dashboard_ask_only_for_what_is_scraped() {
    let topic = unique("test");
    let bus = with_option(&url("kafka"), &format!("topic={topic}&group={topic}"));
    let list = tempfile::NamedTempFile::new().unwrap();
    fs::write(&list, "bad.example\n").unwrap();
    let hopwell = Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY).env("HOPWELL_CLICK_BUS", &bus);
    let pair = hopwell_testkit::self_signed(&["sho.test"]);
    fs::write(hopwell.path("both.pem"), pair.chain + &pair.key).unwrap();
    let https = "--public-url=https://sho.test --https-listen=127.0.0.1:0 --tls-cert=both.pem --tls-key=both.pem";
    let flags = https.split(' ').chain(["--blocklist", list.path().to_str().unwrap()]);
    let node = hopwell.serve(&Vec::from_iter(flags));
    let worker = hopwell.work(&[]);
    node.visit("unknown").await.is_page(404);

    let settings = (file("prometheus.yml").replace("15s", "500ms"))
        .replace("\"127.0.0.1:8080\"", &format!("{:?}", node.address()))
        .replace("targets: []", &format!("targets: [{:?}]", worker.address()));
    fs::write(hopwell.path("prometheus.yml"), settings).unwrap();
    fs::write(hopwell.path("alerts.yml"), file("alerts.yml")).unwrap();
    fs::write(hopwell.path("hopwell.key"), ADMIN_KEY).unwrap();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = program("prometheus");
    command.args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]);
    command.arg(format!("--web.listen-address={address}")).current_dir(hopwell.path(""));
    let _running = Prometheus(command.stderr(Stdio::null()).spawn().unwrap());
    let prometheus = Caller::new(format!("http://{address}"), "none");
    let ask = async |query: &str| {
        let request = prometheus.api(Method::GET, "query").query(&[("query", query)]);
        Answer::if_any(request).await.map(|answer| answer.json).unwrap_or_default()
    };

    let (rules, dashboard) = (file("alerts.yml"), file("grafana.json"));
    let words =
        [&rules, &dashboard].map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let metrics = words.into_iter().flatten().filter(|word| word.starts_with("hopwell_"));
    for metric in BTreeSet::from_iter(metrics) {
        eventually(metric, async || ask(metric).await["data"]["result"][0].is_object()).await;
    }
    let panels = serde_json::from_str::<Value>(&dashboard).unwrap()["panels"].take();
    for target in
        panels.as_array().unwrap().iter().flat_map(|it| it["targets"].as_array()).flatten()
    {
        let query = target["expr"].as_str().unwrap();
        let query = query.replace("$instance", ".*").replace("$__rate_interval", "1m");
        assert_eq!(ask(&query).await["status"], "success", "{query}");
    }
}
