use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

use crate::metrics::new;

type ByJob<M> = Family<[(&'static str, &'static str); 1], M>;

pub(super) struct Families {
    clicks: ByJob<Counter>,
    unreadable: ByJob<Counter>,
    failures: ByJob<Counter>,
    lag: ByJob<Gauge>,
}

pub(super) struct JobMetrics {
    pub clicks: Counter,
    pub unreadable: Counter,
    pub failures: Counter,
    pub lag: Gauge,
}

impl Families {
    pub fn register(r: &mut Registry) -> Self {
        Self {
            clicks: new(r, "worker_clicks", "Clicks that were written, with repeats"),
            unreadable: new(r, "worker_unreadable", "Events and records that could not be read"),
            failures: new(r, "worker_failures", "Attempts to read, write or commit that failed"),
            lag: new(
                r,
                "worker_lag_records",
                "Records that all workers together have yet to commit",
            ),
        }
    }

    /// The label is not `job`, which is Prometheus's own.
    pub fn of(&self, job: &'static str) -> JobMetrics {
        let label = [("into", job)];
        JobMetrics {
            clicks: self.clicks.get_or_create_owned(&label),
            unreadable: self.unreadable.get_or_create_owned(&label),
            failures: self.failures.get_or_create_owned(&label),
            lag: self.lag.get_or_create_owned(&label),
        }
    }
}
