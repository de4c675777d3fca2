//! A chromedriver process, and the Chromium that it starts.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use fantoccini::{Client, ClientBuilder, wd::WebDriverCompatibleCommand};
use hyper_util::client::legacy::connect::HttpConnector;
use reqwest::{Method, Url};
use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--lang=en-GB",
    // The default user agent says "headless", so clicks would count as a bot's.
    "--user-agent=Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) \
     Chrome/140.0.0.0 Safari/537.36",
    // Nothing leaves the machine.
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

pub struct Driver {
    child: Child,
    port: u16,
    /// For the browser's profile and whatever else it leaves behind.
    scratch: TempDir,
}

impl Driver {
    pub fn start() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").env("TMPDIR", scratch.path()).stdout(Stdio::piped());
        let mut child = command.spawn().expect("chromedriver is on PATH; see CONTRIBUTING.md");
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let port = (&mut output).lines().find_map(|line| {
            line.ok()?.split_once("successfully on port ")?.1.trim_end_matches('.').parse().ok()
        });
        thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        Self { child, port: port.expect("chromedriver says its port"), scratch }
    }

    pub async fn open_browser(&self) -> Client {
        let flags = [FLAGS, if self.is_root() { &["--no-sandbox"] } else { &[] }].concat();
        let capabilities = json!({
            "goog:chromeOptions": { "args": flags },
            // Pebble makes a new root certificate at each start. Tests with curl check the chain.
            "acceptInsecureCerts": true,
            "goog:loggingPrefs": { "browser": "SEVERE" },
        });
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(serde_json::from_value(capabilities).unwrap());
        builder.connect(&format!("http://127.0.0.1:{}", self.port)).await.expect("Chromium starts")
    }

    /// Chromium's sandbox cannot start as root.
    fn is_root(&self) -> bool {
        cfg_select! {
            unix => std::os::unix::fs::MetadataExt::uid(&self.scratch.path().metadata().unwrap()) == 0,
            _ => false,
        }
    }

    /// Asks chromedriver to close its browser and exit. Killing it would leave the browser running.
    fn shut_down(&self) -> io::Result<usize> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        stream.write_all(b"GET /shutdown HTTP/1.1\r\nhost: 127.0.0.1\r\n\r\n")?;
        stream.read(&mut [0; 1_024])
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let _ = self.shut_down();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A chromedriver command outside the WebDriver standard: its path under the session, and its body.
#[derive(Debug)]
pub struct Extension(pub &'static str, pub Value);

impl WebDriverCompatibleCommand for Extension {
    fn endpoint(&self, base: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        base.join(&format!("session/{}/{}", session.unwrap(), self.0))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (Method::POST, Some(self.1.to_string()))
    }
}
