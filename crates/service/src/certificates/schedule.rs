//! One host's certificate, and when to order the next. Its JSON is a stored format.
//!
//! The waits keep within Let's Encrypt's limits, which docs/operations/https.md lists.

use std::time::Duration;

use hopwell_core::{
    Backoff,
    certificate::{Cause, Certificate, OrderFailure, Proof, Validation},
    ports::RenewalAdvice,
    time::{after, before},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3_600);
const DAY: Duration = Duration::from_secs(86_400);

/// A host may fail five validations at once, and then one more every twelve minutes.
const ATTEMPT_EVERY: Duration = Duration::from_secs(12 * 60);
const BURST: Duration = ATTEMPT_EVERY.saturating_mul(4);
/// Only one of the two ports may be open, so each round tries both challenges.
const BETWEEN_CHALLENGES: Duration = Duration::from_secs(2);
const MINUTES_BETWEEN_ROUNDS: [u32; 6] = [5, 20, 30, 60, 120, 360];
/// From this many refusals on there is one attempt a day, which never gets the name paused.
const MANY_REFUSALS: u32 = 30;
const OUTAGE_BACKOFF: Backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(1_800));
/// No rate limit lasts longer. A time that is further ahead was written under a wrong clock.
const MAX_WAIT: Duration = DAY.saturating_mul(8);
const ASK_FOR_ADVICE_EVERY: Duration = HOUR.saturating_mul(6);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Schedule {
    pub certificate: Option<Certificate>,
    /// Is set while an order is under way.
    pub proof: Option<Proof>,
    /// The challenge that last worked, or the one whose turn it is.
    pub validation: Validation,
    pub failure: Option<OrderFailure>,
    /// The authority that the rest is about.
    authority: String,
    /// How many orders in a row have been refused, or else have met an outage.
    failures: u32,
    renew_at: Timestamp,
    ask_for_advice_at: Timestamp,
    /// No order starts before this.
    wait_until: Timestamp,
    /// When the allowance of attempts is whole again.
    allowance_full_at: Timestamp,
}

impl Schedule {
    /// Starts afresh if the authority has changed. The old certificate stays in use meanwhile.
    pub fn at(self, authority: &str) -> Self {
        match self.authority == authority {
            true => self,
            false => Self {
                certificate: self.certificate,
                authority: authority.into(),
                ..Self::default()
            },
        }
    }

    pub fn due_at(&self, now: Timestamp) -> Timestamp {
        self.renew_at.max(plausible(self.wait_until, now))
    }

    pub fn wants_advice(&self, now: Timestamp) -> bool {
        now < self.renew_at && plausible(self.ask_for_advice_at, now) <= now
    }

    pub fn has_valid_certificate(&self, now: Timestamp) -> bool {
        self.certificate.as_ref().is_some_and(|certificate| now <= certificate.valid_until)
    }

    /// Counts an attempt before it is made, so that a server that keeps crashing keeps to the limits.
    pub fn begin(&mut self, now: Timestamp) {
        let full_at = plausible(self.allowance_full_at, now).max(now);
        self.proof = None;
        self.allowance_full_at = after(full_at, ATTEMPT_EVERY);
        self.wait_until = after(now, MINUTE).max(self.earliest_attempt());
    }

    pub fn succeed(&mut self, certificate: Certificate, now: Timestamp) {
        let lifetime = certificate.lifetime();
        let margin = if lifetime <= DAY * 10 { lifetime / 2 } else { lifetime / 3 };
        *self = Self {
            renew_at: before(certificate.valid_until, margin),
            // Even a wrong clock or odd advice must not cause one order after another.
            wait_until: after(now, (lifetime / 3).min(DAY)),
            certificate: Some(certificate),
            validation: self.validation,
            authority: self.authority.clone(),
            allowance_full_at: self.allowance_full_at,
            ..Self::default()
        };
    }

    pub fn fail(&mut self, mut failure: OrderFailure, now: Timestamp) {
        let is_outage =
            |it: &OrderFailure| matches!(it.cause, Cause::Unavailable | Cause::AccountLost);
        let is_same_kind = self.failure.as_ref().map(is_outage) == Some(is_outage(&failure));
        let earlier = if is_same_kind { self.failures } else { 0 };
        let round = (earlier as usize / 2).min(MINUTES_BETWEEN_ROUNDS.len() - 1);
        let wait = match earlier {
            _ if is_outage(&failure) => OUTAGE_BACKOFF.delay(earlier),
            MANY_REFUSALS.. => DAY,
            _ if earlier.is_multiple_of(2) => BETWEEN_CHALLENGES,
            _ => MINUTE * MINUTES_BETWEEN_ROUNDS[round],
        };
        if is_outage(&failure) && self.proof.is_none() {
            // No validation began, so the authority has counted nothing.
            self.allowance_full_at = before(self.allowance_full_at, ATTEMPT_EVERY);
        } else if failure.cause != Cause::RateLimited {
            self.validation = match self.validation {
                Validation::Http => Validation::TlsAlpn,
                Validation::TlsAlpn => Validation::Http,
            };
        }
        let asked = failure.retry_after.or((failure.cause == Cause::RateLimited).then_some(HOUR));
        if let Some(asked) = asked {
            let full_at = after(now, asked.min(MAX_WAIT - DAY) + BURST);
            self.allowance_full_at = self.allowance_full_at.max(full_at);
        }
        let is_second_of_round = !is_outage(&failure) && earlier % 2 == 1;
        if let Some(first) = self.failure.take().filter(|_| is_second_of_round) {
            // A closed port says less than the fault on the port that is open.
            let cause =
                if failure.cause == Cause::NoConnection { first.cause } else { failure.cause };
            let details = [first.detail, failure.detail];
            failure = OrderFailure::new(
                cause,
                details[usize::from(details[0] == details[1])..].join(" Then: "),
            );
        }
        self.wait_until = after(now, wait).max(self.earliest_attempt());
        (self.proof, self.failure, self.failures) =
            (None, Some(failure), earlier.saturating_add(1));
    }

    /// Starts a new round as soon as the limits allow. Returns whether it changed.
    pub fn hurry(&mut self, now: Timestamp) -> bool {
        let earliest = self.earliest_attempt().max(now);
        let can_hurry = self.failure.is_some() && earliest < self.wait_until;
        if can_hurry {
            (self.wait_until, self.failures) = (earliest, 0);
        }
        can_hurry
    }

    /// Takes a random time in the window, which spreads the authority's load. `spread` is from 0 to 1,
    /// and must be the same for each advice on one certificate.
    pub fn follow(&mut self, advice: Option<RenewalAdvice>, spread: f64, now: Timestamp) {
        let wait = advice.as_ref().map_or(ASK_FOR_ADVICE_EVERY, |it| it.ask_again_after);
        self.ask_for_advice_at = after(now, wait.clamp(MINUTE, DAY));
        if let Some((RenewalAdvice { window, .. }, certificate)) =
            advice.zip(self.certificate.as_ref())
        {
            let length = window.start.duration_until(window.end).unsigned_abs();
            let latest = before(certificate.valid_until, certificate.lifetime() / 10);
            self.renew_at = after(window.start, length.mul_f64(spread)).min(latest);
        }
    }

    fn earliest_attempt(&self) -> Timestamp {
        before(self.allowance_full_at, BURST)
    }
}

fn plausible(time: Timestamp, now: Timestamp) -> Timestamp {
    if time > after(now, MAX_WAIT) { now } else { time }
}

#[cfg(test)]
mod tests;
