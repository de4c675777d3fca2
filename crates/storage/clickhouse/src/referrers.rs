//! Limits new referrers and UTM values with the same gate as the other stores. Anybody can send any,
//! and could otherwise give a link's rollups a row for each click.

use clickhouse::Row;
use foldhash::HashSet;
use hopwell_click_format::referrers::{Admitted, ReferrerGate};
use hopwell_core::{Dimension, Traits};
use serde::Serialize;
use siphasher::sip::SipHasher24;

use crate::{
    db::{Db, IDS_AT_ONCE, Result},
    dimensions::facet,
    inbox::InboxRow,
};

const MAX_REMEMBERED: usize = 200_000;

/// Each process has its own allowance of new referrers.
#[derive(Default)]
pub(crate) struct Referrers {
    known: HashSet<u64>,
    gate: ReferrerGate,
    admitted: Admitted,
}

impl Referrers {
    /// Replaces the new referrers that are not admitted with `other`.
    pub async fn cap(&mut self, db: &Db, inbox_rows: &mut [InboxRow<'_>]) -> Result<()> {
        if self.known.len().max(self.admitted.len()) > MAX_REMEMBERED {
            *self = Self::default();
        }
        let mut all = Vec::from_iter(inbox_rows.iter_mut().flat_map(InboxRow::open_values));
        let mut unknown: HashSet<_> = all.iter().map(|(_, host)| **host).collect();
        self.learn(db, unknown.iter().map(|host| hash(host))).await?;
        unknown.retain(|host| !self.known.contains(&hash(host)));
        all.retain(|(_, host)| unknown.contains(**host));
        let new = Vec::from_iter(all.iter().map(|(click, host)| (*click, **host)));
        let admitted = self.gate.admit(&new, &mut self.admitted);
        for (_, host) in all.into_iter().filter(|(_, host)| !admitted.contains(**host)) {
            *host = Traits::OTHER;
        }
        remember(db, &Vec::from_iter(admitted)).await
    }

    async fn learn(&mut self, db: &Db, hashes: impl Iterator<Item = u64>) -> Result<()> {
        let wanted: Vec<_> = hashes.filter(|hash| !self.known.contains(hash)).collect();
        for some in wanted.chunks(IDS_AT_ONCE) {
            let query = db.query("SELECT hash FROM referrers WHERE hash IN {some:Array(UInt64)}");
            self.known.extend(query.param("some", some).fetch_all::<u64>().await?);
        }
        Ok(())
    }
}

/// Erases the hashes of the hosts that no click has any more.
pub(crate) async fn erase_unused(db: &Db) -> Result<()> {
    let sql = "DELETE FROM referrers WHERE hash IN {unused:Array(UInt64)}";
    let find = "SELECT DISTINCT hash FROM referrers WHERE hash NOT IN (
                    SELECT sipHash64(value) FROM rollups
                    WHERE span = 1440 AND facet IN {facets:Array(UInt8)})
                LIMIT {limit:UInt64}";
    loop {
        let find = db.query(find).param("facets", Dimension::OPEN.map(facet).to_vec());
        let unused: Vec<u64> = find.param("limit", IDS_AT_ONCE as u64).fetch_all().await?;
        if unused.is_empty() {
            return Ok(());
        }
        db.query(sql).param("unused", unused).execute().await?;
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

/// Equals ClickHouse's `sipHash64`. It is a stored format.
fn hash(host: &str) -> u64 {
    SipHasher24::new().hash(host.as_bytes())
}
