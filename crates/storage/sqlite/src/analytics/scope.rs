//! Finds the links of a query's scope, with their unsealed facts.

use std::{
    collections::BTreeMap,
    ops::{ControlFlow, Range},
};

use foldhash::HashSet;
use hopwell_click_format::recency;
use hopwell_core::{
    Domain, LinkId, LinkKey, OwnerId, Owners,
    tally::{Minute, Scope},
};
use rusqlite::{Connection, Result, Row};

use super::journal::{self, Unfolded};
use crate::columns::{Statements, damaged, link_key};

macro_rules! select {
    ($($rest:literal),*) => {
        concat!("SELECT id, number, sealed, first_minute, last_minute, tail FROM links ", $($rest),*)
    };
}

/// What a link's row says about its facts.
pub(super) struct Stored<'a> {
    pub id: LinkId,
    pub number: i64,
    pub sealed: u64,
    /// The first and the last minute.
    pub extent: (Minute, Minute),
    pub tail: &'a [u8],
}

/// The order in which [`Members::each_by_owner`] visits links.
pub(super) enum Order {
    /// The order of the file, in which each page is read once.
    Stored,
    /// The quarter hours of the links' last clicks, from the latest.
    Recency,
}

pub(super) struct Members<'a> {
    db: &'a Connection,
    scope: &'a Scope,
    journal: BTreeMap<LinkId, Unfolded>,
    overridden: HashSet<LinkId>,
}

impl<'a> Members<'a> {
    /// The connection must be in a transaction.
    pub fn of(db: &'a Connection, scope: &'a Scope) -> Result<Self> {
        let (journal, overridden) = match scope {
            Scope::Links(links) => (journal::of_links(db, links)?, HashSet::default()),
            Scope::Owners { .. } => {
                (journal::matching(db, |_| true)?, scope.overridden().collect())
            }
        };
        Ok(Self { db, scope, journal, overridden })
    }

    /// Returns the links that [`Self::each_by_owner`] leaves out although they may be in the scope:
    /// those that it lists, and those in the journal. Each comes with its facts in the journal.
    pub fn singles(&self) -> impl DoubleEndedIterator<Item = (LinkId, &[u8])> {
        let facts = |id| self.journal.get(&id).map_or(&[][..], |unfolded| &unfolded.facts);
        let is_by_owner = matches!(self.scope, Scope::Owners { .. });
        let unlisted =
            self.journal.keys().filter(move |id| is_by_owner && !self.overridden.contains(id));
        self.scope.listed().iter().chain(unlisted).map(move |&id| (id, facts(id)))
    }

    /// If one of the [singles](Self::singles) is in the scope, passes its row to `visit`.
    pub fn single(
        &self,
        id: LinkId,
        visit: impl FnOnce(Option<Stored>) -> Result<()>,
    ) -> Result<()> {
        let unfolded = self.journal.get(&id);
        let sql = "SELECT id, number, sealed, first_minute, last_minute, tail, owner
                   FROM links WHERE id = ?";
        let mut statement = self.db.prepare_cached(sql)?;
        let mut rows = statement.query([id.to_bytes()])?;
        let row = rows.next()?.filter(|_| unfolded.is_none_or(|it| !it.forgets_earlier));
        if let Scope::Owners { owners, domain, .. } = self.scope
            && !self.overridden.contains(&id)
        {
            let Some(link) = unfolded.and_then(|it| it.link.as_ref()) else { return Ok(()) };
            let stored = row.map(|row| row.get::<_, Option<_>>(6)).transpose()?;
            let owner = stored.map_or(link.owner, |owner| owner.map(OwnerId::from_bytes));
            if !owners.include(owner) || domain.as_ref().is_some_and(|it| *it != link.key.domain) {
                return Ok(());
            }
        }
        visit(row.map(read).transpose()?)
    }

    /// Visits the links that the scope includes by their owner, that are not in the journal, and
    /// that may have clicks in the period.
    pub fn each_by_owner(
        &self,
        period: Range<Minute>,
        order: Order,
        mut visit: impl FnMut(Stored) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let Scope::Owners { owners, domain, .. } = self.scope else { return Ok(()) };
        // The indexes are partial, and SQLite uses them only if the query repeats their condition.
        macro_rules! sql {
            ($index:literal, $of_owner:literal) => {
                match order {
                    Order::Stored => select!(
                        "WHERE number IN (SELECT number FROM links INDEXED BY ",
                        $index,
                        " WHERE recency >= ?2 AND recency > 0",
                        $of_owner,
                        ") AND first_minute < ?3 AND (?4 IS NULL OR domain = ?4)"
                    ),
                    Order::Recency => select!(
                        "INDEXED BY ",
                        $index,
                        " WHERE recency >= ?2 AND recency > 0",
                        $of_owner,
                        " AND first_minute < ?3 AND (?4 IS NULL OR domain = ?4)
                         ORDER BY recency DESC, number DESC"
                    ),
                }
            };
        }
        let (sql, owner) = match owners {
            Owners::All => (sql!("links_by_recency", ""), None),
            Owners::Only(owner) => (sql!("links_by_owner", " AND owner IS ?1"), *owner),
        };
        let (owner, domain) =
            (owner.map(OwnerId::to_bytes), domain.as_ref().map(Domain::as_stored));
        let mut statement = self.db.prepare_cached(sql)?;
        let mut rows = statement.query((owner, recency(period.start), period.end, domain))?;
        while let Some(link) = rows.next()?.map(read).transpose()? {
            let is_skipped =
                self.overridden.contains(&link.id) || self.journal.contains_key(&link.id);
            if !is_skipped && visit(link)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    pub fn key(&self, id: LinkId) -> Result<LinkKey> {
        if let Some(link) = self.journal.get(&id).and_then(|unfolded| unfolded.link.as_ref()) {
            return Ok(link.key.clone());
        }
        let sql = "SELECT domain, code FROM links WHERE id = ?";
        let key = self.db.first(sql, [id.to_bytes()], |row| link_key(row, 0))?;
        key.ok_or_else(|| damaged("a link is missing"))
    }
}

fn read<'a>(row: &'a Row) -> Result<Stored<'a>> {
    Ok(Stored {
        id: LinkId::from_bytes(row.get(0)?),
        number: row.get(1)?,
        sealed: row.get(2)?,
        extent: (row.get(3)?, row.get(4)?),
        tail: row.get_ref(5)?.as_blob()?,
    })
}
