//! The HTTP server. This file accepts connections until it is told to stop.

pub(crate) mod admission;
pub(crate) mod client;
mod connection;
pub(crate) mod header_lines;
pub(crate) mod host;
pub(crate) mod metrics;
pub(crate) mod operations;
mod shared_writer;
mod shortcut;
mod socket;
pub(crate) mod worker;

use std::{pin::pin, sync::Arc, time::Duration};

use admission::Connections;
use tokio::{
    net::TcpListener,
    sync::Semaphore,
    time::{sleep, timeout},
};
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

/// Serves until `stop` completes, and then lets the requests under way finish.
pub async fn serve(listener: TcpListener, app: Arc<App>, stop: impl Future<Output = ()>) {
    let (tasks, stopping) = (TaskTracker::new(), CancellationToken::new());
    tokio::select! {
        // Pending connections are accepted first, because closing the listener would reset them.
        biased;
        () = accept(listener, &app, &tasks, &stopping) => {}
        () = stop => {}
    }
    stopping.cancel();
    tasks.close();
    if timeout(MAX_DRAIN, tasks.wait()).await.is_err() {
        tracing::warn!(connections = tasks.len(), "stopping with requests unfinished");
    }
}

async fn accept(
    listener: TcpListener,
    app: &Arc<App>,
    tasks: &TaskTracker,
    stopping: &CancellationToken,
) {
    let shed = app.service.shed();
    let evicted = [&shed.connections_per_address, &shed.connections, &shed.connection_memory];
    let connections = Connections::new(app.limits.connections, evicted.map(Clone::clone));
    let files = Arc::new(Semaphore::new(app.limits.connections + MAX_CLOSING));
    let lingering = Arc::new(Semaphore::new(MAX_LINGERING));
    while let Ok(file) = files.clone().acquire_owned().await {
        let (mut stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                continue;
            }
        };
        let peer = app.proxies.peer(peer.ip());
        let mut open = connections.open((!peer.is_trusted).then_some(peer.address));
        // Each connection has its own token, so that checking it takes no shared lock.
        let (app, stopping, lingering) = (app.clone(), stopping.child_token(), lingering.clone());
        tasks.spawn(async move {
            app.metrics.connections.inc();
            let slot = open.slot.clone();
            let outcome = {
                let serving = pin!(connection::serve(&mut stream, peer, &slot, &app, stopping));
                open.run_until_evicted(serving).await
            };
            drop(open);
            app.metrics.connections.dec();
            if let Err(evicted) = outcome {
                app.metrics.connections_refused.inc();
                if evicted.awaits_answer {
                    connection::refuse(&mut stream, evicted.limit, &lingering).await;
                }
            }
            drop((stream, file));
        });
    }
}
