//! Writes clicks straight into the first release's tables, without rollups. Every build can open
//! those, and a later one migrates them as it would after an upgrade.

use std::{fs, io::Write, path::Path};

use anyhow::Result;
use hopwell_click_format::{chunks::Chunk, magnitude};
use hopwell_core::{LinkRef, OwnerId};
use reqwest::Url;
use rusqlite::{Connection, params};

use super::clicks::{LinkRow, Year};
use crate::bench::search::seed::psql;

const SQLITE: &str =
    include_str!("../../../../crates/storage/sqlite/migrations/clicks/001_initial.sql");
const POSTGRES: &str =
    include_str!("../../../../crates/storage/postgres/migrations/clicks/001_initial.sql");

/// Replaces the `clicks.db` of a data directory whose server has stopped.
pub fn write_sqlite(dir: &Path, year: &Year, links: &[LinkRef]) -> Result<()> {
    let path = dir.join("clicks.db");
    let id: i32 =
        Connection::open(&path)?.pragma_query_value(None, "application_id", |it| it.get(0))?;
    fs::remove_file(&path)?;
    let db = Connection::open(&path)?;
    db.execute_batch(&format!(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000;
         PRAGMA application_id = {id}; PRAGMA user_version = 1; BEGIN; {SQLITE}"
    ))?;
    let mut insert = db.prepare("INSERT INTO labels (number, text) VALUES (?, ?)")?;
    year.labels.iter().try_for_each(|(text, label)| insert.execute((label, text)).map(drop))?;
    insert = db.prepare("INSERT INTO links VALUES (?, ?, '', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)")?;
    for (index, link, LinkRow { counters, sealed, tail }) in clicked(year, links) {
        let (people, bots) = (counters.totals.people, counters.totals.bots);
        insert.execute(params![
            index + 1,
            link.id.to_bytes(),
            link.key.code.as_str(),
            link.owner.map(OwnerId::to_bytes),
            magnitude(people),
            people,
            bots,
            counters.first_minute,
            counters.last_minute,
            sealed,
            counters.days.to_bytes()?,
            tail,
        ])?;
    }
    insert = db.prepare("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)")?;
    for (index, Chunk { position, first_minute, last_minute, facts }) in &year.chunks {
        insert.execute((index + 1, position, first_minute, last_minute, facts))?;
    }
    Ok(db.execute_batch("COMMIT")?)
}

/// Replaces the tables of clicks in a database whose server has stopped. `dir` takes temporary files.
pub fn write_postgres(url: &Url, dir: &Path, year: &Year, links: &[LinkRef]) -> Result<()> {
    let reset = "SET client_min_messages = warning;
                 DROP TABLE IF EXISTS click_labels, click_new_referrers, click_links, click_blocks,
                                      click_batches, click_state, click_upkeep;
                 UPDATE hopwell_versions SET version = 1 WHERE part = 'clicks';";
    psql(url, &format!("{reset} {POSTGRES}"))?;
    let big = |number: u64| number.to_be_bytes();

    let mut rows = BinaryRows::new();
    for (text, &label) in &year.labels {
        rows.add(&[&big(label.into()), text.as_bytes(), text.to_ascii_lowercase().as_bytes()]);
    }
    rows.copy(url, dir, "click_labels (number, text, folded)")?;

    let mut rows = BinaryRows::new();
    for (_, link, LinkRow { counters, sealed, tail }) in clicked(year, links) {
        rows.add(&[
            &link.id.to_bytes(),
            b"",
            link.key.code.as_str().as_bytes(),
            &link.owner.map_or(Vec::new(), |owner| owner.to_bytes().into()),
            &magnitude(counters.totals.people).to_be_bytes(),
            &big(counters.totals.people),
            &big(counters.totals.bots),
            &big(0),
            &big(counters.first_minute.into()),
            &big(counters.last_minute.into()),
            &big(*sealed),
            &counters.days.to_bytes()?,
            tail,
            b"",
        ]);
    }
    rows.copy(url, dir, "click_links")?;

    let mut rows = BinaryRows::new();
    for (index, Chunk { position, first_minute, last_minute, facts }) in &year.chunks {
        let [first, last] = [first_minute, last_minute].map(|&minute| big(minute.into()));
        let (link, level) = (links[*index].id.to_bytes(), (-1_i32).to_be_bytes());
        rows.add(&[&link, &level, &big(*position), &first, &last, facts]);
    }
    rows.copy(url, dir, "click_blocks")
}

fn clicked<'a>(
    year: &'a Year,
    links: &'a [LinkRef],
) -> impl Iterator<Item = (usize, &'a LinkRef, &'a LinkRow)> {
    let all = (0..).zip(links).zip(&year.links).map(|((index, link), row)| (index, link, row));
    all.filter(|(.., row)| row.counters.recency() > 0)
}

/// Rows in the binary format of PostgreSQL's `COPY`.
struct BinaryRows(Vec<u8>);

impl BinaryRows {
    fn new() -> Self {
        Self([&b"PGCOPY\n\xFF\r\n\0"[..], &[0; 8]].concat())
    }

    fn add(&mut self, fields: &[&[u8]]) {
        self.0.extend_from_slice(&(fields.len() as i16).to_be_bytes());
        for field in fields {
            self.0.extend_from_slice(&(field.len() as i32).to_be_bytes());
            self.0.extend_from_slice(field);
        }
    }

    fn copy(mut self, url: &Url, dir: &Path, table: &str) -> Result<()> {
        self.0.extend_from_slice(&(-1_i16).to_be_bytes());
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(&self.0)?;
        psql(url, &format!("\\copy {table} FROM '{}' (FORMAT binary)", file.path().display()))
            .map(drop)
    }
}
