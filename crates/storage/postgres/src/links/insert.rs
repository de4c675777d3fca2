//! One statement that stores entries with their indexes, history and notices, if they are absent.

use std::collections::HashSet;

use crate::pool::{Columns, Connection, Params, Pool, bigint, column};
use hopwell_core::{
    Change, Entry, FurtherAlias, Link, LinkKey, Origin, Tombstone,
    ports::{ConflictRule, Record, Revision, StoreResult, Write},
};
use jiff::Timestamp;

use super::{
    rounds::MAX_AT_ONCE,
    rows::{change_column, owner_column, tag_columns},
};

/// The unique indexes decide between racing writers. The check of `folded` is for a code that is
/// not an alias. If it misses a racing alias, the result is as if the alias came second, which is
/// allowed. `OFFSET 0` keeps that check an index probe, as in [`super::reads`].
const INSERT: &str = "
    WITH stored AS (
        INSERT INTO links
        SELECT d, c, origin, CASE WHEN origin = 1 THEN f END, fate, id, version, created_at, owner,
               retained_from, clicks_taken, body
        FROM unnest($1::text[], $2::text[], $3::smallint[], $4::text[], $5::smallint[], $6::bytea[],
                    $7::bigint[], $8::bigint[], $9::bytea[], $10::bigint[], $11::bigint[],
                    $12::text[])
            AS new(d, c, origin, f, fate, id, version, created_at, owner, retained_from,
                   clicks_taken, body)
        WHERE NOT ($13 AND EXISTS (
            SELECT FROM links WHERE folded = f AND domain IS NOT DISTINCT FROM d OFFSET 0
        ))
        ON CONFLICT DO NOTHING
        RETURNING domain, code, origin, id, version, created_at, owner
    ), details AS (
        SELECT stored.*, tag, mark, changed_to, change FROM stored FULL JOIN
            unnest($15::text[], $16::text[], $17::bytea[], $18::text[], $19::bigint[], $20::text[])
            AS detail(d, c, tag, mark, changed_to, change) ON domain = d AND code = c
    ), tagged AS (
        INSERT INTO link_tags SELECT domain, code, tag, owner, created_at, id FROM details
        WHERE tag IS NOT NULL AND code IS NOT NULL ON CONFLICT DO NOTHING
    ), marked AS (
        INSERT INTO link_marks SELECT domain, code, mark, created_at, id FROM details
        WHERE mark IS NOT NULL AND code IS NOT NULL ON CONFLICT DO NOTHING
    ), recorded AS (
        INSERT INTO link_history SELECT domain, code, changed_to, change FROM details
        WHERE change IS NOT NULL AND code IS NOT NULL
    ), queued AS (
        INSERT INTO search_queue SELECT created_at, id, version, owner, domain, code FROM stored
        WHERE id IS NOT NULL ON CONFLICT DO NOTHING
    ), told AS (
        INSERT INTO notices (domain, code, revision)
        SELECT domain, code, coalesce(version, $21) FROM stored WHERE $14 AND origin <> 0
    )
    SELECT domain, code FROM stored";

/// Returns the keys that were stored. No two of the links may differ only by letter case.
pub(super) async fn new_links(
    pool: &Pool,
    links: &[&Link],
    rule: ConflictRule,
) -> StoreResult<HashSet<LinkKey>> {
    let mut batch = Batch::default();
    for link in links {
        batch.add_link(link, link.origin, link.first_change().as_slice())?;
    }
    batch.insert(&pool.get().await?, rule, Notices::Write).await
}

/// Returns the keys that were stored. No two of the records may have the same key.
pub(super) async fn records(
    connection: &Connection,
    records: &[&Record],
) -> StoreResult<HashSet<LinkKey>> {
    let mut batch = Batch::default();
    for Record { entry, origin, history } in records {
        match entry {
            Entry::Live(link) => batch.add_link(link, *origin, history)?,
            Entry::Tombstone(..) | Entry::Alias(..) => {
                batch.entries.push(Row::without_link(entry, *origin));
            }
            Entry::Damaged(link) => return Err(link.error()),
        }
    }
    batch.insert(connection, ConflictRule::ExactSpelling, Notices::Skip).await
}

/// Returns the number of tombstones that were stored.
pub(super) async fn tombstones(pool: &Pool, tombstones: &[Tombstone]) -> StoreResult<u64> {
    let mut stored = 0;
    for some in tombstones.chunks(MAX_AT_ONCE) {
        let entries = Vec::from_iter(some.iter().map(|one| (one.entry(), one.origin)));
        let entries = column(&entries, |(entry, origin)| Row::without_link(entry, *origin));
        let batch = Batch { entries, details: Vec::new() };
        stored += batch
            .insert(&pool.get().await?, ConflictRule::ExactSpelling, Notices::Write)
            .await?
            .len();
    }
    Ok(stored as u64)
}

pub(super) async fn alias(pool: &Pool, alias: &FurtherAlias) -> StoreResult<Write> {
    let entry = alias.entry();
    let batch =
        Batch { entries: vec![Row::without_link(&entry, alias.origin)], details: Vec::new() };
    let stored =
        batch.insert(&pool.get().await?, ConflictRule::AnySpelling, Notices::Write).await?;
    Ok(Write::applied_if(!stored.is_empty()))
}

/// Whether an insert adds notices to the change feed.
#[derive(PartialEq)]
enum Notices {
    Write,
    Skip,
}

#[derive(Default)]
struct Batch<'a> {
    entries: Vec<Row<'a>>,
    /// Tags, marks and history are in one list, so that one join finds those whose links were
    /// stored. A full join is used because it is never a nested loop, which a plan for ten rows
    /// would use for thousands too.
    details: Vec<(&'a LinkKey, Detail<'a>)>,
}

struct Row<'a> {
    key: &'a LinkKey,
    origin: Origin,
    /// The fate of an entry without a link, and the code that a further alias points to.
    fate: Option<(u8, Option<&'a str>)>,
    live: Option<Live<'a>>,
}

impl<'a> Row<'a> {
    fn without_link(entry: &'a Entry, origin: Origin) -> Self {
        Self { key: entry.key(), origin, fate: entry.fate_and_target(), live: None }
    }

    fn body(&self) -> Option<&str> {
        self.live.as_ref().map_or_else(|| self.fate?.1, |live| Some(&live.body))
    }
}

struct Live<'a> {
    link: &'a Link,
    clicks_taken: i64,
    body: String,
}

/// Exactly one of the three fields is set.
#[derive(Default)]
struct Detail<'a> {
    tag: Option<Vec<u8>>,
    mark: Option<&'a str>,
    change: Option<(i64, String)>,
}

impl<'a> Batch<'a> {
    fn add_link(&mut self, link: &'a Link, origin: Origin, history: &[Change]) -> StoreResult<()> {
        let key = &link.key;
        let live = Live { link, clicks_taken: bigint(link.clicks_taken)?, body: link.to_stored()? };
        self.entries.push(Row { key, origin, fate: None, live: Some(live) });
        let tags = tag_columns(link).map(|tag| Detail { tag: Some(tag), ..Detail::default() });
        let marks = link.marks().map(|m| Detail { mark: Some(m), ..Detail::default() });
        self.details.extend(tags.chain(marks).map(|detail| (key, detail)));
        for change in history {
            let change = Some((change.version.into(), change_column(change)?));
            self.details.push((key, Detail { change, ..Detail::default() }));
        }
        Ok(())
    }

    fn live<'b, T>(&'b self, value: impl Fn(&'b Live) -> T) -> Vec<Option<T>> {
        column(&self.entries, |row| row.live.as_ref().map(&value))
    }

    async fn insert(
        &self,
        connection: &Connection,
        rule: ConflictRule,
        notices: Notices,
    ) -> StoreResult<HashSet<LinkKey>> {
        let Self { entries, details } = self;
        let retained_from = |row: &Row| row.live.as_ref()?.link.retained_from();
        let params: Params = &[
            &column(entries, |row| row.key.domain.as_stored()),
            &column(entries, |row| row.key.code.as_str()),
            &column(entries, |row| i16::from(row.origin.to_stored())),
            &column(entries, |row| row.key.code.folded().to_string()),
            &column(entries, |row| row.fate.map(|(fate, _)| i16::from(fate))),
            &self.live(|live| live.link.id.to_bytes()),
            &self.live(|live| i64::from(live.link.version)),
            &self.live(|live| live.link.created_at.as_microsecond()),
            &self.live(|live| owner_column(live.link.owner)),
            &column(entries, |row| retained_from(row).map(Timestamp::as_microsecond)),
            &self.live(|live| live.clicks_taken),
            &column(entries, Row::body),
            &(rule == ConflictRule::AnySpelling),
            &(notices == Notices::Write),
            &column(details, |(key, _)| key.domain.as_stored()),
            &column(details, |(key, _)| key.code.as_str()),
            &column(details, |(_, detail)| &detail.tag),
            &column(details, |(_, detail)| detail.mark),
            &column(details, |(_, detail)| detail.change.as_ref().map(|(version, _)| version)),
            &column(details, |(_, detail)| detail.change.as_ref().map(|(_, change)| change)),
            &i64::from(Revision::TOMBSTONE.0),
        ];
        connection.query(INSERT, params).await?.iter().map(|row| row.link_key(0)).collect()
    }
}
