//! `hopwell worker`.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
};

use anyhow::{Context, Result};
use hopwell_service::worker::Worker;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;

use crate::{
    backends, output,
    serve::{start_logging, stop_signal},
    settings::{Flags, Settings, warn_of_unknown_variables},
};

const USUAL_PORT: u16 = 8081;

pub async fn run(flags: &Flags) -> Result<()> {
    let settings = Settings::load(flags)?;
    start_logging(&settings);
    let stop = stop_signal().context("cannot handle signals")?;
    let ports = backends::clicks::open_for_worker(&settings).await?;
    let listener = bind(&settings).await?;
    let address = listener.local_addr()?;
    let mut registry = Registry::with_prefix("hopwell");
    let worker = Arc::new(Worker::start(ports, &mut registry));
    greet(&settings, address);
    warn_of_unknown_variables();
    tracing::info!(%address, version = env!("CARGO_PKG_VERSION"), "started");
    tokio::select! {
        () = hopwell_web::serve_worker(listener, worker.clone(), registry) => {}
        () = stop => {}
    }
    worker.stop().await;
    tracing::info!("stopped");
    // Dropping the runtime would wait without a timeout for a commit to an unresponsive Kafka.
    std::process::exit(0)
}

/// Prints where clicks go, because a worker with other settings than the servers' stores them where
/// no server reads them.
fn greet(settings: &Settings, address: SocketAddr) {
    let Settings { analytics, database, archive, .. } = settings;
    let store = (analytics.as_ref().map(ToString::to_string))
        .or_else(|| database.as_ref().map(ToString::to_string))
        .unwrap_or_else(|| format!("SQLite in {}", settings.data_dir.display()));
    let archive = archive.as_ref().map(|place| format!(", and to the archive in {place}"));
    // A closed standard output is no reason to stop.
    let _ = output::line(format!(
        "Hopwell's worker is running. Metrics: http://{address}/-/metrics\n\
         Clicks go to {store}{}. Give it the servers' own settings, so that they look there.",
        archive.unwrap_or_default()
    ));
}

/// Binds `worker_listen`. Without it, falls back on a free port, so that several workers can share
/// a machine.
async fn bind(settings: &Settings) -> Result<TcpListener> {
    if let Some(address) = settings.worker_listen {
        let failure = || format!("cannot listen on {address} (the worker_listen setting)");
        return TcpListener::bind(address).await.with_context(failure);
    }
    let ports = [USUAL_PORT, 0].map(|port| (Ipv4Addr::LOCALHOST, port).into());
    TcpListener::bind::<&[SocketAddr]>(&ports).await.context("cannot listen on 127.0.0.1")
}
