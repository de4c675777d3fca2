//! Limits new referrers with the same gate as the other stores. Anybody can send any referrer, and
//! could otherwise give a link's rollups a row for each click.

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
        let hosts: HashSet<_> = inbox_rows.iter().flat_map(InboxRow::referrers).copied().collect();
        self.learn(db, hosts.iter().map(|host| hash(host))).await?;
        let mut unknown = hosts;
        unknown.retain(|host| !self.known.contains(&hash(host)));
        let all = inbox_rows.iter_mut().flat_map(InboxRow::clicks_with_referrers);
        let (clicks, hosts): (Vec<_>, Vec<_>) =
            all.filter(|(_, host)| unknown.contains(**host)).unzip();
        let admitted = self.gate.admit(&clicks, &mut self.admitted);
        for host in hosts.into_iter().filter(|host| !admitted.contains(**host)) {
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
                    SELECT sipHash64(value) FROM rollups WHERE span = 1440 AND facet = {facet:UInt8})
                LIMIT {limit:UInt64}";
    loop {
        let find = db.query(find).param("facet", facet(Dimension::REFERRER));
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
