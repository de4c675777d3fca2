//! Distinguishes networks that guess codes from networks whose users make typos.
//!
//! This costs a cached redirect nothing. Misses are recorded on the slow path, and hits are sampled
//! later from the click queue.

use std::{net::IpAddr, sync::Arc, time::Duration};

use hopwell_core::{Rate, reach, time};
use jiff::Timestamp;
use parking_lot::Mutex;
use quick_cache::sync::Cache;

use crate::{Context, Wiring, token_bucket::TokenBucket};

const WATCHED_NETWORKS: usize = 20_000;
const HALF_LIFE_SECONDS: f32 = 60.0;
/// This many different unknown codes count as a scan, if they outnumber the network's hits.
const SUSPECT_MISSES: f32 = 60.0;
/// Hits excuse at most this many misses. Otherwise a scanner could hide by also requesting a known
/// link.
const MAX_EXCUSED_MISSES: f32 = 2_000.0;
const PENALTY: Duration = Duration::from_secs(300);
const REMEMBERED_CODES: usize = 32;

pub(crate) struct Scanners {
    context: Arc<Context>,
    is_enabled: bool,
    /// Keyed by a keyed hash of the network.
    watched: Cache<u64, Arc<Mutex<NetworkCounts>>>,
    warnings: TokenBucket,
}

#[derive(Clone, Copy)]
pub(crate) struct Network {
    hash: u64,
    is_private: bool,
}

/// The counts of a network that recently requested an unknown code. They decay exponentially.
#[derive(Default)]
struct NetworkCounts {
    misses: f32,
    hits: f32,
    counted_at: Timestamp,
    /// Hashes of the latest unknown codes. Repeats do not count, because many people behind one
    /// address may follow the same broken link.
    latest_codes: [u32; REMEMBERED_CODES],
    blocked_until: Timestamp,
}

impl Scanners {
    pub fn new(wiring: &Wiring) -> Arc<Self> {
        Arc::new(Self {
            context: wiring.context.clone(),
            is_enabled: wiring.config.scanner_defence,
            watched: Cache::new(WATCHED_NETWORKS),
            warnings: TokenBucket::new(Rate::new(1, 3_600)),
        })
    }

    /// Returns how much longer the network is blocked, if it is.
    pub(super) fn penalty(&self, network: Option<Network>, now: Timestamp) -> Option<Duration> {
        let until = self.watched.get(&network?.hash)?.lock().blocked_until;
        (until > now).then(|| until.duration_since(now).unsigned_abs().min(PENALTY))
    }

    pub fn record_hits(&self, network: Option<Network>, hits: usize, now: Timestamp) {
        if let Some(counts) = network.and_then(|network| self.watched.peek(&network.hash)) {
            counts.lock().decay(now).hits += hits as f32;
        }
    }

    pub(super) fn record_miss(&self, network: Option<Network>, code: &str, now: Timestamp) {
        let Some(network) = network else { return };
        let fresh = || Ok::<_, std::convert::Infallible>(Arc::default());
        let Ok(counts) = self.watched.get_or_insert_with(&network.hash, fresh);
        let mut counts = counts.lock();
        if !counts.decay(now).is_scan_with(self.context.hash(code) as u32) {
            return;
        }
        *counts = NetworkCounts::default();
        if !network.is_private {
            counts.blocked_until = time::after(now, PENALTY);
            self.context.metrics.safety.scanners_caught.inc();
        } else if self.warnings.take(1).is_ok() {
            tracing::warn!(
                "a private address is guessing codes, and is let through because it is probably a \
                 proxy: trusted_proxies looks unset or incomplete"
            );
        }
    }

    /// Returns `None` if the scanner defence is off.
    pub fn network(&self, address: IpAddr) -> Option<Network> {
        self.is_enabled.then(|| Network {
            hash: self.context.pseudonym(reach::network(address), ""),
            is_private: reach::is_private(address),
        })
    }
}

impl NetworkCounts {
    fn decay(&mut self, now: Timestamp) -> &mut Self {
        let passed = now.duration_since(self.counted_at).as_secs_f32().max(0.0);
        let left = (-passed / HALF_LIFE_SECONDS).exp2();
        (self.misses, self.hits, self.counted_at) = (self.misses * left, self.hits * left, now);
        self
    }

    fn is_scan_with(&mut self, code: u32) -> bool {
        let seen = self.latest_codes.iter().position(|&latest| latest == code);
        self.latest_codes[..=seen.unwrap_or(REMEMBERED_CODES - 1)].rotate_right(1);
        self.latest_codes[0] = code;
        self.misses += if seen.is_some() { 0.0 } else { 1.0 };
        self.misses >= SUSPECT_MISSES && self.misses > self.hits.min(MAX_EXCUSED_MISSES)
    }
}
