//! Searches in many links against a tenth of them, on SQLite and on PostgreSQL.

pub(super) mod seed;

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use seed::{Database, TAGGED_LINKS};
use serde_json::{Value, json};

use super::{
    Options,
    figures::{Target, spread},
    own_engines,
    results::{compare_figures, judge},
};
use crate::{
    hopwell::{Hopwell, client},
    sample::KEY,
};

const ROUNDS: usize = 31;
const BINNED_LINKS: usize = 20;
const POLL_EVERY: Duration = Duration::from_millis(100);

/// Each search with the number of links that it finds. The oldest link has the rare words.
const COMPLETE_SEARCHES: [(&str, &str, usize); 6] = [
    ("A rare word", "q=marmalade", 1),
    ("Part of a rare word", "q=rmalad", 1),
    ("A word that finds nothing", "q=zucchini", 0),
    ("A rare word of two characters", "q=東京", 1),
    ("A rare word and a common one", "q=example+marmalade", 1),
    ("A rare word, by clicks", "q=marmalade&sort=clicks", 1),
];

struct Sample {
    server: Hopwell,
    /// This field is after `server`, so that the server stops before its data is removed.
    _database: Database,
    links: f64,
    seconds_to_index: f64,
    index_bytes: f64,
}

pub async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let links = options.search_links;
    compare("SQLite", program, dir, links, |dir| Ok(Database::sqlite(dir))).await?;
    let on_postgres = compare("PostgreSQL", program, dir, links / 10, |_| Database::postgres());
    own_engines::with(&["postgres"], on_postgres).await
}

async fn compare(
    engine: &str,
    program: &Path,
    dir: &Path,
    links: u32,
    empty: fn(&Path) -> Result<Database>,
) -> Result<()> {
    let make = async |links| {
        eprintln!("Seeding and indexing {links} links on {engine}");
        let dir = dir.join(format!("search-{engine}-{links}"));
        fs::create_dir(&dir)?;
        Sample::make(program, &dir, empty(&dir)?, links).await
    };
    let (small, large) = (make(links / 10).await?, make(links).await?);
    let time = async |query: &str, expected: usize| {
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            rounds.push((large.list(query, expected).await?, small.list(query, expected).await?));
        }
        anyhow::Ok(rounds)
    };
    println!("| {engine} | {links} links | {} | Ratio (range) | Target |", links / 10);
    println!("|---|---|---|---|---|");
    let mut slowest = 0.0f64;
    for (name, query, expected) in COMPLETE_SEARCHES {
        let rounds = time(query, expected).await?;
        slowest = slowest.max(spread(rounds.iter().map(|(large, _)| *large))[1]);
        compare_figures(&format!("{name}, ms"), rounds.into_iter(), Target::AtMost(2.0));
    }
    judge("The slowest of these, ms", slowest, 2, Target::AtMost(50.0));
    for (name, query, expected) in [
        ("A number whose trigrams are all common, ms", "q=/1234/", 1),
        ("A word that fills a page, ms", "q=articles&limit=100", 100),
        ("The 1,000 links of a tag, ms", "tag=spring&limit=1000", TAGGED_LINKS as usize),
        ("The 20 links in the bin, ms", "status=in_bin", BINNED_LINKS),
    ] {
        compare_figures(name, time(query, expected).await?.into_iter(), Target::None);
    }
    let row = |name, figure: fn(&Sample) -> f64| {
        compare_figures(name, [(figure(&large), figure(&small))].into_iter(), Target::None);
    };
    row("Indexing the existing links, s", |sample| sample.seconds_to_index);
    row("The index's disk per link, bytes", |sample| sample.index_bytes / sample.links);
    println!();
    Ok(())
}

impl Sample {
    async fn make(program: &Path, dir: &Path, database: Database, links: u32) -> Result<Self> {
        let setting = database.setting();
        let settings = Vec::from_iter(setting.as_deref().into_iter().chain(["--backup-dir=none"]));
        // The first start makes the tables, and the first link names the workspace.
        let server = Hopwell::start(program, dir, &settings).await?;
        let create = client()?.post(format!("{}/api/v1/links", server.url)).bearer_auth(KEY);
        create
            .json(&json!({ "long_url": "https://example.com/" }))
            .send()
            .await?
            .error_for_status()?;
        drop(server);
        database.seed(links)?;

        let server = Hopwell::start(program, dir, &settings).await?;
        // On PostgreSQL, the lease of the node that was killed has to lapse first.
        until_set(&server, "hopwell_leader").await?;
        let began = Instant::now();
        until_set(&server, "hopwell_search_index_complete").await?;
        let (seconds_to_index, index_bytes) =
            (began.elapsed().as_secs_f64(), database.index_bytes()?);
        let sample = Self {
            server,
            _database: database,
            links: links.into(),
            seconds_to_index,
            index_bytes,
        };
        sample.fill_bin().await.map(|()| sample)
    }

    /// The links also stay in the index's queue, as some do on any server that is in use.
    async fn fill_bin(&self) -> Result<()> {
        let page: Value = self.get("q=autumn&limit=100").await?.parse()?;
        let links = page["links"].as_array().context("that is no list")?;
        for code in links.iter().filter_map(|link| link["short_code"].as_str()).take(BINNED_LINKS) {
            let url = format!("{}/api/v1/links/{code}?bin=true", self.server.url);
            client()?.delete(url).bearer_auth(KEY).send().await?.error_for_status()?;
        }
        Ok(())
    }

    /// Returns the milliseconds that a first page takes. A page that is not full must be the last.
    async fn list(&self, query: &str, expected: usize) -> Result<f64> {
        let request = self.request(query)?;
        let began = Instant::now();
        let page = request.send().await?.error_for_status()?.bytes().await?;
        let milliseconds = began.elapsed().as_secs_f64() * 1e3;
        let page: Value = serde_json::from_slice(&page)?;
        let (found, cursor) = (page["links"].as_array().map_or(0, Vec::len), &page["next_cursor"]);
        let is_complete = cursor.is_null() || query.ends_with(&format!("limit={found}"));
        ensure!(found == expected && is_complete, "{query} gave {found} links and cursor {cursor}");
        Ok(milliseconds)
    }

    async fn get(&self, query: &str) -> Result<String> {
        Ok(self.request(query)?.send().await?.error_for_status()?.text().await?)
    }

    fn request(&self, query: &str) -> Result<reqwest::RequestBuilder> {
        Ok(client()?.get(format!("{}/api/v1/links?{query}", self.server.url)).bearer_auth(KEY))
    }
}

async fn until_set(server: &Hopwell, gauge: &str) -> Result<()> {
    while server.metric(gauge).await? == 0 {
        tokio::time::sleep(POLL_EVERY).await;
    }
    Ok(())
}
