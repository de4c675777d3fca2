//! Which referrers that a store has never seen get a name of their own. The rest count as `other`.
//!
//! Strangers choose referrers, and could fill a store with them. So once a link has brought in many
//! within an hour, a further one must send several clicks. That number keeps doubling, so junk grows
//! only with the logarithm of its clicks, while a real source soon gets in.

use std::hash::{BuildHasher, RandomState};

use foldhash::{HashMap, HashSet};
use hopwell_core::{
    Click, Dimension, LinkId,
    tally::{Minute, minute},
};
use quick_cache::unsync::Cache;

/// So many for each link and hour get in with their first click.
pub const FREE_PER_LINK_AND_HOUR: u32 = 500;
const ADMITTED_PER_DOUBLING: u32 = 50;
const MAX_WAITING: usize = 50_000;

/// How many new referrers each link has brought in, in each hour.
pub type Admitted = HashMap<(Minute, LinkId), u32>;

pub struct ReferrerGate {
    /// The clicks of the referrers that have not got in, by a hash of the hour, link and host.
    waiting: Cache<u64, u32>,
    hasher: RandomState,
}

impl Default for ReferrerGate {
    fn default() -> Self {
        Self { waiting: Cache::new(MAX_WAITING), hasher: RandomState::new() }
    }
}

impl ReferrerGate {
    /// Takes the clicks of a batch whose referrers are new, and gives the hosts that get in.
    pub fn admit<'a>(&mut self, clicks: &[&'a Click], admitted: &mut Admitted) -> HashSet<&'a str> {
        let subject =
            |click: &'a Click| (hour_and_link(click), &*click.traits[Dimension::REFERRER]);
        let mut in_batch = HashMap::<_, u32>::default();
        clicks.iter().for_each(|click| *in_batch.entry(subject(click)).or_default() += 1);

        let mut hosts = HashSet::default();
        for subject @ (place, host) in clicks.iter().map(|click| subject(click)) {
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
