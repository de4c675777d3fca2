//! Abuse prevention, for a server on the public internet.

mod abuse_reports;
mod anonymous;
mod blocklist;
mod google;
mod pages;
mod providers;
mod rates;
mod rescans;
mod scanners;
mod scores;
mod settings;
mod threat_feeds;

use std::{fs, path::PathBuf, sync::Arc};

use hopwell_core::ports::ThreatFeed;
use tempfile::TempDir;

use crate::support::*;

const BAD_URL: &str = "https://bad.example/login";

fn behind_a_proxy(setup: &mut Setup) {
    setup.proxies.trusted.push("127.0.0.1/32".parse().unwrap());
}

/// A threat feed in a file of its own.
struct FeedFile(TempDir);

impl FeedFile {
    fn with(text: &str) -> Self {
        let file = Self(tempfile::tempdir().unwrap());
        file.write(text);
        file
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("threats.txt")
    }

    fn write(&self, text: &str) {
        fs::write(self.0.path().join("next"), text).unwrap();
        fs::rename(self.0.path().join("next"), self.path()).unwrap();
    }

    fn feeds(&self) -> Vec<Arc<dyn ThreatFeed>> {
        vec![hopwell_threat_feeds::open(self.path().to_str().unwrap()).unwrap()]
    }

    async fn app(&self) -> TestApp {
        TestApp::with(|setup| setup.config.safety.threat_feeds = self.feeds()).await
    }
}

impl Caller {
    async fn link_to(&self, url: &str) -> String {
        self.create(json!({ "long_url": url })).await
    }

    async fn try_link_to(&self, url: &str) -> Answer {
        self.try_create(json!({ "long_url": url })).await
    }

    /// Posts to the API with no key, through a proxy.
    async fn post_from(&self, address: &str, path: &str, body: Value) -> Answer {
        let request = self.anonymous(Method::POST, &format!("api/v1/{path}"));
        Answer::to(request.header("x-forwarded-for", address).json(&body)).await
    }

    async fn stats_from(&self, address: &str, code: &str) -> Answer {
        let report = json!({ "short_url": format!("https://sho.rt/{code}"), "reason": "Phishing" });
        self.post_from(address, "reports", report).await
    }

    async fn block(&self, code: &str) -> Answer {
        Answer::to(self.api(Method::POST, &format!("links/{code}/block"))).await
    }

    async fn release(&self, code: &str) {
        self.delete(&format!("links/{code}/block")).await.expect(204);
    }

    async fn add_entry(&self, entry: &str) -> String {
        self.post("blocklist", json!({ "entry": entry })).await.expect(201).string("id")
    }

    async fn restrictions(&self, code: &str) -> Vec<String> {
        let link = self.get(&format!("links/{code}")).await.expect(200);
        link.json.get("restrictions").map_or(Vec::new(), |_| link.each("restrictions", "kind"))
    }

    /// Newest first.
    async fn reasons(&self, code: &str) -> Vec<String> {
        self.get(&format!("links/{code}/history")).await.each("changes", "reason")
    }

    async fn comes_to_answer(&self, code: &str, status: u16) {
        let answers = async || self.visit(code).await.status == status;
        eventually(&format!("{code} gives {status}"), answers).await;
    }
}
