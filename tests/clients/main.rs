//! Other people's clients and code generators, unchanged, against a server. Each test runs one of
//! the scripts beside this file. Run by `cargo xtask test-all`.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod script;

#[path = "../server"]
#[allow(dead_code, unused_imports, reason = "the server's tests use the rest of it")]
mod server {
    pub mod support;
}

use std::fs;

use hopwell_testkit::{Receiver, ports, self_signed};
use script::Script;
use server::support::*;

/// Makes the link `seen`, which has the tag `news` and one click.
async fn add_a_clicked_link(server: &Caller) {
    server.create(json!({ "custom_alias": "seen", "title": "Seen", "tags": ["news"] })).await;
    let visit = server.anonymous(Method::GET, "seen").header("user-agent", BROWSER);
    Answer::to(visit.header("referer", "https://news.example/")).await.leads_to(URL);
    server.metric_reaches("hopwell_clicks_stored_total", 1).await;
}

async fn run_on_a_clicked_link(name: &str) {
    let app = TestApp::start().await;
    add_a_clicked_link(&app).await;
    Script::new(name, &app).run().await;
}

#[tokio::test]
async fn every_method_of_shlinks_sdk_works() {
    run_on_a_clicked_link("shlink.mjs").await;
}

#[tokio::test]
async fn the_python_clients_of_yourls_and_bitly_work() {
    run_on_a_clicked_link("yourls_and_bitly.py").await;
}

#[tokio::test]
async fn the_npm_client_of_bitly_works() {
    let ([address], pair) = (ports::free(), self_signed(&["sho.test"]));
    let program = Program::new()
        .env("HOPWELL_TLS_CERT", "cert.pem")
        .env("HOPWELL_TLS_KEY", "key.pem")
        .env("HOPWELL_HTTPS_LISTEN", &address.to_string())
        .env("HOPWELL_PUBLIC_URL", "https://sho.test");
    fs::write(program.path("cert.pem"), &pair.chain).unwrap();
    fs::write(program.path("key.pem"), &pair.key).unwrap();
    let server = program.serve(&[]);
    add_a_clicked_link(&server).await;
    let input = json!({ "port": address.port(), "ca": pair.chain });
    Script::new("bitly.mjs", &server).input(&input).run().await;
}

#[tokio::test]
async fn the_library_of_standard_webhooks_verifies_our_signatures() {
    let (program, receiver) = (Program::new(), Receiver::start().await);
    let server = program.serve(&["--outbound-allow=127.0.0.1"]);
    let webhook = server.add_webhook(&receiver.url, &["link.created"]).await;
    server.create(json!({ "title": "Crème brûlée 🍮" })).await;
    eventually("the event arrives", async || receiver.received().len() == 1).await;
    let path = format!("webhooks/{}", webhook.string("id"));
    let replaced = server.post(&format!("{path}/secret"), json!({})).await;
    server.post(&format!("{path}/test"), json!({})).await.expect(200);

    let requests = receiver.received().into_iter().map(|it| json!([it.body, it.headers]));
    let input = json!({
        "requests": Vec::from_iter(requests),
        "secrets": [webhook.string("secret"), replaced.string("secret")],
    });
    Script::new("webhooks.mjs", &server).input(&input).run().await;
}

async fn run_every_example(name: &str) {
    let (app, examples) = Example::all().await;
    let input = json!({ "document": app.get("openapi.json").await.json, "examples": examples });
    Script::new(name, &app).input(&input).run().await;
}

#[tokio::test]
async fn a_generated_python_client_works_for_every_operation() {
    run_every_example("generated.py").await;
}

#[tokio::test]
async fn a_generated_typescript_client_works_for_every_operation() {
    run_every_example("generated.mjs").await;
}
