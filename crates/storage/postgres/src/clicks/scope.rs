//! Finds the links of a query's scope, with their tails.
//!
//! A tail has the same format as a chunk, so it is returned as a block at the position of its first
//! fact, with the first and the last minute of its whole link.

use std::{ops::Range, pin::Pin};

use crate::pool::{Columns, Connection, Row, ToSql, all, clamped};
use foldhash::HashSet;
use futures_util::TryStreamExt;
use hopwell_click_format::{
    export::{Block, BlockHeader, BlockKey},
    recency,
};
use hopwell_core::{
    Domain, LinkId, OwnerId, Owners,
    ports::StoreResult,
    tally::{Minute, Scope},
};
use tokio_postgres::RowStream;

use crate::clicks::columns::{ids, link_id};

const COLUMNS: &str = "id, sealed, first_minute, last_minute, tail";

/// Returns the tails of those of the links that may have clicks in the period.
pub(crate) async fn listed(
    db: &Connection,
    links: &[LinkId],
    period: Range<Minute>,
) -> StoreResult<Vec<Block>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM click_links
         WHERE id = ANY($1) AND last_minute >= $2 AND first_minute < $3"
    );
    all(db.query(&sql, &[&ids(links), &clamped(period.start), &clamped(period.end)]).await?, tail)
}

/// The links that a scope includes by their owner.
pub(crate) struct ByOwner<'a> {
    owners: Owners,
    domain: Option<&'a str>,
    overridden: HashSet<LinkId>,
}

/// The rows of a statement that is under way. No other statement can run until they have been read.
pub(crate) struct Tails(Pin<Box<RowStream>>);

impl<'a> ByOwner<'a> {
    pub fn of(scope: &'a Scope) -> Option<Self> {
        let Scope::Owners { owners, domain, .. } = scope else { return None };
        let domain = domain.as_ref().map(Domain::as_stored);
        Some(Self { owners: *owners, domain, overridden: scope.overridden().collect() })
    }

    /// Whether a link that these statements return must be left out all the same.
    pub fn skips(&self, tail: &Block) -> bool {
        self.overridden.contains(&tail.header.key.link)
    }

    /// Starts to read all links that may have clicks in the period.
    pub async fn all(&self, db: &Connection, period: Range<Minute>) -> StoreResult<Tails> {
        self.select(db, period, "", &[]).await
    }

    /// Returns a page of those links, in descending order of their last minute and id.
    pub async fn latest(
        &self,
        db: &Connection,
        period: Range<Minute>,
        below: (Minute, LinkId),
        limit: usize,
    ) -> StoreResult<Vec<Block>> {
        let rest = "AND recency <= $6 AND (last_minute, id) < ($7, $8)
                    ORDER BY recency DESC, last_minute DESC, id DESC LIMIT $9";
        let (minute, id, limit) = (clamped(below.0), below.1.to_bytes(), clamped(limit));
        let values: [&(dyn ToSql + Sync); _] = [&clamped(recency(below.0)), &minute, &id, &limit];
        let (mut tails, mut page) = (self.select(db, period, rest, &values).await?, Vec::new());
        while let Some(tail) = tails.next(db).await? {
            page.push(tail);
        }
        Ok(page)
    }

    async fn select(
        &self,
        db: &Connection,
        period: Range<Minute>,
        rest: &str,
        more_values: &[&(dyn ToSql + Sync)],
    ) -> StoreResult<Tails> {
        let (of_owner, owner) = match self.owners {
            Owners::All => ("$1::bytea IS NULL", None),
            Owners::Only(owner) => {
                ("owner = coalesce($1::bytea, '')", owner.map(OwnerId::to_bytes))
            }
        };
        // The indexes are partial, so the statement repeats their condition.
        let sql = format!(
            "SELECT {COLUMNS} FROM click_links
             WHERE {of_owner} AND recency > 0 AND recency >= $2
             AND last_minute >= $3 AND first_minute < $4 AND ($5::text IS NULL OR domain = $5) {rest}"
        );
        let (since, from, to) =
            (clamped(recency(period.start)), clamped(period.start), clamped(period.end));
        let values: [&(dyn ToSql + Sync); _] = [&owner, &since, &from, &to, &self.domain];
        let rows = db.watch(db.client()?.query_raw(&sql, [&values, more_values].concat())).await?;
        Ok(Tails(Box::pin(rows)))
    }
}

impl Tails {
    pub async fn next(&mut self, db: &Connection) -> StoreResult<Option<Block>> {
        db.watch(self.0.try_next()).await?.as_ref().map(tail).transpose()
    }
}

fn tail(row: &Row) -> StoreResult<Block> {
    let key = BlockKey { link: link_id(row, 0)?, level: None, position: row.number(1)? };
    let header = BlockHeader { key, first_minute: row.number(2)?, last_minute: row.number(3)? };
    Ok(Block { header, bytes: row.at(4)? })
}
