//! The record of what was acknowledged, against which every answer is checked.

use std::{
    collections::HashSet,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// The time within which an edit applies on every node that can reach the store.
pub const MAX_PROPAGATION: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Ledger(Mutex<Pages>);

#[derive(Default)]
struct Pages {
    links: Vec<Link>,
    codes: HashSet<String>,
    destinations: u64,
    violations: Vec<String>,
}

struct Link {
    code: String,
    /// Each destination, with when it was acknowledged. An unacknowledged one may or may not be in
    /// force.
    destinations: Vec<(String, Option<Instant>)>,
}

impl Ledger {
    /// Returns a destination that no other link has had.
    pub fn new_destination(&self) -> String {
        let mut pages = self.pages();
        pages.destinations += 1;
        format!("https://example.com/articles/{}", pages.destinations)
    }

    /// Records a new link, and returns its index.
    pub fn created(&self, code: &str, destination: String) -> usize {
        let mut pages = self.pages();
        if !pages.codes.insert(code.into()) {
            pages.violations.push(format!("{code} was issued twice"));
        }
        let destinations = vec![(destination, Some(Instant::now()))];
        pages.links.push(Link { code: code.into(), destinations });
        pages.links.len() - 1
    }

    /// Returns the new destination, or `None` if the link's previous edit might still be applied
    /// after it.
    pub fn begin_edit(&self, link: usize) -> Option<String> {
        let destination = self.new_destination();
        let destinations = &mut self.pages().links[link].destinations;
        destinations.last()?.1?;
        destinations.push((destination.clone(), None));
        Some(destination)
    }

    pub fn edited(&self, link: usize) {
        if let Some((_, acknowledged_at)) = self.pages().links[link].destinations.last_mut() {
            *acknowledged_at = Some(Instant::now());
        }
    }

    pub fn check(&self, link: usize, asked_at: Instant, status: u16, location: &str) {
        let mut pages = self.pages();
        let Link { code, destinations } = &pages.links[link];
        let is_due = |at: &Option<Instant>| at.is_some_and(|at| at + MAX_PROPAGATION < asked_at);
        let oldest = destinations.iter().rposition(|(_, at)| is_due(at)).unwrap_or(0);
        let violation = match status {
            302 if destinations[oldest..].iter().any(|(one, _)| one == location) => return,
            429 | 500.. => return,
            302 => format!("{code} led to {location}, not {}", destinations[oldest].0),
            _ => format!("{code} got a {status}"),
        };
        pages.violations.push(violation);
    }

    pub fn code(&self, link: usize) -> String {
        self.pages().links[link].code.clone()
    }

    pub fn created_at(&self, link: usize) -> Option<Instant> {
        self.pages().links[link].destinations[0].1
    }

    pub fn links(&self) -> usize {
        self.pages().links.len()
    }

    pub fn violations(&self) -> Vec<String> {
        self.pages().violations.clone()
    }

    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests;
