use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

use crate::metrics::new;

type ByJob<M> = Family<[(&'static str, &'static str); 1], M>;

pub(super) struct JobMetrics {
    pub clicks: Counter,
    pub unreadable: Counter,
    pub failures: Counter,
    pub lag: Gauge,
}

/// Registers the families, and returns a function that creates one job's metrics.
pub(super) fn register(r: &mut Registry) -> impl Fn(&'static str) -> JobMetrics + use<> {
    let clicks: ByJob<Counter> = new(r, "worker_clicks", "Clicks that were written, with repeats");
    let unreadable: ByJob<Counter> =
        new(r, "worker_unreadable", "Events and records that could not be read");
    let failures: ByJob<Counter> =
        new(r, "worker_failures", "Attempts to read, write or commit that failed");
    let lag: ByJob<Gauge> =
        new(r, "worker_lag_records", "Records that all workers together have yet to commit");
    move |job| {
        // The label is not `job`, which is Prometheus's own.
        let label = [("into", job)];
        JobMetrics {
            clicks: clicks.get_or_create_owned(&label),
            unreadable: unreadable.get_or_create_owned(&label),
            failures: failures.get_or_create_owned(&label),
            lag: lag.get_or_create_owned(&label),
        }
    }
}
