//! Answers a query for single clicks.
//!
//! It reads ever longer spans of time, backwards, until the page is full. So a busy link or workspace
//! needs only its last minutes, and a quiet one has few clicks to read.

use std::ops::Range;

use clickhouse::Row;
use hopwell_core::{
    Traits,
    tally::{ClickCursor, ClickPage, ClickQuery, ListedClick, Minute},
};
use serde::Deserialize;

use crate::{
    db::{Db, Result},
    ids, links,
    selection::Selection,
};

const FIRST_SPAN: Minute = 2;
const GROWTH: Minute = 32;

#[derive(Row, Deserialize)]
struct Found {
    minute: Minute,
    link: u128,
    arrival: u64,
    is_bot: bool,
    /// Its value in each dimension.
    traits: Vec<String>,
}

pub(crate) async fn page(db: &Db, query: &ClickQuery, raw_horizon: Minute) -> Result<ClickPage> {
    let latest: Minute =
        db.query("SELECT toUInt32(max(last_minute)) FROM links").fetch_one().await?;
    let last = query.before.map_or(latest, |cursor| cursor.minute.min(latest));
    let start = query.period.start.max(raw_horizon);
    let (mut end, mut span) = (query.period.end.min(last.saturating_add(1)), FIRST_SPAN);
    let mut found = Vec::new();
    // One click more than the page shows whether there is a next page.
    while start < end && found.len() <= query.limit {
        let minutes = end.saturating_sub(span).max(start)..end;
        (end, span) = (minutes.start, span.saturating_mul(GROWTH));
        found.extend(within(db, query, minutes, query.limit - found.len()).await?);
    }
    let has_more = found.len() > query.limit;
    found.truncate(query.limit);
    let next = cursor(&found, query.before).filter(|_| has_more);

    let mut wanted = Vec::from_iter(found.iter().map(|click| ids::link(click.link)));
    wanted.dedup();
    let keys = links::keys(db, &wanted).await?;
    let listed = |Found { minute, link, is_bot, traits: values, .. }| {
        let mut traits = Traits::default();
        db.dimensions.iter().zip(values).for_each(|(&of, value)| traits[of] = value.into());
        Some(ListedClick { link: keys.get(&ids::link(link))?.clone(), minute, is_bot, traits })
    };
    Ok(ClickPage { clicks: found.into_iter().filter_map(listed).collect(), next })
}

/// Returns up to one click more than `room`.
async fn within(
    db: &Db,
    query: &ClickQuery,
    minutes: Range<Minute>,
    room: usize,
) -> Result<Vec<Found>> {
    let selection = Selection::new(db, &query.scope, &query.filters, minutes.start).await?;
    if selection.links.is_empty() {
        return Ok(Vec::new());
    }
    // Clicks with the same arrival are ordered by their contents, so that a cursor can count them. It
    // skips none if its link has left the scope since.
    let sql = format!(
        "SELECT minute, link, arrival, is_bot, [{values}] AS traits FROM clicks
         WHERE {links} AND minute >= {{start:UInt32}} AND minute < {{end:UInt32}}{filters}
           AND (minute, link, arrival) <= ({{minute:UInt32}}, {{link:UInt128}}, {{arrival:UInt64}})
         ORDER BY minute DESC, link DESC, arrival DESC, visitor, is_bot, {columns}
         LIMIT {{limit:UInt64}} OFFSET (
             SELECT least(count(), {{listed:UInt32}}) FROM clicks
             WHERE {links} AND minute = {{minute:UInt32}} AND link = {{link:UInt128}}
               AND arrival = {{arrival:UInt64}}{filters})",
        values = db.list(|dimension| format!("toString(`{}`)", dimension.name)),
        links = selection.links(),
        filters = selection.filters(),
        columns = db.dimension_columns(),
    );
    let (minute, link, arrival, listed) = match query.before {
        Some(at) if minutes.contains(&at.minute) => {
            (at.minute, ids::of_link(at.link), at.arrival, at.listed)
        }
        _ => (Minute::MAX, 0, 0, 0),
    };
    let statement = (selection.bind(db.query(&sql)))
        .param("start", minutes.start)
        .param("end", minutes.end)
        .param("minute", minute)
        .param("link", link)
        .param("arrival", arrival)
        .param("limit", (room as u64).saturating_add(1))
        .param("listed", listed);
    Ok(statement.fetch_all().await?)
}

fn cursor(page: &[Found], before: Option<ClickCursor>) -> Option<ClickCursor> {
    let &Found { minute, link, arrival, .. } = page.last()?;
    let alike = page
        .iter()
        .filter(|it| (it.minute, it.link, it.arrival) == (minute, link, arrival))
        .count();
    let link = ids::link(link);
    let earlier = before.filter(|it| (it.minute, it.link, it.arrival) == (minute, link, arrival));
    let listed = earlier.map_or(0, |it| it.listed).saturating_add(alike as u32);
    Some(ClickCursor { minute, link, arrival, listed })
}
