//! A worker's health and metrics. They need no key, since a worker knows no accounts.

use std::{pin::pin, sync::Arc, time::Duration};

use axum::{Router, http::StatusCode, routing::get};
use hopwell_service::worker::Worker;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus_client::registry::Registry;
use tokio::{
    net::TcpListener,
    time::{sleep, timeout},
};
use tower_service::Service;

use super::{PAUSE_AFTER_FAILED_ACCEPT, admission::Connections, operations::metrics_text};
use crate::problem::Problem;

const CONNECTIONS: usize = 64;
const CONNECTION_LIFETIME: Duration = Duration::from_secs(10);

/// Serves until the future is dropped.
pub async fn serve_worker(listener: TcpListener, worker: Arc<Worker>, registry: Registry) {
    let registry = Arc::new(registry);
    let ready = async move || match worker.last_error() {
        None => Ok("ready\n"),
        Some(detail) => Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)),
    };
    let router: Router = Router::new()
        .route("/-/healthy", get(async || "healthy\n"))
        .route("/-/ready", get(move || async move { ready().await }))
        .route("/-/metrics", get(move || async move { metrics_text(&registry) }));
    let connections = Connections::new(CONNECTIONS, 0, Default::default());
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
            continue;
        };
        let (router, mut open) = (router.clone(), connections.open(Some(peer.ip())));
        let service = service_fn(move |request| router.clone().call(request));
        let connection =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            let _ = open.run_until_evicted(pin!(timeout(CONNECTION_LIFETIME, connection))).await;
        });
    }
}
