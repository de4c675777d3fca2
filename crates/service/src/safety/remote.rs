//! Asks the threat services, a few questions at a time and never for long.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use hopwell_core::{
    LinkSettings, Restriction,
    ports::{Advisor, SourceError, ThreatService},
};
use parking_lot::Mutex;
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout},
};

use super::quota::{Purpose, Quota};
use crate::{Context, Wiring};

const AT_ONCE: usize = 64;
const PATIENCE_IN_BACKGROUND: Duration = Duration::from_secs(10);
/// After so many failures in a row creates stop asking, until the queue of scans gets an answer.
const FAILURES_OF_AN_OUTAGE: u32 = 3;
const MAX_PAUSE: Duration = Duration::from_secs(30);

pub(crate) type Verdict = Result<Option<Restriction>, NoVerdict>;

pub(crate) enum NoVerdict {
    /// The service was not asked, to save its quota for more urgent checks.
    OverBudget,
    Failed(SourceError),
}

fn failed(cause: &str) -> Verdict {
    Err(NoVerdict::Failed(SourceError(cause.into())))
}

pub(crate) struct Remote {
    context: Arc<Context>,
    services: Vec<Arc<dyn ThreatService>>,
    scan_timeout: Duration,
    places: Semaphore,
    quota: Quota,
    failures: AtomicU32,
    failed_at: Mutex<Instant>,
}

impl Remote {
    pub(super) fn new(wiring: &Wiring) -> Self {
        Self {
            context: wiring.context.clone(),
            services: wiring.config.safety.threat_services.clone(),
            scan_timeout: wiring.config.safety.scan_timeout,
            places: Semaphore::new(AT_ONCE),
            quota: Quota::new(wiring),
            failures: 0.into(),
            failed_at: Mutex::new(Instant::now()),
        }
    }

    pub fn is_configured(&self) -> bool {
        !self.services.is_empty()
    }

    /// For somebody who is waiting.
    pub async fn check_in_time(&self, settings: &LinkSettings) -> Verdict {
        if !self.is_configured() {
            return Ok(None);
        }
        let (began, patience) = (Instant::now(), self.scan_timeout);
        let place = timeout(patience, self.places.acquire()).await;
        // Asked only now, since those in front may have met an outage.
        if place.is_err() || self.is_down() {
            return failed("it is busy or down");
        }
        let waited = began.elapsed();
        let asking = self.ask(settings, Purpose::NewDestination);
        match timeout(patience.saturating_sub(waited), asking).await {
            // Our own queue is no sign of an outage.
            Err(_) if waited > patience / 2 => failed("it is busy"),
            answer => self.noted(answer.ok()),
        }
    }

    /// How many questions one request should have open, so that others find a place.
    pub fn room(&self) -> Option<usize> {
        self.is_configured().then_some(AT_ONCE / 2)
    }

    /// How many destinations Safe Browsing's quota can confirm at this interval.
    pub fn confirmations_in_quota(&self, every: Duration) -> usize {
        self.quota.confirmations(every)
    }

    fn is_down(&self) -> bool {
        self.failures.load(Relaxed) >= FAILURES_OF_AN_OUTAGE
            && self.failed_at.lock().elapsed() < MAX_PAUSE
    }

    pub async fn check_patiently(&self, settings: &LinkSettings, purpose: Purpose) -> Verdict {
        let patience = PATIENCE_IN_BACKGROUND.max(self.scan_timeout);
        self.noted(timeout(patience, self.ask(settings, purpose)).await.ok())
    }

    /// A threat that one service knows counts even if another is down.
    async fn ask(&self, settings: &LinkSettings, purpose: Purpose) -> Verdict {
        let mut verdict = Ok(None);
        for service in &self.services {
            for destination in settings.destinations() {
                let now = self.context.now();
                if service.advisor() == Advisor::SafeBrowsing
                    && !service.is_cached(destination, now)
                    && !self.quota.take(purpose, now).await
                {
                    // The link will be checked again, so a paid service need not be asked yet.
                    if let Purpose::Backlog = purpose {
                        return Err(NoVerdict::OverBudget);
                    }
                    verdict = Err(NoVerdict::OverBudget);
                    continue;
                }
                match service.check(destination, now).await {
                    Ok(None) => {}
                    Ok(Some(threat)) => {
                        return Ok(Some(Restriction::Google {
                            threat,
                            advisor: service.advisor(),
                        }));
                    }
                    Err(error) => verdict = Err(NoVerdict::Failed(error)),
                }
            }
        }
        verdict
    }

    fn noted(&self, answer: Option<Verdict>) -> Verdict {
        let verdict = answer.unwrap_or_else(|| failed("no answer came in time"));
        let checks = &self.context.metrics.safety.remote_checks;
        match &verdict {
            Err(NoVerdict::OverBudget) => _ = checks.over_budget.inc(),
            Err(NoVerdict::Failed(error)) => {
                checks.failed.inc();
                *self.failed_at.lock() = Instant::now();
                if self.failures.fetch_add(1, Relaxed) == 0 {
                    tracing::warn!(%error, "a remote scan failed, and is queued");
                }
            }
            Ok(advisory) => {
                if advisory.is_none() { &checks.clean } else { &checks.threat }.inc();
                if self.failures.swap(0, Relaxed) >= FAILURES_OF_AN_OUTAGE {
                    tracing::info!("remote scans work again");
                }
            }
        }
        verdict
    }
}
