//! Asks the threat services, a few questions at a time and never for long.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use hopwell_core::{LinkSettings, Restriction, ports::SourceError};
use parking_lot::Mutex;
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout},
};

use crate::Node;

const AT_ONCE: usize = 64;
const PATIENCE_IN_BACKGROUND: Duration = Duration::from_secs(10);
/// After so many failures in a row creates stop asking, until the queue of scans gets an answer.
const FAILURES_OF_AN_OUTAGE: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(crate) type Verdict = Result<Option<Restriction>, SourceError>;

pub(crate) struct Remote {
    node: Arc<Node>,
    places: Semaphore,
    failures: AtomicU32,
    failed_at: Mutex<Instant>,
}

impl Remote {
    pub(super) fn new(node: &Arc<Node>) -> Self {
        Self {
            node: node.clone(),
            places: Semaphore::new(AT_ONCE),
            failures: 0.into(),
            failed_at: Mutex::new(Instant::now()),
        }
    }

    pub fn is_configured(&self) -> bool {
        !self.node.config.safety.threat_services.is_empty()
    }

    /// For somebody who is waiting.
    pub async fn check_in_time(&self, settings: &LinkSettings) -> Verdict {
        if !self.is_configured() {
            return Ok(None);
        }
        let (began, patience) = (Instant::now(), self.node.config.safety.scan_timeout);
        let place = timeout(patience, self.places.acquire()).await;
        // Asked only now, since those in front may have met an outage.
        if place.is_err() || self.is_down() {
            return Err(SourceError("it is busy or down".into()));
        }
        let waited = began.elapsed();
        match timeout(patience.saturating_sub(waited), self.ask(settings)).await {
            // Our own queue is no sign of an outage.
            Err(_) if waited > patience / 2 => Err(SourceError("it is busy".into())),
            answer => self.noted(answer.ok()),
        }
    }

    /// How many questions one request should have open, so that others find a place.
    pub fn room(&self) -> Option<usize> {
        self.is_configured().then_some(AT_ONCE / 2)
    }

    fn is_down(&self) -> bool {
        self.failures.load(Relaxed) >= FAILURES_OF_AN_OUTAGE
            && self.failed_at.lock().elapsed() < LONGEST_PAUSE
    }

    pub async fn check_patiently(&self, settings: &LinkSettings) -> Verdict {
        let patience = PATIENCE_IN_BACKGROUND.max(self.node.config.safety.scan_timeout);
        self.noted(timeout(patience, self.ask(settings)).await.ok())
    }

    /// A threat that one service knows counts even if another is down.
    async fn ask(&self, settings: &LinkSettings) -> Verdict {
        let mut verdict = Ok(None);
        for service in &self.node.config.safety.threat_services {
            for destination in settings.destinations() {
                match service.check(destination, self.node.clock.now()).await {
                    Ok(None) => {}
                    Ok(Some(threat)) => {
                        return Ok(Some(Restriction::Google {
                            threat,
                            advisor: service.advisor(),
                        }));
                    }
                    Err(error) => verdict = Err(error),
                }
            }
        }
        verdict
    }

    fn noted(&self, answer: Option<Verdict>) -> Verdict {
        let verdict = answer.unwrap_or_else(|| Err(SourceError("no answer came in time".into())));
        let checks = &self.node.metrics.safety.remote_checks;
        if let Err(error) = &verdict {
            checks.failed.inc();
            *self.failed_at.lock() = Instant::now();
            if self.failures.fetch_add(1, Relaxed) == 0 {
                tracing::warn!(%error, "a remote scan failed, and is queued");
            }
        } else {
            if verdict == Ok(None) { &checks.clean } else { &checks.threat }.inc();
            if self.failures.swap(0, Relaxed) >= FAILURES_OF_AN_OUTAGE {
                tracing::info!("remote scans work again");
            }
        }
        verdict
    }
}
