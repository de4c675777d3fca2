//! Let's Encrypt's test server, Pebble, with a DNS server in which every name leads to 127.0.0.1.

use std::{fs, net::SocketAddr, path::PathBuf, process::Command};

use reqwest::{Certificate, Client};
use serde_json::json;
use tempfile::TempDir;

use crate::{Daemon, engines, ports, self_signed};

pub struct Pebble {
    /// The ports at which it validates, in place of 80 and 443.
    pub http: SocketAddr,
    pub https: SocketAddr,
    pub lifetime_seconds: u64,
    acme: SocketAddr,
    management: SocketAddr,
    dns: SocketAddr,
    dns_management: SocketAddr,
    client: Client,
    running: Option<Daemon>,
    _dns_server: Daemon,
    dir: TempDir,
}

impl Pebble {
    /// Starts only the DNS server, so that a test can begin with an authority that is down.
    pub fn stopped() -> Self {
        let [http, https, acme, management, dns, dns_management] = ports::free();
        let (dir, own) = (tempfile::tempdir().unwrap(), self_signed(&["127.0.0.1"]));
        fs::write(dir.path().join("cert.pem"), &own.chain).unwrap();
        fs::write(dir.path().join("key.pem"), own.key).unwrap();
        fs::create_dir(dir.path().join("dns")).unwrap();
        let mut command = program("pebble-challtestsrv");
        command.args(["-http01=", "-https01=", "-tlsalpn01=", "-defaultIPv6="]);
        command.args([format!("-dns01={dns}"), format!("-management={dns_management}")]);
        let trusted = Certificate::from_pem(own.chain.as_bytes()).unwrap();
        Self {
            http,
            https,
            lifetime_seconds: 90 * 86_400,
            acme,
            management,
            dns,
            dns_management,
            client: Client::builder().no_proxy().tls_certs_only([trusted]).build().unwrap(),
            running: None,
            _dns_server: Daemon::start(&command, &dir.path().join("dns"), dns_management),
            dir,
        }
    }

    /// Each start makes a new root certificate, and forgets all accounts.
    pub fn start(&mut self) {
        self.running = None;
        let config = json!({ "pebble": {
            "listenAddress": self.acme, "managementListenAddress": self.management,
            "certificate": "cert.pem", "privateKey": "key.pem",
            "httpPort": self.http.port(), "tlsPort": self.https.port(),
            "certificateValidityPeriod": self.lifetime_seconds,
            "profiles": { "default": { "validityPeriod": self.lifetime_seconds } },
        }});
        fs::write(self.dir.path().join("pebble.json"), config.to_string()).unwrap();
        let mut command = program("pebble");
        command.args(["-config=pebble.json".into(), format!("-dnsserver={}", self.dns)]);
        command.env("PEBBLE_VA_NOSLEEP", "1");
        self.running = Some(Daemon::start(&command, self.dir.path(), self.acme));
    }

    pub fn stop(&mut self) {
        self.running = None;
    }

    /// Returns the variables of a server for `sho.test` that listens where Pebble validates.
    pub fn settings(&self) -> [(&'static str, String); 5] {
        [
            ("HOPWELL_PUBLIC_URL", format!("https://sho.test:{}", self.https.port())),
            ("HOPWELL_LISTEN", self.http.to_string()),
            ("HOPWELL_HTTPS_LISTEN", self.https.to_string()),
            ("HOPWELL_ACME_DIRECTORY", format!("https://{}/dir", self.acme)),
            ("HOPWELL_ACME_CA", self.dir.path().join("cert.pem").display().to_string()),
        ]
    }

    /// Returns the root of the certificates that it issues, in PEM.
    pub async fn root(&self) -> String {
        let response = self.client.get(format!("https://{}/roots/0", self.management)).send().await;
        response.unwrap().error_for_status().unwrap().text().await.unwrap()
    }

    /// Makes a name lead to another address on loopback, or with `None` to 127.0.0.1 again.
    pub async fn point(&self, host: &str, address: Option<&str>) {
        let route = if address.is_some() { "add-a" } else { "clear-a" };
        let request = self.client.post(format!("http://{}/{route}", self.dns_management));
        let body = json!({ "host": host, "addresses": Vec::from_iter(address) });
        request.json(&body).send().await.unwrap().error_for_status().unwrap();
    }

    /// Returns how many orders it has taken since its start, and how many certificates it has issued.
    pub fn orders_and_certificates(&self) -> (usize, usize) {
        let log = fs::read_to_string(self.dir.path().join("daemon.log")).unwrap();
        (log.matches("Added order").count(), log.matches("Issued certificate").count())
    }
}

fn program(name: &str) -> Command {
    Command::new(PathBuf::from(engines::url("pebble").trim_start_matches("file://")).join(name))
}
