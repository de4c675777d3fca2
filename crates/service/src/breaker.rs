//! A circuit breaker: a back end that keeps failing gets only an occasional probe.

use std::time::Duration;

use hopwell_core::ports::StoreError;
use tokio::time::Instant;

const FAILURES_THAT_OPEN: u32 = 10;
pub(crate) const PAUSE_BETWEEN_PROBES: Duration = Duration::from_millis(500);

pub(crate) struct Breaker {
    engine: &'static str,
    /// The effect of an open breaker, for the log.
    effect: &'static str,
    failures_in_a_row: u32,
    /// Set while the breaker is open.
    next_probe: Option<Instant>,
}

impl Breaker {
    pub fn new(engine: &'static str, effect: &'static str) -> Self {
        Self { engine, effect, failures_in_a_row: 0, next_probe: None }
    }

    pub fn allows_call(&mut self) -> bool {
        let Some(next_probe) = &mut self.next_probe else { return true };
        let is_probe = *next_probe <= Instant::now();
        if is_probe {
            *next_probe = Instant::now() + PAUSE_BETWEEN_PROBES;
        }
        is_probe
    }

    /// Only transient errors count, so that one damaged row cannot open the breaker for all others.
    pub fn record(&mut self, error: Option<&StoreError>) {
        match error {
            Some(error) if error.is_transient() => {
                self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
                if self.failures_in_a_row == FAILURES_THAT_OPEN {
                    tracing::error!(%error, "{} is failing; {}", self.engine, self.effect);
                    self.next_probe = Some(Instant::now() + PAUSE_BETWEEN_PROBES);
                }
            }
            _ => {
                self.failures_in_a_row = 0;
                if self.next_probe.take().is_some() {
                    tracing::info!("{} answers again", self.engine);
                }
            }
        }
    }
}
