//! Strangers choose referrers, and could otherwise give a link's rollups a row for each click. As in
//! the other stores, a link may bring in only so many an hour that have never been seen.

use clickhouse::Row;
use foldhash::{HashMap, HashSet};
use hopwell_core::{
    Click, LinkId, Traits,
    tally::{Minute, minute},
};
use hopwell_rollups::NEW_REFERRERS_PER_LINK_AND_HOUR;
use serde::Serialize;
use siphasher::sip::SipHasher24;

use crate::{
    db::{Db, IDS_AT_ONCE, Result},
    inbox::Parcel,
};

const MOST_REMEMBERED: usize = 200_000;

/// The allowances are one process's.
#[derive(Default)]
pub(crate) struct Referrers {
    known: HashSet<u64>,
    spent: HashMap<(LinkId, Minute), u32>,
}

impl Referrers {
    /// Turns the hosts that are past their link's allowance into `other`.
    pub async fn cap(&mut self, db: &Db, parcels: &mut [Parcel<'_>]) -> Result<()> {
        if self.known.len().max(self.spent.len()) > MOST_REMEMBERED {
            *self = Self::default();
        }
        let hosts: HashSet<_> = parcels.iter().flat_map(Parcel::referrers).copied().collect();
        self.learn(db, hosts.iter().map(|host| hash(host))).await?;
        let mut unknown = hosts;
        unknown.retain(|host| !self.known.contains(&hash(host)));
        let mut admitted = Vec::new();
        for (click, host) in parcels.iter_mut().flat_map(Parcel::clicks_with_referrers) {
            if !unknown.contains(*host) {
                continue;
            }
            if self.admits(click) {
                unknown.remove(*host);
                admitted.push(*host);
            } else {
                *host = Traits::OTHER;
            }
        }
        remember(db, &admitted).await
    }

    async fn learn(&mut self, db: &Db, hashes: impl Iterator<Item = u64>) -> Result<()> {
        let wanted: Vec<_> = hashes.filter(|hash| !self.known.contains(hash)).collect();
        for some in wanted.chunks(IDS_AT_ONCE) {
            let query = db.query("SELECT hash FROM referrers WHERE hash IN {some:Array(UInt64)}");
            self.known.extend(query.param("some", some).fetch_all::<u64>().await?);
        }
        Ok(())
    }

    fn admits(&mut self, click: &Click) -> bool {
        let spent = self.spent.entry((click.link.id, minute(click.at) / 60)).or_default();
        *spent = spent.saturating_add(1);
        *spent <= NEW_REFERRERS_PER_LINK_AND_HOUR
    }
}

pub(crate) async fn remember(db: &Db, hosts: &[&str]) -> Result<()> {
    #[derive(Row, Serialize)]
    struct Known {
        hash: u64,
    }
    let rows: Vec<_> = hosts.iter().map(|host| Known { hash: hash(host) }).collect();
    db.insert("referrers", &rows).await
}

/// It is a stored format, and the same as ClickHouse's `sipHash64`.
fn hash(host: &str) -> u64 {
    SipHasher24::new().hash(host.as_bytes())
}
