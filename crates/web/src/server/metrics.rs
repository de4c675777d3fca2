//! The HTTP server's metrics.

mod durations;

use std::{borrow::Cow, time::Duration};

use axum::http::StatusCode;
use durations::Durations;
use prometheus_client::{
    metrics::{counter::Counter, gauge::Gauge},
    registry::Registry,
};

pub(crate) struct HttpMetrics {
    durations: Durations,
    pub connections: Gauge,
    pub connections_refused: Counter,
    pub handshakes_failed: Counter,
}

impl HttpMetrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self {
            durations: Durations::new(),
            connections: Gauge::default(),
            connections_refused: Counter::default(),
            handshakes_failed: Counter::default(),
        };
        metrics.durations.expect((503, "redirect".into()));
        registry.register(
            "http_request_duration_seconds",
            "From a request's head to its answer",
            metrics.durations.clone(),
        );
        registry.register("http_connections", "Open connections", metrics.connections.clone());
        registry.register(
            "http_connections_refused",
            "Connections that were closed to keep a limit",
            metrics.connections_refused.clone(),
        );
        registry.register(
            "tls_handshakes_failed",
            "TLS handshakes that failed or took too long",
            metrics.handshakes_failed.clone(),
        );
        metrics
    }

    /// `route` must be a pattern and never a path, so that clients cannot create new series.
    pub fn observe(&self, route: Cow<'static, str>, status: StatusCode, elapsed: Duration) {
        self.durations.observe((status.as_u16(), route), elapsed);
    }
}
