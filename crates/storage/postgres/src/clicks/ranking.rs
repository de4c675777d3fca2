//! Ranks links by clicks. An index finds the links of each magnitude, and only those are sorted.

use crate::pool::{Columns, Pool, all, clamped};
use hopwell_click_format::magnitude;
use hopwell_core::{
    LinkKey, OwnerId, Owners,
    ports::StoreResult,
    tally::{Minute, Rank},
};

use crate::clicks::columns::link_id;

/// Up to `$2` links of the magnitudes from `$1` down. The planner knows that the steps come in
/// order, so it stops at the first magnitude that it does not need.
macro_rules! select_where {
    ($condition:literal) => {
        concat!(
            "SELECT link.* FROM generate_series($1::integer, 0, -1) WITH ORDINALITY AS m (bits, step),
             LATERAL (SELECT people, id, domain, code FROM click_links WHERE magnitude = m.bits AND ",
            $condition,
            " ORDER BY people DESC, id DESC LIMIT $2) AS link
             ORDER BY m.step, people DESC, id DESC LIMIT $2"
        )
    };
}

pub(crate) async fn of_owners(
    pool: &Pool,
    owners: Owners,
    below: Option<Rank>,
    limit: usize,
) -> StoreResult<Vec<(Rank, LinkKey)>> {
    let (people, id) = below.map_or((u64::MAX, [!0; 16]), |rank| (rank.people, rank.id.to_bytes()));
    let (bits, limit, people) = (magnitude(people) as i32, clamped(limit), clamped(people));
    let rows = match owners {
        Owners::All => {
            let sql = select_where!("m.bits > 0 AND (people, id) < ($3, $4)");
            pool.query(sql, &[&bits, &limit, &people, &id]).await?
        }
        Owners::Only(owner) => {
            let sql = select_where!(
                "m.bits > 0 AND (people, id) < ($3, $4) AND owner = coalesce($5::bytea, '')"
            );
            pool.query(sql, &[&bits, &limit, &people, &id, &owner.map(OwnerId::to_bytes)]).await?
        }
    };
    all(rows, |row| Ok((Rank { people: row.number(0)?, id: link_id(row, 1)? }, row.link_key(2)?)))
}

pub(crate) async fn of_recent(
    pool: &Pool,
    since: Minute,
    limit: usize,
) -> StoreResult<Vec<LinkKey>> {
    let (sql, bits) = (select_where!("last_minute >= $3"), magnitude(u64::MAX) as i32);
    all(pool.query(sql, &[&bits, &clamped(limit), &clamped(since)]).await?, |row| row.link_key(2))
}
