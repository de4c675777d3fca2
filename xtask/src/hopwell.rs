//! The server under test: a release build, with no limit on creating.

use std::{
    env,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    process::{Process, SERVER_CORE, TICK, free_address, on_core},
    sample::KEY,
};

pub const WITH_CLUSTER: [&str; 2] = ["--package=hopwell", "--features=cluster"];
const BATCH: usize = 1_000;
/// Batches overlap, so that the server need not wait for this program.
const BATCHES_AT_ONCE: usize = 3;
const QUIET_FOR: Duration = Duration::from_millis(1_500);
const QUIET_CPU: Duration = TICK.saturating_mul(2);

/// Makes a release build with these options of Cargo's, and returns the program.
pub fn build(options: &[&str]) -> Result<PathBuf> {
    let built = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--release", "--locked", "--message-format=json-render-diagnostics"])
        .args(options)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(built.status.success(), "the build failed");
    (serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>().flatten())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo named no executable")
}

/// Counts the clicks of people and bots together.
pub fn clicks_in(stats: &Value) -> Result<u64> {
    let counts = ["clicks", "bot_clicks"].map(|field| stats[field].as_u64());
    counts.into_iter().sum::<Option<_>>().with_context(|| format!("that is no report: {stats}"))
}

pub fn client() -> reqwest::Result<reqwest::Client> {
    let no_redirects = reqwest::redirect::Policy::none();
    reqwest::Client::builder().no_proxy().redirect(no_redirects).pool_max_idle_per_host(0).build()
}

pub struct Link {
    pub code: String,
    pub destination: String,
}

pub struct Hopwell {
    pub process: Process,
    pub address: SocketAddr,
    pub url: String,
}

impl Hopwell {
    pub async fn start(program: &Path, dir: &Path, settings: &[&str]) -> Result<Self> {
        Self::start_on(SERVER_CORE, program, dir, settings).await
    }

    pub async fn start_on(
        cores: &str,
        program: &Path,
        dir: &Path,
        settings: &[&str],
    ) -> Result<Self> {
        let mut command = on_core(cores, program);
        command.current_dir(dir);
        Self::serve(command, free_address()?, settings).await
    }

    pub async fn serve(mut program: Command, at: SocketAddr, settings: &[&str]) -> Result<Self> {
        program.args(["serve", "--admin-key", KEY]).args(settings);
        if !settings.iter().any(|setting| setting.starts_with("--create-rate=")) {
            program.arg("--create-rate=off");
        }
        Self::listen(&mut program, "--listen", at).await
    }

    pub async fn start_worker(program: &Path, settings: &[String]) -> Result<Self> {
        let mut command = on_core(SERVER_CORE, program);
        Self::listen(command.arg("worker").args(settings), "--worker-listen", free_address()?).await
    }

    async fn listen(command: &mut Command, flag: &str, address: SocketAddr) -> Result<Self> {
        command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command.arg("--log-level=warn").arg(format!("{flag}={address}"));
        Ok(Self {
            process: Process::start(command, address).await?,
            address,
            url: format!("http://{address}"),
        })
    }

    pub async fn until_ready(&self) -> Result<()> {
        let client = client()?;
        while client.get(format!("{}/-/ready", self.url)).send().await?.status() != 200 {
            tokio::time::sleep(TICK).await;
        }
        Ok(())
    }

    pub async fn create_links(&self, count: u32) -> Result<Vec<Link>> {
        let numbers = Vec::from_iter(0..count);
        let batches = stream::iter(numbers.chunks(BATCH)).map(|batch| self.create_batch(batch));
        batches.buffered(BATCHES_AT_ONCE).try_concat().await
    }

    async fn create_batch(&self, numbers: &[u32]) -> Result<Vec<Link>> {
        #[derive(Deserialize)]
        struct Answer {
            results: Vec<Created>,
        }
        #[derive(Deserialize)]
        struct Created {
            short_code: String,
        }
        let destinations = Vec::from_iter(numbers.iter().map(|n| {
            format!("https://www.example.com/articles/{n}/a-typical-title?utm_source=news")
        }));
        let bodies =
            Vec::from_iter(destinations.iter().map(|url| format!(r#"{{"long_url":"{url}"}}"#)));
        let request = client()?.post(format!("{}/api/v1/batch", self.url)).bearer_auth(KEY);
        let answer = request.body(format!(r#"{{"links":[{}]}}"#, bodies.join(","))).send().await?;
        let Answer { results } = answer.json().await.context("a link was not created")?;
        let link = |(made, destination): (Created, _)| Link { code: made.short_code, destination };
        Ok(results.into_iter().zip(destinations).map(link).collect())
    }

    /// Checks that the clicks were varied, and that every step of the pipeline had work to do.
    /// Returns the number of clicks.
    pub async fn check_analytics(&self) -> Result<u64> {
        let request = client()?.get(format!("{}/api/v1/stats", self.url)).bearer_auth(KEY);
        let stats: Value = request.send().await?.json().await?;
        for (dimension, least) in [("city", 100), ("referrer", 100), ("browser", 5)] {
            let rows = stats["breakdowns"][dimension].as_array().map_or(0, Vec::len);
            ensure!(rows >= least, "the report has {rows} rows for {dimension}");
        }
        clicks_in(&stats)
    }

    /// Thaws a frozen server for the work, and freezes it again.
    pub async fn awake<T>(&self, work: impl AsyncFnOnce(&Self) -> Result<T>) -> Result<T> {
        self.process.signal("CONT")?;
        let done = work(self).await;
        self.process.signal("STOP").and(done)
    }

    /// Waits until a server on SQLite has finished with every click.
    pub async fn drain(&self) -> Result<()> {
        let path = format!("/proc/{}/cwd/hopwell-data/clicks.db", self.process.id());
        let clicks = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        for _ in 0..600 {
            let cpu_before = self.process.cpu_time()?;
            tokio::time::sleep(QUIET_FOR).await;
            if self.process.cpu_time()? - cpu_before <= QUIET_CPU
                && !clicks.prepare("SELECT 1 FROM journal")?.exists([])?
                && self.clicks_waiting().await? == 0
            {
                let dropped = self.metric("hopwell_clicks_dropped_total").await?;
                ensure!(dropped == 0, "{dropped} clicks were dropped");
                return Ok(());
            }
        }
        bail!("the clicks did not drain")
    }

    pub async fn clicks_waiting(&self) -> Result<u64> {
        Ok(self.metric("hopwell_click_queue_depth").await?
            + self.metric("hopwell_click_spool_depth").await?)
    }

    /// The sum of the series that begin with `name`.
    pub async fn metric(&self, name: &str) -> Result<u64> {
        let request = client()?.get(format!("{}/-/metrics", self.url)).bearer_auth(KEY);
        let text = request.send().await?.text().await?;
        let family = name.split('{').next().unwrap_or(name);
        ensure!(text.contains(family), "there is no {family}");
        let values = text.lines().filter_map(|line| line.strip_prefix(name)?.rsplit(' ').next());
        Ok(values.map(str::parse::<u64>).sum::<Result<_, _>>()?)
    }
}
