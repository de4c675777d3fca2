//! Any bytes get the same first answer from the shortcut as from hyper.

use std::{
    future::pending,
    io::{Read, Write},
    net::{Shutdown, SocketAddr, TcpStream},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, ensure};
use hopwell_service::{Config, Service};
use hopwell_testkit::{TestClock, samples, service_config};
use hopwell_web::{App, Limits, Listeners, Proxies};
use tempfile::TempDir;
use tokio::{net::TcpListener, runtime::Runtime};

use crate::Target;

const LONG: Duration = Duration::from_secs(3_600);
/// A request for a built-in route, after which hyper handles the connection.
const TO_HYPER: &[u8] = b"HEAD /-/healthy HTTP/1.1\r\nhost: a\r\n\r\n";

pub struct Server {
    address: SocketAddr,
    _runtime: Runtime,
    _dir: TempDir,
}

#[derive(Debug, PartialEq)]
struct Answer {
    status: Option<u16>,
    /// The `Location` and `Cache-Control` headers.
    headers: [Option<Vec<u8>>; 2],
}

impl Server {
    pub fn start() -> Result<Self> {
        let (runtime, dir) = (Runtime::new()?, TempDir::new()?);
        let address = runtime.block_on(async {
            let ports = hopwell_sqlite::open(dir.path())?;
            for link in [samples::link("Ab3dE5g"), samples::alias("sale"), samples::alias("ü/x")] {
                let _ = ports.links.put_if_absent(&link).await?;
            }
            let (clock, mut registry) = (Arc::new(TestClock::default()), Default::default());
            let service = Service::start(config()?, ports, clock, &mut registry).await?;
            let proxies = Proxies::new(vec!["127.0.0.0/8".parse()?], vec!["cf-ipcountry".parse()?]);
            let limits = Limits { connections: 1_000, client_timeout: LONG };
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            let address = listener.local_addr()?;
            let listeners = Listeners::new(listener, None, &service)?;
            let app = App::new(service, registry, limits, proxies, dir.path().to_owned());
            tokio::spawn(hopwell_web::serve(listeners, app, pending()));
            anyhow::Ok(address)
        })?;
        Ok(Self { address, _runtime: runtime, _dir: dir })
    }

    fn ask(&self, parts: &[&[u8]]) -> Result<Vec<u8>> {
        let (mut connection, mut answers) = (TcpStream::connect(self.address)?, Vec::new());
        connection.write_all(&parts.concat())?;
        connection.shutdown(Shutdown::Write)?;
        connection.read_to_end(&mut answers)?;
        Ok(answers)
    }
}

impl Target for Server {
    fn run(&self, input: &[u8]) -> Result<bool> {
        let (direct, _) = first_answer(&self.ask(&[input])?)?;
        let answers = self.ask(&[TO_HYPER, input])?;
        let (by_hyper, _) = first_answer(&answers[first_answer(&answers)?.1..])?;
        // The sign-in rate limit may be reached between the two requests.
        let is_limited = [&direct, &by_hyper].iter().any(|answer| answer.status == Some(429));
        ensure!(direct == by_hyper || is_limited, "{direct:?}, but from hyper {by_hyper:?}");
        ensure!(direct.status != Some(500), "the server failed");
        Ok(direct.status == Some(302))
    }
}

/// Parses the first response, and returns it with the length of its head.
fn first_answer(answers: &[u8]) -> Result<(Answer, usize)> {
    let mut lines = [httparse::EMPTY_HEADER; 32];
    let mut head = httparse::Response::new(&mut lines);
    let httparse::Status::Complete(length) = head.parse(answers)? else {
        ensure!(answers.is_empty(), "half an answer");
        return Ok((Answer { status: None, headers: [None, None] }, 0));
    };
    let value = |name| head.headers.iter().find(|it| it.name == name).map(|it| it.value.into());
    Ok((Answer { status: head.code, headers: ["location", "cache-control"].map(value) }, length))
}

fn config() -> Result<Config> {
    let mut config = service_config();
    config.public_url = "http://localhost".parse()?;
    config.countries_from_proxy = true;
    // Either of these could change the answer between an input's two requests.
    config.scanner_defence = false;
    config.safety.reports_to_warn = None;
    Ok(config)
}
