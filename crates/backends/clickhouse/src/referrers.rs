//! Strangers choose referrers, and could otherwise give a link's rollups a row for each click.

use compact_str::CompactString;
use foldhash::HashMap;
use hopwell_core::{
    Click, LinkId, Traits,
    tally::{Minute, minute},
};
use hopwell_rollups::NEW_REFERRERS_PER_LINK_AND_HOUR;
use quick_cache::unsync::Cache;

const MOST_REMEMBERED: usize = 100_000;

/// One process's.
pub(crate) struct Referrers {
    known: Cache<CompactString, ()>,
    new: HashMap<(LinkId, Minute), u32>,
}

impl Referrers {
    pub fn new() -> Self {
        Self { known: Cache::new(MOST_REMEMBERED), new: HashMap::default() }
    }

    /// Turns the hosts that are past their link's allowance into `other`.
    pub fn cap(&mut self, clicks: &[Click], hosts: &mut [&str]) {
        for (click, host) in clicks.iter().zip(hosts) {
            if self.known.get(*host).is_some() {
                continue;
            }
            if self.new.len() == MOST_REMEMBERED {
                self.new.clear();
            }
            match self.new.entry((click.link.id, minute(click.at) / 60)).or_default() {
                NEW_REFERRERS_PER_LINK_AND_HOUR.. => *host = Traits::OTHER,
                count => {
                    *count += 1;
                    self.known.insert((*host).into(), ());
                }
            }
        }
    }
}
