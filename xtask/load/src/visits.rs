//! The load of new connections. wrk cannot make it, because it resumes TLS sessions and lacks HTTP/2.

mod tls;

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use hopwell_load::read_reply;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::TcpSocket,
    task::JoinSet,
    time::sleep,
};
use tokio_rustls::TlsConnector;

use crate::requests::Requests;

const VISITORS_AT_ONCE: usize = 32;
const PAUSE_OF_ONE_VISITOR: Duration = Duration::from_millis(1);

#[derive(Args)]
pub struct Options {
    server: SocketAddr,
    #[arg(long)]
    protocol: Protocol,
    #[arg(long)]
    seconds: u64,
    /// Make one visit at a time, with a pause in which the server sleeps
    #[arg(long)]
    light: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Protocol {
    Plain,
    Tls,
    Http2,
}

struct Client {
    options: Options,
    tls: TlsConnector,
    requests: Requests,
}

pub async fn run(options: Options) -> Result<()> {
    let tls = tls::connector(if options.protocol == Protocol::Http2 { "h2" } else { "http/1.1" })?;
    let client = Arc::new(Client { options, tls, requests: Requests::read()? });
    let end = Instant::now() + Duration::from_secs(client.options.seconds);
    let at_once = if client.options.light { 1 } else { VISITORS_AT_ONCE };
    let visitors = JoinSet::from_iter((0..at_once).map(|first| {
        let client = client.clone();
        async move {
            let mut visits = 0;
            while Instant::now() < end {
                client.visit(first + visits * at_once).await?;
                visits += 1;
                if client.options.light {
                    sleep(PAUSE_OF_ONE_VISITOR).await;
                }
            }
            Ok(visits)
        }
    }));
    println!("{}", visitors.join_all().await.into_iter().sum::<Result<usize>>()?);
    Ok(())
}

impl Client {
    async fn visit(&self, number: usize) -> Result<()> {
        let socket = TcpSocket::new_v4()?;
        // One address would run out of ports, because each waits for a minute after its use.
        socket.bind((Ipv4Addr::new(127, 1, fastrand::u8(..), fastrand::u8(1..255)), 0).into())?;
        socket.set_nodelay(true)?;
        let stream = socket.connect(self.options.server).await?;
        let secure =
            async |stream| anyhow::Ok(self.tls.connect("localhost".try_into()?, stream).await?);
        let status = match self.options.protocol {
            Protocol::Plain => self.over_http_1(stream, number).await?,
            Protocol::Tls => self.over_http_1(secure(stream).await?, number).await?,
            Protocol::Http2 => self.over_http_2(secure(stream).await?, number).await?,
        };
        ensure!(status == 302, "a redirect got {status}");
        Ok(())
    }

    async fn over_http_1(
        &self,
        mut stream: impl AsyncRead + AsyncWrite + Unpin,
        number: usize,
    ) -> Result<u16> {
        stream.write_all(self.requests.as_http_1(number).as_bytes()).await?;
        Ok(read_reply(&mut stream).await?.status)
    }

    async fn over_http_2(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        number: usize,
    ) -> Result<u16> {
        let url = format!("https://localhost/{}", self.requests.code(number));
        let request = (self.requests.headers(number).filter(|(name, _)| *name != "Host"))
            .fold(http::Request::get(url), |request, (name, value)| request.header(name, value));
        let (mut requests, connection) = h2::client::handshake(stream).await?;
        let (response, _) = requests.send_request(request.body(())?, true)?;
        tokio::select! {
            biased;
            response = response => Ok(response?.status().as_u16()),
            ended = connection => bail!("the connection ended first: {ended:?}"),
        }
    }
}
