//! Decides which new referrers get a label of their own. The rest count as `other`. UTM values are
//! treated as referrers here, because a visitor can invent them through a forwarded query.
//!
//! Anybody can send any referrer, and could fill a store with them. So once a link has added many
//! new referrers within an hour, each further one must send several clicks. That threshold keeps
//! doubling, so junk grows only with the logarithm of its clicks, while a real source is soon
//! admitted.

use std::hash::{BuildHasher, RandomState};

use foldhash::{HashMap, HashSet};
use hopwell_core::{
    Click, LinkId,
    tally::{Minute, minute},
};
use quick_cache::unsync::Cache;

/// This many new referrers for each link and hour are admitted with their first click.
pub const FREE_PER_LINK_AND_HOUR: u32 = 500;
const ADMITTED_PER_DOUBLING: u32 = 50;
const MAX_WAITING: usize = 50_000;

/// How many new referrers have been admitted for each hour and link.
pub type Admitted = HashMap<(Minute, LinkId), u32>;

pub struct ReferrerGate {
    /// The click counts of the referrers that are not yet admitted, by a hash of the hour, link and
    /// host.
    waiting: Cache<u64, u32>,
    hasher: RandomState,
}

impl Default for ReferrerGate {
    fn default() -> Self {
        Self { waiting: Cache::new(MAX_WAITING), hasher: RandomState::new() }
    }
}

impl ReferrerGate {
    /// Takes a batch's new referrers, each with its click, and returns those that are admitted.
    pub fn admit<'a>(
        &mut self,
        new: &[(&Click, &'a str)],
        admitted: &mut Admitted,
    ) -> HashSet<&'a str> {
        let subjects = || new.iter().map(|&(click, host)| (hour_and_link(click), host));
        let mut in_batch = HashMap::<_, u32>::default();
        subjects().for_each(|subject| *in_batch.entry(subject).or_default() += 1);

        let mut hosts = HashSet::default();
        for subject @ (place, host) in subjects() {
            let Some(clicks) = in_batch.remove(&subject).filter(|_| !hosts.contains(host)) else {
                continue;
            };
            let key = self.hasher.hash_one(subject);
            let clicks = clicks.saturating_add(self.waiting.get(&key).copied().unwrap_or(0));
            let admitted = admitted.entry(place).or_default();
            if clicks >= clicks_needed(*admitted) {
                *admitted += 1;
                self.waiting.remove(&key);
                hosts.insert(host);
            } else {
                self.waiting.insert(key, clicks);
            }
        }
        hosts
    }
}

pub fn hour_and_link(click: &Click) -> (Minute, LinkId) {
    (minute(click.at) / 60, click.link.id)
}

fn clicks_needed(admitted: u32) -> u32 {
    match admitted.checked_sub(FREE_PER_LINK_AND_HOUR) {
        None => 1,
        Some(beyond) => 2_u32.saturating_pow(1 + beyond / ADMITTED_PER_DOUBLING),
    }
}
