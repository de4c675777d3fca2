//! The HTTP server. This file accepts connections until it is told to stop.

pub(crate) mod admission;
pub(crate) mod client;
mod connection;
pub(crate) mod connection_info;
mod cork;
pub(crate) mod header_lines;
pub(crate) mod host;
mod http1;
mod http2;
pub(crate) mod https_redirect;
pub(crate) mod metrics;
pub(crate) mod operations;
mod shared_writer;
mod shortcut;
mod socket;
mod tls;
pub(crate) mod worker;

use std::{future::pending, io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use admission::Connections;
use client::Peer;
use hopwell_service::Service;
use socket2::SockRef;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::App;

/// How many evicted connections can stay open beyond the limit, until their tasks have run.
const MAX_CLOSING: usize = 64;
/// How many of the closing connections may linger, so that their clients receive the error page.
const MAX_LINGERING: usize = MAX_CLOSING / 2;
const MAX_DRAIN: Duration = Duration::from_secs(10);
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    /// The time allowed for each of: sending a request's head, sending its body, reading a
    /// response.
    pub client_timeout: Duration,
}

pub struct Listeners {
    http: TcpListener,
    https: Option<(TcpListener, TlsAcceptor)>,
}

impl Listeners {
    /// `https` needs a service that has certificates.
    pub fn new(
        http: TcpListener,
        https: Option<TcpListener>,
        service: &Service,
    ) -> io::Result<Self> {
        // A connection inherits the option from its listener, which saves a system call for each.
        for listener in https.iter().chain([&http]) {
            SockRef::from(listener).set_tcp_nodelay(true)?;
        }
        let with_acceptor = |listener| {
            let certificates = service.certificates.clone().ok_or(io::ErrorKind::InvalidInput)?;
            io::Result::Ok((listener, tls::acceptor(certificates).map_err(io::Error::other)?))
        };
        Ok(Self { http, https: https.map(with_acceptor).transpose()? })
    }

    /// Returns the next connection, with the acceptor if it came to the HTTPS port.
    async fn accept(&self) -> io::Result<(TcpStream, SocketAddr, Option<TlsAcceptor>)> {
        let https = async {
            let Some((listener, acceptor)) = &self.https else { return pending().await };
            listener.accept().await.map(|(stream, peer)| (stream, peer, Some(acceptor.clone())))
        };
        // Neither port is preferred, so that a flood on one cannot starve the other.
        tokio::select! {
            accepted = self.http.accept() => accepted.map(|(stream, peer)| (stream, peer, None)),
            accepted = https => accepted,
        }
    }
}

/// Serves until `stop` completes, and then lets the requests under way finish.
pub async fn serve(listeners: Listeners, app: Arc<App>, stop: impl Future<Output = ()>) {
    let (tasks, stopping) = (TaskTracker::new(), CancellationToken::new());
    tokio::select! {
        // Pending connections are accepted first, because closing the listener would reset them.
        biased;
        () = accept(listeners, &app, &tasks, &stopping) => {}
        () = stop => {}
    }
    stopping.cancel();
    tasks.close();
    if timeout(MAX_DRAIN, tasks.wait()).await.is_err() {
        tracing::warn!(connections = tasks.len(), "stopping with requests unfinished");
    }
}

async fn accept(
    listeners: Listeners,
    app: &Arc<App>,
    tasks: &TaskTracker,
    stopping: &CancellationToken,
) {
    let (shed, has_https) = (app.service.shed(), listeners.https.is_some());
    let evicted = [&shed.connections_per_address, &shed.connections, &shed.connection_memory];
    let extra_bytes = if has_https { tls::USUAL_BYTES } else { 0 };
    let connections =
        Connections::new(app.limits.connections, extra_bytes, evicted.map(Clone::clone));
    let files = Arc::new(Semaphore::new(app.limits.connections + MAX_CLOSING));
    let lingering = Arc::new(Semaphore::new(MAX_LINGERING));
    while let Ok(file) = files.clone().acquire_owned().await {
        let (mut stream, peer, tls) = match listeners.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                continue;
            }
        };
        let peer = Peer {
            is_encrypted: tls.is_some(),
            could_use_https: has_https && tls.is_none(),
            ..app.proxies.peer(peer.ip())
        };
        let mut open = connections.open((!peer.is_trusted).then_some(peer.address));
        // Each connection has its own token, so that checking it takes no shared lock.
        let (app, stopping, lingering) = (app.clone(), stopping.child_token(), lingering.clone());
        // Spawning moves a future several times, and this one is large.
        tasks.spawn(Box::pin(async move {
            app.metrics.connections.inc();
            let slot = open.slot.clone();
            let outcome = {
                let serving =
                    connection::serve(&mut stream, tls.as_ref(), peer, &slot, &app, &stopping);
                open.run_until_evicted(pin!(serving)).await
            };
            drop(open);
            app.metrics.connections.dec();
            if let Err(evicted) = outcome {
                app.metrics.connections_refused.inc();
                // A page over TLS would need the memory and the work that the eviction is to save.
                if evicted.awaits_answer && tls.is_none() {
                    connection::refuse(&mut stream, evicted.limit, &lingering).await;
                }
            }
            drop((stream, file));
        }));
    }
}
