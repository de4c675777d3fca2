//! Opens a session with one of the servers.

use std::{collections::VecDeque, io, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use hopwell_core::InvalidValue;
use hopwell_server_url::{Host, Tls};
use tokio::{net::TcpStream, time::timeout};
use tokio_rustls::{TlsConnector, rustls::pki_types::ServerName};
use zookeeper_client::{Client, Error, TlsOptions};

use super::{ZooKeeperUrl, failure::Failure};

const DEFAULT_PORT: u16 = 2181;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const SESSION_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) struct Connector {
    driver: zookeeper_client::Connector,
    /// The first server is the one in use.
    servers: VecDeque<Host>,
    tls: Option<TlsConnector>,
}

impl Connector {
    pub fn new(url: &ZooKeeperUrl) -> Result<Self, InvalidValue> {
        let mut driver =
            Client::connector().with_session_timeout(SESSION_TIMEOUT).with_fail_eagerly();
        if let Some((user, password)) = url.address.credentials()? {
            driver = driver.with_auth("digest", format!("{user}:{password}").as_bytes());
        }
        if let Some(tls) = &url.tls {
            let unusable = |error| InvalidValue(format!("TLS cannot be set up: {error}"));
            driver = driver.with_tls(tls_options(tls).map_err(unusable)?);
        }
        let tls = url.tls.as_ref().map(Tls::client_config).transpose()?;
        let tls = tls.map(|config| Arc::new(config).into());
        Ok(Self { driver, servers: url.address.hosts.clone().into(), tls })
    }

    pub fn server_count(&self) -> usize {
        self.servers.len()
    }

    pub fn fail_over(&mut self) {
        self.servers.rotate_left(1);
    }

    pub async fn connect(&self) -> Result<Client, Failure> {
        let protocol = if self.tls.is_some() { "tcp+tls" } else { "tcp" };
        let server = format!("{protocol}://{}", self.servers[0].with_port(DEFAULT_PORT));
        let attempt = async {
            match self.driver.clone().connect(&server).await {
                Err(Error::NoHosts) => Err(Failure::Unreachable(self.diagnose().await.err())),
                session => session.map_err(Failure::Driver),
            }
        };
        timeout(CONNECT_TIMEOUT, attempt).await.map_err(|_| Failure::TimedOut)?
    }

    /// Repeats the TCP and TLS handshakes to find the error, which the driver does not report.
    async fn diagnose(&self) -> io::Result<()> {
        let Host { name, port } = &self.servers[0];
        let stream = TcpStream::connect((name.as_str(), port.unwrap_or(DEFAULT_PORT))).await?;
        if let Some(tls) = &self.tls {
            let name = ServerName::try_from(name.clone()).map_err(io::Error::other)?;
            tls.connect(name, stream).await?;
        }
        Ok(())
    }
}

fn tls_options(tls: &Tls) -> Result<TlsOptions, Error> {
    let authorities = tls.authorities.clone().unwrap_or_else(system_authorities);
    let options = TlsOptions::new().with_pem_ca(&authorities)?;
    match &tls.identity {
        Some((certificate, key)) => options.with_pem_identity(certificate, key),
        None => Ok(options),
    }
}

/// Returns the system's root certificates as PEM, the only form that the driver accepts.
fn system_authorities() -> String {
    let pem = |text| format!("-----BEGIN CERTIFICATE-----\n{text}\n-----END CERTIFICATE-----\n");
    let certificates = rustls_native_certs::load_native_certs().certs;
    certificates.iter().map(|certificate| pem(BASE64.encode(certificate))).collect()
}
