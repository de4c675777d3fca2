//! A server with seeded links and clicks, on SQLite or on PostgreSQL.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use hopwell_core::{LinkId, LinkKey, LinkRef, OwnerId};
use rusqlite::Connection;

use super::{clicks::Year, old_tables};
use crate::{
    bench::search::seed::{Database, psql},
    hopwell::{self, Hopwell, client},
    sample::KEY,
};

pub const ENGINES: [&str; 2] = ["SQLite", "PostgreSQL"];
const WATCH: Duration = Duration::from_secs(2);

pub struct Deployment {
    program: PathBuf,
    dir: PathBuf,
    pub database: Database,
}

impl Deployment {
    /// Makes a deployment with one link, in a new directory.
    pub async fn new(program: &Path, dir: PathBuf, engine: &str) -> Result<Self> {
        fs::create_dir(&dir)?;
        let database =
            if engine == "SQLite" { Database::sqlite(&dir) } else { Database::postgres()? };
        let deployment = Self { program: program.canonicalize()?, dir, database };
        deployment.serve(&[]).await?.create_links(1).await?;
        Ok(deployment)
    }

    pub async fn serve(&self, more: &[&str]) -> Result<Hopwell> {
        let own = self.database.setting();
        let settings = Vec::from_iter(own.as_deref().into_iter().chain(more.iter().copied()));
        Hopwell::start(&self.program, &self.dir, &settings).await
    }

    /// Returns all links, in the order of their ids.
    pub fn links(&self) -> Result<Vec<LinkRef>> {
        let select = |id, owner| {
            format!("SELECT {id} || ' ' || {owner} || ' ' || code FROM links ORDER BY id")
        };
        let lines: Vec<String> = match &self.database {
            Database::Sqlite(dir) => {
                let db = Connection::open(dir.join("hopwell.db"))?;
                let mut statement = db.prepare(&select("hex(id)", "hex(owner)"))?;
                statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?
            }
            Database::Postgres(url) => {
                let rows = psql(url, &select("encode(id, 'hex')", "encode(owner, 'hex')"))?;
                rows.trim().lines().map(String::from).collect()
            }
        };
        let link = |line: &String| {
            let mut words = line.split_whitespace();
            let mut id = || Some(u128::from_str_radix(words.next()?, 16).ok()?.to_be_bytes());
            let (id, owner) = (LinkId::from_bytes(id()?), Some(OwnerId::from_bytes(id()?)));
            Some(LinkRef { id, key: LinkKey::from_stored("", words.next()?), owner })
        };
        lines.iter().map(link).collect::<Option<_>>().context("a link cannot be read")
    }

    /// Stores the clicks, starts a server, and waits until it has finished its background work.
    pub async fn serve_with_clicks(&self, year: &Year, links: &[LinkRef]) -> Result<Hopwell> {
        match &self.database {
            Database::Sqlite(dir) => old_tables::write_sqlite(dir, year, links)?,
            Database::Postgres(url) => old_tables::write_postgres(url, &self.dir, year, links)?,
        }
        let server = self.serve(&[]).await?;
        self.until_quiet(&server).await?;
        if let Database::Postgres(url) = &self.database {
            psql(url, "VACUUM ANALYZE; CHECKPOINT")?;
        }
        Ok(server)
    }

    async fn until_quiet(&self, server: &Hopwell) -> Result<()> {
        let mut quiet_watches = 0;
        while quiet_watches < 3 {
            let before = server.process.cpu_time()?;
            tokio::time::sleep(WATCH).await;
            let is_idle = server.process.cpu_time()? - before < WATCH / 30;
            quiet_watches =
                if is_idle && !self.has_work_on_postgres()? { quiet_watches + 1 } else { 0 };
        }
        Ok(())
    }

    /// A node on PostgreSQL can be idle while it waits for a statement, or to become the leader.
    fn has_work_on_postgres(&self) -> Result<bool> {
        let Database::Postgres(url) = &self.database else { return Ok(false) };
        let finds = |rows: &str| {
            anyhow::Ok(!psql(url, &format!("SELECT 1 FROM {rows}"))?.trim().is_empty())
        };
        let slow = "pg_stat_activity WHERE datname = current_database() AND state = 'active'
                    AND query_start < now() - interval '20 ms' AND pid <> pg_backend_pid()";
        let can_rebuild = finds("hopwell_versions WHERE part = 'clicks' AND version >= 3")?;
        Ok(finds(slow)? || can_rebuild && finds("click_upkeep WHERE NOT is_rebuilt")?)
    }

    pub fn click_megabytes(&self) -> Result<f64> {
        let bytes: f64 = match &self.database {
            Database::Sqlite(dir) => fs::metadata(dir.join("clicks.db"))?.len() as f64,
            Database::Postgres(url) => {
                psql(url, "SELECT pg_total_relation_size('click_blocks')")?.trim().parse()?
            }
        };
        Ok(bytes / 1e6)
    }
}

/// Returns a report's duration in milliseconds, and its count of clicks.
pub async fn time_report(server: &Hopwell, route: &str) -> Result<(f64, u64)> {
    let request = client()?.get(format!("{}/api/v1/{route}", server.url)).bearer_auth(KEY);
    let began = Instant::now();
    let body = request.send().await?.bytes().await?;
    let milliseconds = began.elapsed().as_secs_f64() * 1e3;
    Ok((milliseconds, hopwell::clicks_in(&serde_json::from_slice(&body)?)?))
}

/// Lets two servers take turns at a report, and returns their times. Both must count the same clicks.
pub async fn take_turns(reports: [(&Hopwell, &str); 2], rounds: usize) -> Result<Vec<(f64, f64)>> {
    let ([(one, route), (other, other_route)], mut times) = (reports, Vec::new());
    for _ in 0..rounds {
        let (a, b) = (time_report(one, route).await?, time_report(other, other_route).await?);
        ensure!(a.1 == b.1 && a.1 > 0, "{route} has {} and {} clicks", a.1, b.1);
        times.push((a.0, b.0));
    }
    Ok(times)
}
