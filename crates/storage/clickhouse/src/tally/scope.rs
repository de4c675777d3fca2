//! Builds the conditions that select a report's rows. Every value in them is a bound parameter.

use clickhouse::{Row, query::Query};
use hopwell_core::{
    BatchId,
    tally::{Minute, TallyQuery},
};
use serde::Serialize;

use crate::{
    db::{Db, IDS_AT_ONCE, Result},
    ids,
    spans::{QUARTER, Spans},
};

pub(super) struct Scope<'a> {
    db: &'a Db,
    request: &'a TallyQuery,
    /// The id of the rows in `selections`, if the links are too many to bind.
    selection: Option<u128>,
    period: Spans,
    /// The same minutes, in spans that each lie within a bucket.
    series: Spans,
}

impl<'a> Scope<'a> {
    pub async fn new(db: &'a Db, request: &'a TallyQuery, raw_horizon: Minute) -> Result<Self> {
        let (period, series) = spans(request, raw_horizon);
        let selection = match request.links.len() {
            ..=IDS_AT_ONCE => None,
            _ => Some(select(db, request).await?),
        };
        Ok(Self { db, request, selection, period, series })
    }

    pub fn query(&self, sql: &str) -> Query {
        let mut query = self.db.query(sql).param("max_rows", self.request.max_rows.max(1) as u64);
        query = match self.selection {
            Some(id) => query.param("selection", id),
            None => query.param("links", ids::of_links(&self.request.links)),
        };
        for (Spans { whole, quarters, days }, of) in
            [(&self.period, "period"), (&self.series, "series")]
        {
            for (name, range) in [("whole", whole), ("quarters", quarters), ("days", days)] {
                query = query.param(&format!("{of}_{name}_start"), range.start);
                query = query.param(&format!("{of}_{name}_end"), range.end);
            }
        }
        let filters = self.request.filters.iter().enumerate();
        filters.fold(query, |query, (n, (_, value))| {
            query.param(&format!("filter_{n}"), value.to_ascii_lowercase())
        })
    }

    /// Returns a query for `link`, `minute`, `people` and `bots`. `of` is `period` or `series`.
    pub fn totals(&self, of: &str) -> String {
        if !self.request.filters.is_empty() {
            return format!(
                "SELECT link, minute, toUInt64(NOT is_bot) AS people, toUInt64(is_bot) AS bots
                 FROM clicks WHERE {}",
                self.in_raw()
            );
        }
        let (rollups, links) = (self.in_rollups(of), self.links());
        let (whole, quarters) = (among(of, "whole"), among(of, "quarters"));
        format!(
            "SELECT link, minute, people + 0 AS people, bots + 0 AS bots FROM rollups
             WHERE facet = 0 AND ({rollups} OR {links} AND span = 1 AND {whole} AND NOT {quarters})"
        )
    }

    /// Returns the condition for the rollups of whole days, and of the whole quarter hours beside
    /// them.
    pub fn in_rollups(&self, of: &str) -> String {
        let (links, quarters, days) = (self.links(), among(of, "quarters"), among(of, "days"));
        format!("{links} AND (span = 1440 AND {days} OR span = 15 AND {quarters} AND NOT {days})")
    }

    /// Returns the condition for the raw clicks that the rollups leave out.
    pub fn in_raw(&self) -> String {
        let filters = self.request.filters.iter().enumerate();
        let filters: String = filters
            .map(|(n, (of, _))| format!(" AND lower(`{}`) = {{filter_{n}:String}}", of.name))
            .collect();
        let (whole, quarters) = (among("period", "whole"), among("period", "quarters"));
        format!("{} AND {whole} AND NOT {quarters}{filters}", self.links())
    }

    fn links(&self) -> &'static str {
        match self.selection {
            Some(_) => "link IN (SELECT link FROM selections WHERE id = {selection:UInt128})",
            None => "link IN {links:Array(UInt128)}",
        }
    }
}

fn among(of: &str, name: &str) -> String {
    format!("(minute >= {{{of}_{name}_start:UInt32}} AND minute < {{{of}_{name}_end:UInt32}})")
}

/// Returns the spans of the whole period, and those of the series.
fn spans(request: &TallyQuery, raw_horizon: Minute) -> (Spans, Spans) {
    let (mut edges, last) = (request.edges.clone(), request.edges.len() - 1);
    if !request.filters.is_empty() {
        let spans = Spans::by_the_minute(edges[0].max(raw_horizon)..edges[last]);
        return (spans.clone(), spans);
    }
    // Without its raw clicks, a quarter hour can only be taken whole.
    if edges[0] < edges[last] {
        if edges[0] < raw_horizon {
            edges[0] -= edges[0] % QUARTER;
        }
        if edges[last] - edges[last] % QUARTER < raw_horizon {
            edges[last] = edges[last].next_multiple_of(QUARTER);
        }
    }
    (Spans::between(&[edges[0], edges[last]]), Spans::between(&edges))
}

async fn select(db: &Db, request: &TallyQuery) -> Result<u128> {
    #[derive(Row, Serialize)]
    struct Selected {
        id: u128,
        link: u128,
    }
    let id = u128::from_be_bytes(BatchId::generate().to_bytes());
    let rows = request.links.iter().map(|&link| Selected { id, link: ids::of_link(link) });
    db.insert("selections", &rows.collect::<Vec<_>>()).await.map(|()| id)
}
