//! Builds the conditions for a query's links and filters. Every value in them is a bound parameter.

use clickhouse::{Row, query::Query};
use foldhash::HashSet;
use hopwell_core::{
    BatchId, Domain, Owners,
    tally::{Filters, Minute, Scope},
};
use serde::Serialize;

use crate::{
    db::{Db, IDS_AT_ONCE, Result},
    ids,
};

pub(crate) struct Selection<'a> {
    pub links: Vec<u128>,
    /// The id of the rows in `selections`, if the links are too many to bind.
    stored: Option<u128>,
    filters: &'a Filters,
}

impl<'a> Selection<'a> {
    /// Selects the links of a scope. It may leave out those that have had no click from `since` on.
    pub async fn new(db: &Db, scope: &Scope, filters: &'a Filters, since: Minute) -> Result<Self> {
        let mut links = by_owner(db, scope, since).await?;
        links.extend(ids::of_links(scope.listed()));
        let stored = match links.len() {
            ..=IDS_AT_ONCE => None,
            _ => Some(store(db, &links).await?),
        };
        Ok(Self { links, stored, filters })
    }

    pub fn links(&self) -> &'static str {
        match self.stored {
            Some(_) => "link IN (SELECT link FROM selections WHERE id = {selection:UInt128})",
            None => "link IN {links:Array(UInt128)}",
        }
    }

    /// Returns the filters' conditions on `clicks`, each after an `AND`.
    pub fn filters(&self) -> String {
        let filters = self.filters.iter().enumerate();
        filters
            .map(|(n, (of, _))| {
                format!(" AND lower(`{}`) IN {{filter_{n}:Array(String)}}", of.name)
            })
            .collect()
    }

    pub fn bind(&self, query: Query) -> Query {
        let query = match self.stored {
            Some(id) => query.param("selection", id),
            None => query.param("links", &self.links),
        };
        self.filters.iter().enumerate().fold(query, |query, (n, (_, values))| {
            let values = Vec::from_iter(values.iter().map(|value| value.to_ascii_lowercase()));
            query.param(&format!("filter_{n}"), values)
        })
    }
}

async fn by_owner(db: &Db, scope: &Scope, since: Minute) -> Result<Vec<u128>> {
    let Scope::Owners { owners, domain, .. } = scope else { return Ok(Vec::new()) };
    // A link has several rows until they merge, and any of them may hold its owner. So the inner
    // query, which needs no merge, finds the links, and only their rows are merged.
    let sql = "SELECT link FROM link_totals
               WHERE link IN (SELECT link FROM links WHERE last_minute >= {since:UInt32})
                 AND ({of_all:Bool} OR owner = {owner:UInt128})
                 AND ({on_all:Bool} OR domain = {domain:String})";
    let owner = if let Owners::Only(owner) = owners { Some(ids::of_owner(*owner)) } else { None };
    let query = (db.query(sql).param("since", since.max(1)))
        .param("of_all", owner.is_none())
        .param("owner", owner.unwrap_or_default())
        .param("on_all", domain.is_none())
        .param("domain", domain.as_ref().map_or("", Domain::as_stored));
    let overridden: HashSet<_> = scope.overridden().map(ids::of_link).collect();
    let mut links = query.fetch_all::<u128>().await?;
    links.retain(|link| !overridden.contains(link));
    Ok(links)
}

async fn store(db: &Db, links: &[u128]) -> Result<u128> {
    #[derive(Row, Serialize)]
    struct Selected {
        id: u128,
        link: u128,
    }
    let id = u128::from_be_bytes(BatchId::generate().to_bytes());
    let rows = Vec::from_iter(links.iter().map(|&link| Selected { id, link }));
    db.insert("selections", &rows).await.map(|()| id)
}
