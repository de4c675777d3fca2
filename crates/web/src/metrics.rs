//! What the HTTP layer counts.

use std::{borrow::Cow, sync::Arc, time::Instant};

use axum::{
    extract::{MatchedPath, Request, State},
    http::StatusCode,
    middleware::Next,
    response::Response,
};
use prometheus_client::{
    encoding::EncodeLabelSet,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};

const BUCKETS: [f64; 13] =
    [0.000_05, 0.000_25, 0.001, 0.002_5, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0];

pub(crate) struct HttpMetrics {
    durations: Family<Labels, Histogram>,
    pub connections: Gauge,
    pub connections_refused: Counter,
}

/// A route is a pattern, never a path, so that strangers cannot add series.
#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Labels {
    route: Cow<'static, str>,
    status: u16,
}

impl HttpMetrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self {
            durations: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
            connections: Gauge::default(),
            connections_refused: Counter::default(),
        };
        registry.register(
            "http_request_duration_seconds",
            "From a request's head to its answer",
            metrics.durations.clone(),
        );
        registry.register("http_connections", "Open connections", metrics.connections.clone());
        registry.register(
            "http_connections_refused",
            "Connections over the limit",
            metrics.connections_refused.clone(),
        );
        metrics
    }

    pub fn observe(&self, route: Cow<'static, str>, status: StatusCode, started: Instant) {
        let labels = Labels { route, status: status.as_u16() };
        self.durations.get_or_create(&labels).observe(started.elapsed().as_secs_f64());
    }
}

pub(crate) async fn measure(
    State(metrics): State<Arc<HttpMetrics>>,
    request: Request,
    next: Next,
) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str);
    let route = route.to_owned();
    let response = next.run(request).await;
    let (status, elapsed) = (response.status(), started.elapsed());
    tracing::debug!(%method, route, status = status.as_u16(), ?elapsed, "answered");
    metrics.observe(route.into(), status, started);
    response
}
