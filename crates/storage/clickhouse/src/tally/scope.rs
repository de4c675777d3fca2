//! Builds the conditions that select a report's rows. Every value in them is a bound parameter.

use std::ops::Range;

use clickhouse::query::Query;
use hopwell_core::tally::{Minute, TallyQuery};

use crate::{
    db::{Db, Result},
    selection::Selection,
    spans::{QUARTER, Spans},
};

pub(super) struct Scope<'a> {
    db: &'a Db,
    request: &'a TallyQuery,
    pub selection: Selection<'a>,
    period: Spans,
    /// The same minutes, in spans that each lie within a bucket.
    series: Spans,
}

impl<'a> Scope<'a> {
    pub async fn new(db: &'a Db, request: &'a TallyQuery, raw_horizon: Minute) -> Result<Self> {
        let (period, series) = spans(request, raw_horizon);
        let since = period.whole.start;
        let selection = Selection::new(db, &request.scope, &request.filters, since).await?;
        Ok(Self { db, request, selection, period, series })
    }

    pub fn query(&self, sql: &str) -> Query {
        let mut query = self.db.query(sql).param("max_rows", self.request.max_rows.max(1) as u64);
        for (Spans { whole, quarters, days }, of) in
            [(&self.period, "period"), (&self.series, "series")]
        {
            for (name, range) in [("whole", whole), ("quarters", quarters), ("days", days)] {
                query = query.param(&format!("{of}_{name}_start"), range.start);
                query = query.param(&format!("{of}_{name}_end"), range.end);
            }
        }
        self.selection.bind(query)
    }

    pub fn whole(&self) -> &Range<Minute> {
        &self.period.whole
    }

    /// Returns a query for the rollups' `link`, `minute`, `people` and `bots`. `of` is `period` or `series`.
    pub fn totals(&self, of: &str) -> String {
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
        let (whole, quarters) = (among("period", "whole"), among("period", "quarters"));
        format!("{} AND {whole} AND NOT {quarters}{}", self.links(), self.selection.filters())
    }

    /// Returns the condition for the raw clicks that the rollups cover.
    pub fn under_rollups(&self) -> String {
        format!("{} AND {}", self.links(), among("period", "quarters"))
    }

    fn links(&self) -> &'static str {
        self.selection.links()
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
