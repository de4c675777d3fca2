//! Metrics about abuse prevention.

use std::sync::atomic::AtomicU64;

use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

use super::{labelled, new};

type ByFeed<M> = Family<[(&'static str, String); 1], M>;

pub(crate) struct SafetyMetrics {
    pub refused: Counter,
    pub reports: Counter,
    pub reported_links: Gauge,
    pub rescanned_locally: Counter,
    pub rescanned_remotely: Counter,
    pub remote_checks: RemoteChecks,
    pub destination_checks: DestinationChecks,
    pub virus_scans: VirusScans,
    pub lapsed_advisories: Gauge,
    pub unknown_codes: Counter,
    pub miss_ratio: Gauge<f64, AtomicU64>,
    pub scanners_caught: Counter,
    feed_entries: ByFeed<Gauge>,
    feed_failing: ByFeed<Gauge>,
    feed_failures: ByFeed<Counter>,
}

pub(crate) struct RemoteChecks {
    pub clean: Counter,
    pub threat: Counter,
    pub failed: Counter,
    pub over_budget: Counter,
}

pub(crate) struct DestinationChecks {
    pub ok: Counter,
    pub unsure: Counter,
    pub failed: Counter,
}

pub(crate) struct VirusScans {
    pub clean: Counter,
    pub found: Counter,
    pub incomplete: Counter,
    pub failed: Counter,
}

pub(crate) struct ThreatFeedMetrics {
    pub entries: Gauge,
    pub failing: Gauge,
    pub failures: Counter,
}

impl SafetyMetrics {
    pub(super) fn register(r: &mut Registry) -> Self {
        let rescanned = labelled(r, "links_rescanned", "against", "Old links that were checked");
        let checks = labelled(r, "remote_checks", "outcome", "Checks of a link with Google");
        let fetches = labelled(r, "destination_checks", "outcome", "Fetches of a destination");
        let scans = labelled(r, "virus_scans", "outcome", "Scans of a destination by ClamAV");
        Self {
            destination_checks: DestinationChecks {
                ok: fetches("ok"),
                unsure: fetches("unsure"),
                failed: fetches("failed"),
            },
            virus_scans: VirusScans {
                clean: scans("clean"),
                found: scans("found"),
                incomplete: scans("incomplete"),
                failed: scans("failed"),
            },
            refused: new(r, "destinations_refused", "Creates and edits refused as dangerous"),
            reports: new(r, "reports", "Reports that joined the queue"),
            reported_links: new(r, "reported_links", "Links whose reports await an administrator"),
            rescanned_locally: rescanned("blocklist"),
            rescanned_remotely: rescanned("google"),
            remote_checks: RemoteChecks {
                clean: checks("clean"),
                threat: checks("threat"),
                failed: checks("failed"),
                over_budget: checks("over_budget"),
            },
            lapsed_advisories: new(r, "lapsed_advisories", "Flagged links that are not confirmed"),
            unknown_codes: new(r, "unknown_codes", "Visits to a code that no link ever had"),
            miss_ratio: new(r, "miss_ratio", "Unknown codes' share of recent look-ups"),
            scanners_caught: new(r, "scanners_caught", "Times that a network was turned away"),
            feed_entries: new(r, "feed_entries", "Entries in a threat feed's current copy"),
            feed_failing: new(r, "feed_failing", "Whether the last attempt to read a feed failed"),
            feed_failures: new(r, "feed_failures", "Attempts to read a feed that failed"),
        }
    }

    pub fn of_threat_feed(&self, name: &str) -> ThreatFeedMetrics {
        // The Prometheus encoder does not escape label values.
        let label = [("feed", name.replace(|c: char| c.is_control() || "\"\\".contains(c), "_"))];
        ThreatFeedMetrics {
            entries: self.feed_entries.get_or_create_owned(&label),
            failing: self.feed_failing.get_or_create_owned(&label),
            failures: self.feed_failures.get_or_create_owned(&label),
        }
    }
}
