//! Accepting connections, up to a limit, until told to stop.

use std::{sync::Arc, time::Duration};

use tokio::{
    net::TcpListener,
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{App, connection};

/// How many connections over the limit can be told so at once. Further ones are just closed.
const BEING_TURNED_AWAY: usize = 64;
/// One place in so many, so that strangers who reach the port cannot crowd out all other visitors.
const KEPT_FOR_PROXIES: usize = 4;
const LONGEST_DRAIN: Duration = Duration::from_secs(10);
pub(crate) const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    /// For a request's head to arrive, for its body to arrive, and for an answer to be taken.
    pub client_timeout: Duration,
}

/// Serves until `stop` completes, and then lets the requests under way finish.
pub async fn serve(listener: TcpListener, app: Arc<App>, stop: impl Future<Output = ()>) {
    let (connections, stopping) = (TaskTracker::new(), CancellationToken::new());
    tokio::select! {
        // Connections that wait to be accepted would be reset.
        biased;
        () = accept(listener, &app, &connections, &stopping) => {}
        () = stop => {}
    }
    stopping.cancel();
    connections.close();
    if timeout(LONGEST_DRAIN, connections.wait()).await.is_err() {
        tracing::warn!(connections = connections.len(), "stopping with requests unfinished");
    }
}

async fn accept(
    listener: TcpListener,
    app: &Arc<App>,
    connections: &TaskTracker,
    stopping: &CancellationToken,
) {
    let places = Arc::new(Semaphore::new(app.limits.connections));
    let places_for_strangers = Arc::new(Semaphore::new(match app.proxies.trusted.is_empty() {
        true => app.limits.connections,
        false => app.limits.connections - app.limits.connections / KEPT_FOR_PROXIES,
    }));
    let refusals = Arc::new(Semaphore::new(BEING_TURNED_AWAY));
    loop {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                continue;
            }
        };
        let peer = app.proxies.peer(peer.ip());
        let as_stranger =
            (!peer.is_trusted).then(|| places_for_strangers.clone().try_acquire_owned());
        if let Ok(place) =
            as_stranger.transpose().and_then(|it| Ok((it, places.clone().try_acquire_owned()?)))
        {
            // A token of its own, so that connections share no lock when they check it.
            let (app, stopping) = (app.clone(), stopping.child_token());
            connections.spawn(async move {
                app.metrics.connections.inc();
                connection::serve(stream, peer, &app, stopping).await;
                app.metrics.connections.dec();
                drop(place);
            });
            continue;
        }
        app.metrics.connections_refused.inc();
        if let Ok(place) = refusals.clone().try_acquire_owned() {
            tokio::spawn(async move {
                connection::turn_away(stream).await;
                drop(place);
            });
        }
    }
}
