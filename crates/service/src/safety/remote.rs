//! Calls the remote threat services, with limits on concurrency and time.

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

const MAX_CONCURRENT_CHECKS: usize = 64;
const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(10);
/// After this many consecutive failures, creates skip the services until a background scan succeeds
/// or `MAX_PAUSE` has passed.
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

pub(crate) struct RemoteScanner {
    context: Arc<Context>,
    services: Vec<Arc<dyn ThreatService>>,
    scan_timeout: Duration,
    slots: Semaphore,
    pub quota: Quota,
    failures: AtomicU32,
    failed_at: Mutex<Instant>,
}

impl RemoteScanner {
    pub(super) fn new(wiring: &Wiring) -> Self {
        Self {
            context: wiring.context.clone(),
            services: wiring.config.safety.threat_services.clone(),
            scan_timeout: wiring.config.safety.scan_timeout,
            slots: Semaphore::new(MAX_CONCURRENT_CHECKS),
            quota: Quota::new(wiring),
            failures: 0.into(),
            failed_at: Mutex::new(Instant::now()),
        }
    }

    pub fn is_configured(&self) -> bool {
        !self.services.is_empty()
    }

    /// Checks a link within `scan_timeout`, for a user who is waiting.
    pub async fn check_in_foreground(&self, settings: &LinkSettings) -> Verdict {
        if !self.is_configured() {
            return Ok(None);
        }
        let (began, max_wait) = (Instant::now(), self.scan_timeout);
        let slot = timeout(max_wait, self.slots.acquire()).await;
        // Check for an outage after the wait, because earlier requests may have just detected one.
        if slot.is_err() || self.is_down() {
            return failed("it is busy or down");
        }
        let waited = began.elapsed();
        let asking = self.ask(settings, Purpose::NewDestination);
        match timeout(max_wait.saturating_sub(waited), asking).await {
            // A timeout that was mostly spent in our own queue does not indicate an outage.
            Err(_) if waited > max_wait / 2 => failed("it is busy"),
            answer => self.record(answer.ok()),
        }
    }

    /// Returns how many checks one batch may run at once, so that other requests still get a slot.
    pub fn max_checks_per_request(&self) -> Option<usize> {
        self.is_configured().then_some(MAX_CONCURRENT_CHECKS / 2)
    }

    fn is_down(&self) -> bool {
        self.failures.load(Relaxed) >= FAILURES_OF_AN_OUTAGE
            && self.failed_at.lock().elapsed() < MAX_PAUSE
    }

    pub async fn check_in_background(&self, settings: &LinkSettings, purpose: Purpose) -> Verdict {
        let max_wait = BACKGROUND_TIMEOUT.max(self.scan_timeout);
        self.record(timeout(max_wait, self.ask(settings, purpose)).await.ok())
    }

    /// A threat that one service reports counts even if another service is down.
    async fn ask(&self, settings: &LinkSettings, purpose: Purpose) -> Verdict {
        let mut verdict = Ok(None);
        for service in &self.services {
            for destination in settings.destinations().filter(|it| it.is_web()) {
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
                        let advisor = service.advisor();
                        return Ok(Some(Restriction::Google { threat, advisor }));
                    }
                    Err(error) => verdict = Err(NoVerdict::Failed(error)),
                }
            }
        }
        verdict
    }

    fn record(&self, answer: Option<Verdict>) -> Verdict {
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
