//! Metrics about other nodes, the shared cache and edges.

use std::sync::atomic::AtomicU64;

use prometheus_client::{
    metrics::{counter::Counter, gauge::Gauge},
    registry::Registry,
};

use super::{labelled, new};

pub(crate) struct ClusterMetrics {
    pub leader: Gauge,
    pub feed_lag: Gauge<f64, AtomicU64>,
    pub feed_notices: Counter,
    pub feed_gaps: Counter,
    pub directory_errors: Counter,
    pub shared_hits: Counter,
    pub shared_misses: Counter,
    pub shared_outdated: Counter,
    pub shared_errors: Counter,
    pub purges_waiting: Gauge,
    pub purges_done: Counter,
    pub purge_failures: Counter,
    pub edge_lines: EdgeLines,
}

/// Lines of edge logs, by outcome.
pub(crate) struct EdgeLines {
    pub counted: Counter,
    pub repeated: Counter,
    pub ignored: Counter,
    pub refused: Counter,
}

impl ClusterMetrics {
    pub(super) fn register(r: &mut Registry) -> Self {
        let shared = labelled(r, "shared_cache_lookups", "outcome", "Look-ups in the shared cache");
        let line = labelled(r, "edge_log_lines", "outcome", "Lines of edges' logs");
        Self {
            leader: new(r, "leader", "Whether this node sweeps, rescans and purges for all"),
            feed_lag: new(r, "change_feed_lag_seconds", "How old the news of other nodes is"),
            feed_notices: new(r, "change_feed_notices", "Changes that the feed has told of"),
            feed_gaps: new(r, "change_feed_gaps", "Times that lost news emptied the cache"),
            directory_errors: new(r, "directory_poll_errors", "Failed looks for others' changes"),
            shared_hits: shared("hit"),
            shared_misses: shared("miss"),
            shared_outdated: shared("outdated"),
            shared_errors: new(r, "shared_cache_errors", "Calls to it that failed or were spared"),
            purges_waiting: new(r, "edge_purges_waiting", "Purges in the queue, on the leader"),
            purges_done: new(r, "edge_purges", "Purges that an edge has confirmed"),
            purge_failures: new(r, "edge_purge_failures", "Calls to an edge that failed"),
            edge_lines: EdgeLines {
                counted: line("counted"),
                repeated: line("repeated"),
                ignored: line("ignored"),
                refused: line("refused"),
            },
        }
    }
}
