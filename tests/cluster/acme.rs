//! Certificates from a real ACME server.

use std::{fs, process::Command};

use hopwell_testkit::{Pebble, ports};

use crate::{deployment::Deployment, support::*};

const ISSUED: &str = "hopwell_certificates_issued_total";
const FAILURES: &str = "hopwell_certificate_failures_total";

fn with_settings(program: Program, pebble: &Pebble) -> Program {
    let program =
        program.env("HOPWELL_ADMIN_KEY", ADMIN_KEY).env("HOPWELL_ACME_EMAIL", ADMIN_EMAIL);
    pebble.settings().iter().fold(program, |program, (name, value)| program.env(name, value))
}

async fn certificate(server: &Caller, host: &str) -> Value {
    let list = server.get("domains").await.expect(200).json;
    let mut all = list["domains"].as_array().unwrap().iter().chain([&list["default"]]);
    all.find(|domain| domain["host"] == host).unwrap()["certificate"].clone()
}

async fn until_state(server: &Caller, host: &str, state: &str) -> Value {
    eventually(state, async || certificate(server, host).await["state"] == state).await;
    certificate(server, host).await
}

/// Returns the protocol, the status and the destination as curl sees them, if it trusts the server.
async fn curl(program: &Program, pebble: &Pebble, host: &str, path: &str) -> Option<String> {
    fs::write(program.path("root.pem"), pebble.root().await).unwrap();
    let mut curl = Command::new("curl");
    curl.args(["--silent", "--noproxy", "*", "--cacert", "root.pem", "--output", "body"]);
    curl.args(["--write-out", "%{http_version} %{http_code} %{redirect_url}", "--connect-to"]);
    curl.args([format!("::{}", pebble.https), format!("https://{host}/{path}")]);
    let output = curl.current_dir(program.path("")).output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn each_domain_and_no_other_name_gets_a_certificate_that_outlives_a_restart_and_a_restore() {
    let mut pebble = Pebble::stopped();
    pebble.start();
    let program = with_settings(Program::new(), &pebble);
    let server = program.serve(&[]);
    let (admin, redirect) = (server.with_key(ADMIN_KEY), Some(format!("2 302 {URL}")));
    admin.create(json!({ "custom_alias": "a" })).await;
    until_state(&admin, "sho.test", "valid").await;
    assert_eq!(curl(&program, &pebble, "sho.test", "a").await, redirect);
    assert_eq!(curl(&program, &pebble, "stranger.test", "a").await, None);
    Answer::to(admin.anonymous(Method::GET, "a").header("host", "stranger.test"))
        .await
        .leads_to(URL);
    admin.visit(".well-known/acme-challenge/guess").await.is_page(404);

    let address = admin.post("domains", json!({ "host": "192.0.2.1" })).await.expect(201);
    assert!(address.json["certificate"]["problem"].to_string().contains("public domain name"));
    admin.post("domains", json!({ "host": "bücher.test" })).await.expect(201);
    admin.create(json!({ "custom_alias": "a", "domain": "bücher.test" })).await;
    until_state(&admin, "xn--bcher-kva.test", "valid").await;
    assert_eq!(curl(&program, &pebble, "xn--bcher-kva.test", "a").await, redirect);
    assert!(!server.log().contains("PRIVATE KEY"));
    drop(server);

    program.run(&["admin", "backup", "saved.tar"]);
    let backup = program.path("saved.tar");
    let restored = with_settings(Program::new(), &pebble);
    restored.run(&["admin", "restore", backup.to_str().unwrap()]);
    for program in [&program, &restored] {
        let _server = program.serve(&[]);
        for host in ["sho.test", "xn--bcher-kva.test"] {
            assert_eq!(curl(program, &pebble, host, "a").await, redirect);
        }
    }
    assert_eq!(pebble.orders_and_certificates(), (2, 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_name_that_points_elsewhere_is_explained_and_works_after_a_restart_even_without_port_80()
{
    let mut pebble = Pebble::stopped();
    pebble.start();
    pebble.point("sho.test", Some("127.0.0.2")).await;
    let (program, without_port_80) =
        (with_settings(Program::new(), &pebble), ["--listen=127.0.0.1:0"]);
    let server = program.serve(&without_port_80);
    let admin = server.with_key(ADMIN_KEY);
    eventually("both challenges have failed", async || admin.metric(FAILURES).await >= 2).await;
    let problem = until_state(&admin, "sho.test", "failed").await["problem"].to_string();
    assert!(
        problem.contains("records point at this server") && problem.contains("127.0.0.2"),
        "{problem}"
    );
    assert!(server.log().contains("records point at this server"));
    admin.visit("-/").await.shows(503, "no certificate for this name yet");
    server.ask_to_stop();
    server.stopped();

    pebble.point("sho.test", None).await;
    let server = program.serve(&without_port_80);
    let certificate = until_state(&server.with_key(ADMIN_KEY), "sho.test", "valid").await;
    assert_eq!(certificate["problem"], Value::Null);
    assert_eq!(curl(&program, &pebble, "sho.test", "-/sign-in").await.unwrap(), "2 200 ");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_certificate_is_renewed_also_after_the_authority_was_down_and_lost_the_account() {
    let mut pebble = Pebble::stopped();
    pebble.lifetime_seconds = 6;
    pebble.start();
    let program = with_settings(Program::new(), &pebble);
    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    let first = until_state(&admin, "sho.test", "valid").await["expires_at"].take();
    eventually("it is renewed", async || {
        certificate(&admin, "sho.test").await["expires_at"] != first
    })
    .await;
    assert!(admin.metric(ISSUED).await >= 2);

    pebble.stop();
    let is_explained =
        async || certificate(&admin, "sho.test").await["problem"].to_string().contains("can reach");
    eventually("the outage is shown", is_explained).await;
    pebble.lifetime_seconds = 3_600;
    pebble.start();
    let is_trusted = async || curl(&program, &pebble, "sho.test", "-/healthy").await.is_some();
    eventually("the new root's certificate is served", is_trusted).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn one_node_orders_another_answers_the_challenge_and_both_serve_the_certificate() {
    let (mut pebble, deployment) = (Pebble::stopped(), Deployment::on_postgres().await);
    let [own_https] = ports::free();
    let programs = [(); 2].map(|()| with_settings(deployment.program(), &pebble));
    // The authority reaches only the second node.
    let first =
        programs[0].serve(&["--listen=127.0.0.1:0", &format!("--https-listen={own_https}")]);
    let leader = first.with_key(ADMIN_KEY);
    eventually("the first order has failed", async || leader.metric(FAILURES).await > 0).await;
    let second = programs[1].serve(&[]);
    let follower = second.with_key(ADMIN_KEY);
    pebble.start();
    follower.post("domains", json!({ "host": "go.test" })).await.expect(201);

    let root = pebble.root().await;
    for (host, address) in
        ["sho.test", "go.test"].into_iter().flat_map(|it| [(it, own_https), (it, pebble.https)])
    {
        let client = leader.over_https(host, address, &root);
        eventually(host, async || client.is_reachable().await).await;
    }
    assert_eq!((leader.metric(ISSUED).await, follower.metric(ISSUED).await), (2, 0));
    assert_eq!(pebble.orders_and_certificates(), (2, 2));
}
