//! The load of new connections. wrk cannot make it, because it resumes TLS sessions and lacks HTTP/2.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use fastrand::Rng;
use rustls::{
    ClientConfig, RootCertStore,
    client::Resumption,
    crypto::{CryptoProvider, aws_lc_rs},
    pki_types::{CertificateDer, pem::PemObject},
};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::TcpSocket,
    task::JoinSet,
};
use tokio_rustls::TlsConnector;

use crate::{
    audience::Audience,
    bench::wrk::{BROWSER_HEADERS, by_popularity},
    hopwell::Link,
    process::{BOTH_CORES, LOAD_CORE, stay_on},
    visitor::read_reply,
};

const VISITORS_AT_ONCE: usize = 32;
const REQUESTS_IN_SEQUENCE: usize = 200_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Plain,
    Tls,
    Http2,
}

#[derive(Clone)]
pub struct Client {
    protocol: Protocol,
    tls: TlsConnector,
    /// Each has its path and its header lines.
    requests: Arc<[(String, String)]>,
}

impl Client {
    pub fn new(
        protocol: Protocol,
        root: &str,
        links: &[Link],
        audience: &Audience,
    ) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(root.as_bytes())?)?;
        let kx_groups = vec![aws_lc_rs::kx_group::X25519];
        // Browsers offer this suite first.
        let cipher_suites = vec![aws_lc_rs::cipher_suite::TLS13_AES_128_GCM_SHA256];
        let provider = CryptoProvider { cipher_suites, kx_groups, ..aws_lc_rs::default_provider() };
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.resumption = Resumption::disabled();
        config.alpn_protocols =
            vec![if protocol == Protocol::Http2 { "h2" } else { "http/1.1" }.into()];
        let (links, random) = (by_popularity(links), &mut Rng::with_seed(3));
        let request = |_| {
            let headers = format!(
                "{BROWSER_HEADERS}User-Agent: {}\r\nX-Forwarded-For: {}\r\nReferer: {}\r\n",
                audience.agents.draw(random),
                audience.places.draw(random).some_address(random),
                audience.some_referrer(random),
            );
            (format!("/{}", links.draw(random).code), headers)
        };
        let requests = (0..REQUESTS_IN_SEQUENCE).map(request).collect();
        Ok(Self { protocol, tls: Arc::new(config).into(), requests })
    }

    /// Returns the number of visits.
    pub async fn run(&self, server: SocketAddr, seconds: u64) -> Result<u64> {
        stay_on(LOAD_CORE)?;
        let (end, mut visitors) = (Instant::now() + Duration::from_secs(seconds), JoinSet::new());
        for first in 0..VISITORS_AT_ONCE {
            let client = self.clone();
            visitors.spawn(async move {
                let mut visits = 0;
                while Instant::now() < end {
                    client.visit(server, first + visits * VISITORS_AT_ONCE).await?;
                    visits += 1;
                }
                Ok(visits as u64)
            });
        }
        let visits = visitors.join_all().await.into_iter().sum();
        stay_on(BOTH_CORES).and(visits)
    }

    async fn visit(&self, server: SocketAddr, number: usize) -> Result<()> {
        let (socket, (path, headers)) =
            (TcpSocket::new_v4()?, &self.requests[number % self.requests.len()]);
        // One address would run out of ports, because each waits for a minute after its use.
        socket.bind((Ipv4Addr::new(127, 1, fastrand::u8(..), fastrand::u8(1..255)), 0).into())?;
        socket.set_nodelay(true)?;
        let stream = socket.connect(server).await?;
        let secure =
            async |stream| anyhow::Ok(self.tls.connect("localhost".try_into()?, stream).await?);
        let status = match self.protocol {
            Protocol::Plain => over_http_1(stream, path, headers).await?,
            Protocol::Tls => over_http_1(secure(stream).await?, path, headers).await?,
            Protocol::Http2 => over_http_2(secure(stream).await?, path, headers).await?,
        };
        ensure!(status == 302, "a redirect got {status}");
        Ok(())
    }
}

async fn over_http_1(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    path: &str,
    headers: &str,
) -> Result<u16> {
    stream.write_all(format!("GET {path} HTTP/1.1\r\n{headers}\r\n").as_bytes()).await?;
    Ok(read_reply(&mut stream).await?.status)
}

async fn over_http_2(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    path: &str,
    headers: &str,
) -> Result<u16> {
    let mut request = http::Request::get(format!("https://localhost{path}"));
    for (name, value) in headers.lines().flat_map(|line| line.split_once(": ")) {
        request = if name == "Host" { request } else { request.header(name, value) };
    }
    let (mut requests, connection) = h2::client::handshake(stream).await?;
    let (response, _) = requests.send_request(request.body(())?, true)?;
    tokio::select! {
        biased;
        response = response => Ok(response?.status().as_u16()),
        ended = connection => anyhow::bail!("the connection ended first: {ended:?}"),
    }
}
