//! Ranks links by clicks. An index finds the links of each magnitude, and only those are sorted.

use hopwell_click_format::magnitude;
use hopwell_core::{
    LinkId, LinkKey, OwnerId, Owners,
    tally::{Minute, Rank},
};
use rusqlite::{Connection, Result, Row};

use crate::columns::{Statements, link_key};

pub(super) fn of_owners(
    db: &Connection,
    owners: Owners,
    below: Option<Rank>,
    limit: usize,
) -> Result<Vec<(Rank, LinkKey)>> {
    macro_rules! select {
        ($of_owners:literal) => {
            concat!(
                "SELECT people, id, domain, code FROM links WHERE magnitude = ?1 ",
                $of_owners,
                " AND (people, id) < (?3, ?4) ORDER BY people DESC, id DESC LIMIT ?5"
            )
        };
    }
    let (sql, owner) = match owners {
        Owners::All => (select!(""), None),
        Owners::Only(owner) => (select!("AND owner IS ?2"), owner.map(OwnerId::to_bytes)),
    };
    let (people, id) = below.map_or((u64::MAX, [0; 16]), |rank| (rank.people, rank.id.to_bytes()));
    let people = people.min(i64::MAX as u64);
    let read = |row: &Row| {
        Ok((Rank { people: row.get(0)?, id: LinkId::from_bytes(row.get(1)?) }, link_key(row, 2)?))
    };

    let _snapshot = db.unchecked_transaction()?;
    let mut ranked = Vec::new();
    for magnitude in (1..=magnitude(people)).rev() {
        if ranked.len() < limit {
            let values = (magnitude, owner, people, id, limit - ranked.len());
            ranked.extend(db.all(sql, values, read)?);
        }
    }
    Ok(ranked)
}

pub(super) fn of_recent(db: &Connection, since: Minute, limit: usize) -> Result<Vec<LinkKey>> {
    let sql = "SELECT domain, code FROM links INDEXED BY links_by_magnitude WHERE last_minute >= ?
               ORDER BY magnitude DESC, people DESC, id DESC LIMIT ?";
    db.all(sql, (since, limit), |row| link_key(row, 0))
}
