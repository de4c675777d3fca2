//! The service's Prometheus metrics.

mod cluster;
mod safety;

use std::sync::atomic::AtomicU64;

use cluster::ClusterMetrics;
use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::{Metric, Registry},
};
use safety::SafetyMetrics;
pub(crate) use safety::ThreatFeedMetrics;

pub(crate) struct Metrics {
    pub lookups: Lookups,
    pub shed: Shed,
    pub safety: SafetyMetrics,
    pub cluster: ClusterMetrics,
    pub store_reads: Counter,
    pub store_errors: Counter,
    pub region_errors: Counter,
    pub prewarmed: Counter,
    pub cache_bytes: Gauge,
    pub guard_active: Gauge,
    pub last_backup: Gauge,
    pub backup_failures: Counter,
    pub certificates_issued: Counter,
    pub certificate_failures: Counter,
    pub mails_sent: Counter,
    pub mail_failures: Counter,
    pub webhook_deliveries: Counter,
    pub webhook_failures: Counter,
    pub webhook_backlog: Gauge,
    pub clicks_queued: Gauge,
    pub clicks_stored: Counter,
    pub clicks_spooled: Gauge,
    pub clicks_lost: Losses,
    pub links_created: Counter,
    pub links_swept: Counter,
    pub links_indexed: Counter,
    pub search_index_complete: Gauge,
    pub damaged_links: Counter,
    pub ids_left: Gauge,
    pub id_claim_failing: Gauge,
    pub code_length: Gauge,
    pub keyspace_used: Gauge<f64, AtomicU64>,
    pub keyspace_limit: Gauge<f64, AtomicU64>,
}

/// Look-ups of codes, by outcome.
pub(crate) struct Lookups {
    pub hit: Counter,
    pub negative_hit: Counter,
    pub guarded: Counter,
    pub miss: Counter,
    pub stale: Counter,
    pub unavailable: Counter,
    pub scanner: Counter,
}

impl Lookups {
    pub fn total(&self) -> u64 {
        let Self { hit, negative_hit, guarded, miss, stale, unavailable, scanner } = self;
        let counters = [hit, negative_hit, guarded, miss, stale, unavailable, scanner];
        counters.into_iter().map(Counter::get).sum()
    }
}

/// Load shedding: work that was dropped to stay within a limit, by reason.
#[derive(Clone)]
pub struct Shed {
    pub bulkhead_full: Counter,
    pub breaker_open: Counter,
    pub retry_budget: Counter,
    pub rate_bucket: Counter,
    pub report: Counter,
    pub purge: Counter,
    pub mail: Counter,
    pub destination_check: Counter,
    pub webhook_event: Counter,
    pub audit_event: Counter,
    pub password_queue: Counter,
    pub edit_rate: Counter,
    pub connections_per_address: Counter,
    pub connections: Counter,
    pub connection_memory: Counter,
    pub request_queue: Counter,
    pub client_left: Counter,
}

/// Why clicks were dropped.
pub(crate) struct Losses {
    pub queue_full: Loss,
    pub spool_full: Loss,
    pub too_old: Loss,
    pub damaged: Loss,
}

pub(crate) struct Loss {
    for_this_reason: Counter,
    in_all: Counter,
}

impl Loss {
    pub fn add(&self, clicks: u64) {
        self.for_this_reason.inc_by(clicks);
        self.in_all.inc_by(clicks);
    }
}

impl Metrics {
    pub fn register(r: &mut Registry) -> Self {
        let lookup = labelled(r, "cache_lookups", "outcome", "Look-ups of a code for a redirect");
        let shed = labelled(r, "shed", "reason", "Work that was given up to keep a bound");
        let dropped: Counter = new(r, "clicks_dropped", "Clicks that were lost, for any reason");
        let loss = |reason| Loss { for_this_reason: shed(reason), in_all: dropped.clone() };
        Self {
            lookups: Lookups {
                hit: lookup("hit"),
                negative_hit: lookup("negative_hit"),
                guarded: lookup("guarded"),
                miss: lookup("miss"),
                stale: lookup("stale"),
                unavailable: lookup("unavailable"),
                scanner: lookup("scanner"),
            },
            shed: Shed {
                bulkhead_full: shed("bulkhead_full"),
                breaker_open: shed("breaker_open"),
                retry_budget: shed("retry_budget"),
                rate_bucket: shed("rate_bucket"),
                report: shed("report"),
                purge: shed("purge"),
                mail: shed("mail"),
                destination_check: shed("destination_check"),
                webhook_event: shed("webhook_event"),
                audit_event: shed("audit_event"),
                password_queue: shed("password_queue"),
                edit_rate: shed("edit_rate"),
                connections_per_address: shed("connections_per_address"),
                connections: shed("connections"),
                connection_memory: shed("connection_memory"),
                request_queue: shed("request_queue"),
                client_left: shed("client_left"),
            },
            safety: SafetyMetrics::register(r),
            cluster: ClusterMetrics::register(r),
            store_reads: new(r, "store_reads", "Redirects' look-ups that reached the link store"),
            store_errors: new(r, "store_errors", "Such look-ups that failed or timed out"),
            region_errors: new(r, "region_errors", "Look-ups in other regions that failed"),
            prewarmed: new(r, "links_prewarmed", "Links loaded into the cache at the start"),
            cache_bytes: new(r, "cache_bytes", "The size of the link cache"),
            guard_active: new(r, "guard_active", "Whether the guard turns guessed codes away"),
            last_backup: new(r, "last_backup_timestamp_seconds", "When the newest was taken"),
            backup_failures: new(r, "backup_failures", "Attempts at a backup that failed"),
            certificates_issued: new(r, "certificates_issued", "Certificates obtained by ACME"),
            certificate_failures: new(r, "certificate_failures", "ACME orders that failed"),
            mails_sent: new(r, "mails_sent", "Mails that the mail server accepted"),
            mail_failures: new(r, "mail_failures", "Attempts to send a mail that failed"),
            webhook_deliveries: new(r, "webhook_deliveries", "Events that a receiver accepted"),
            webhook_failures: new(r, "webhook_failures", "Attempts at a delivery that failed"),
            webhook_backlog: new(r, "webhook_backlog", "Events that wait for delivery"),
            clicks_queued: new(r, "click_queue_depth", "Clicks that wait in memory"),
            clicks_stored: new(r, "clicks_stored", "Clicks that were stored"),
            clicks_spooled: new(r, "click_spool_depth", "Clicks that wait in the spool"),
            clicks_lost: Losses {
                queue_full: loss("click_queue_full"),
                spool_full: loss("click_spool_full"),
                too_old: loss("click_too_old"),
                damaged: loss("click_damaged"),
            },
            links_created: new(r, "links_created", "Links created by this node"),
            links_swept: new(r, "links_swept", "Long-expired links cut to tombstones"),
            links_indexed: new(
                r,
                "links_indexed",
                "Writes and links that the search index took in",
            ),
            search_index_complete: new(r, "search_index_complete", "Whether it covers all links"),
            damaged_links: new(r, "damaged_links", "Times that a link could not be read"),
            ids_left: new(r, "ids_left", "Ids in this node's active and standby blocks"),
            id_claim_failing: new(r, "id_claim_failing", "Whether the last claim of ids failed"),
            code_length: new(r, "code_length", "The length of newly generated codes"),
            keyspace_used: new(r, "keyspace_used_ratio", "Ids claimed, per code of that length"),
            keyspace_limit: new(r, "keyspace_limit_ratio", "The ratio at which codes widen"),
        }
    }
}

pub(crate) fn new<M: Metric + Clone + Default>(
    registry: &mut Registry,
    name: &str,
    help: &str,
) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

/// Registers a family, and returns a function that creates its counters in advance, so that no
/// request has to look one up.
fn labelled(
    registry: &mut Registry,
    name: &str,
    label: &'static str,
    help: &str,
) -> impl Fn(&'static str) -> Counter + use<> {
    let family: Family<[(&str, &str); 1], Counter> = new(registry, name, help);
    move |value| family.get_or_create_owned(&[(label, value)])
}
