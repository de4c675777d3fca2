//! Writes links straight into the tables. To the server they are data from before it had an index.

use std::{
    collections::HashSet,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use hopwell_testkit::engines::unique;
use reqwest::Url;

use crate::bench::own_engines;

pub const TAGGED_LINKS: u32 = 1_000;
const VOCABULARY: usize = 20_000;
/// The rows of the table `words`. A common word has many.
const SLOTS: usize = 65_521;
/// Each letter is here about as often as in English.
const LETTERS: &[u8] = b"eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnssssssrrrrrrhhhhhllll\
                         ddddcccuuummmffppggwwyybbvkxjqz";

const SQLITE: &str = "
    INSERT INTO links (domain, code, origin, id, version, created_at, owner, long_url, title, tags,
                       paused, redirect_status, clicks_taken)
    SELECT '', code, 0, unhex(printf('%032x', n)), 1, second * 1000000,
           (SELECT owner FROM links WHERE row = 1), url, title, tags, 0, 302, 0 FROM sample;
    INSERT INTO link_tags SELECT row, tags ->> 0, owner, created_at, id FROM links
    WHERE tags IS NOT NULL;";

const POSTGRES: &str = "
    INSERT INTO links (domain, code, origin, id, version, created_at, owner, clicks_taken, body)
    SELECT '', sample.code, 0, decode(hex, 'hex'), 1, second * 1000000, first.owner, 0,
           json_strip_nulls(json_build_object(
               'format', 1, 'id', hex::uuid, 'origin', 0, 'version', 1,
               'created_at', to_timestamp(second), 'owner', encode(first.owner, 'hex')::uuid,
               'long_url', url, 'title', title, 'tags', tags::json, 'paused', false,
               'redirect_status', 302))
    FROM sample, lpad(to_hex(n), 32, '0') AS hex, (SELECT owner FROM links LIMIT 1) AS first;
    INSERT INTO link_tags
    SELECT domain, code, convert_to(body::json -> 'tags' ->> 0, 'UTF8'), owner, created_at, id
    FROM links WHERE body LIKE '%\"tags\":%';
    TRUNCATE search_segments, search_pages;
    VACUUM ANALYZE links, link_tags;
    CHECKPOINT;";

pub enum Database {
    /// The data directory.
    Sqlite(PathBuf),
    Postgres(Url),
}

impl Database {
    pub fn sqlite(dir: &Path) -> Self {
        Self::Sqlite(dir.join("hopwell-data"))
    }

    pub fn postgres() -> Result<Self> {
        let name = unique("bench");
        psql(&own_engines::url("postgres", "postgres")?, &format!("CREATE DATABASE {name}"))?;
        own_engines::url("postgres", &name).map(Self::Postgres)
    }

    pub fn setting(&self) -> Option<String> {
        let Self::Postgres(url) = self else { return None };
        Some(format!("--database={url}"))
    }

    /// Adds links to the workspace of the one link that exists, and removes the index.
    pub fn seed(&self, links: u32) -> Result<()> {
        let sample = sample(links);
        match self {
            Self::Sqlite(dir) => {
                let settings = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -1000000";
                let db = rusqlite::Connection::open(dir.join("hopwell.db"))?;
                let no_index = "DELETE FROM checkpoints WHERE name = 'search-stamp'";
                Ok(db.execute_batch(&format!("{settings}; {sample}; {SQLITE} {no_index}"))?)
            }
            Self::Postgres(url) => psql(url, &format!("{sample}; {POSTGRES}")).map(drop),
        }
    }

    pub fn index_bytes(&self) -> Result<f64> {
        Ok(match self {
            Self::Sqlite(dir) => {
                let db = rusqlite::Connection::open(dir.join("search.db"))?;
                let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
                db.query_one(size, [], |row| row.get(0))?
            }
            Self::Postgres(url) => {
                psql(url, "SELECT pg_total_relation_size('search_pages')")?.trim().parse()?
            }
        })
    }
}

impl Drop for Database {
    /// The links take gigabytes.
    fn drop(&mut self) {
        let _ = match self {
            Self::Sqlite(dir) => fs::remove_dir_all(dir).map_err(Into::into),
            Self::Postgres(url) => own_engines::url("postgres", "postgres").and_then(|server| {
                psql(&server, &format!("DROP DATABASE {} (FORCE)", &url.path()[1..])).map(drop)
            }),
        };
    }
}

/// Returns SQL for both engines that defines the view `sample`, with one row for each link.
fn sample(links: u32) -> String {
    let digits = "'0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'";
    let digit = |place| {
        format!(
            "substr({digits}, CAST(n * 834598743421 / {} % 62 + 1 AS int), 1)",
            62u64.pow(place)
        )
    };
    let code = Vec::from_iter((0..7).map(digit)).join(" || ");
    let [a, b, c, d] = [1_000_003, 1_299_709, 1_500_007, 1_700_021].map(|prime| {
        format!("(SELECT word FROM words WHERE slot = (n * n % {prime} * 7919 + n) % {SLOTS})")
    });
    let (words, tag_every) = (words().join(", "), links / TAGGED_LINKS);
    format!(
        "CREATE TEMP TABLE words (slot integer PRIMARY KEY, word text);
         INSERT INTO words VALUES {words};
         CREATE TEMP VIEW sample AS
         WITH RECURSIVE numbers (n) AS (
             SELECT CAST(1 AS bigint) UNION ALL SELECT n + 1 FROM numbers WHERE n < {links}
         )
         SELECT n, {code} AS code, 1700000000 + n * 3 AS second,
                'https://www.example.com/articles/' || n || '/' || {a} || '-' || {b}
                    || '?utm_source=news' AS url,
                CASE WHEN n = 1 THEN 'Marmalade 東京タワー' ELSE {c} || ' ' || {d} END AS title,
                CASE n % {tag_every} WHEN 0 THEN '[\"spring\"]' WHEN 1 THEN '[\"autumn\"]' END AS tags
         FROM numbers"
    )
}

/// Returns the rows of `words`: made-up words, whose frequencies follow Zipf's law.
fn words() -> Vec<String> {
    let (mut rng, mut vocabulary) = (fastrand::Rng::with_seed(1), Vec::new());
    let mut seen = HashSet::new();
    while vocabulary.len() < VOCABULARY {
        let letters =
            (0..rng.usize(3..10)).map(|_| char::from(LETTERS[rng.usize(..LETTERS.len())]));
        let word = String::from_iter(letters);
        if seen.insert(word.clone()) {
            vocabulary.push(word);
        }
    }
    let rank = |slot| (VOCABULARY as f64).powf(slot as f64 / SLOTS as f64) as usize - 1;
    (0..SLOTS).map(|slot| format!("({slot}, '{}')", vocabulary[rank(slot)])).collect()
}

pub fn psql(url: &Url, sql: &str) -> Result<String> {
    let mut psql = Command::new("psql");
    psql.args(["--quiet", "--tuples-only", "--set=ON_ERROR_STOP=1", url.as_str()]);
    psql.env("PGCLIENTENCODING", "UTF8");
    let mut psql = psql.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    psql.stdin.take().context("psql has no input")?.write_all(sql.as_bytes())?;
    let output = psql.wait_with_output()?;
    ensure!(output.status.success(), "psql failed");
    Ok(String::from_utf8(output.stdout)?)
}
