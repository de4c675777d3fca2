//! Times statistics and the home page with ten million clicks, against one million.

mod clicks;
pub(super) mod deployment;
pub(super) mod filtered;
mod old_tables;
pub(super) mod workspace;

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use reqwest::{RequestBuilder, header::SET_COOKIE};

use super::{
    client,
    figures::{Target, spread},
    hopwell::{self, Hopwell},
};
use crate::sample::{BUSIEST, EMAIL, KEY, PASSWORD};

const CLICKS: [u32; 2] = [1_000_000, 10_000_000];
const ROUNDS: usize = 31;

struct Sample {
    server: Hopwell,
    cookies: String,
    bytes_per_click: f64,
}

pub async fn run(program: &Path, dir: &Path) -> Result<()> {
    let generator = hopwell::build(&["--package=xtask"])?;
    let small = Sample::make(&generator, program, dir, CLICKS[0]).await?;
    let large = Sample::make(&generator, program, dir, CLICKS[1]).await?;
    let year = format!("from={}&tz=Europe/Berlin", days_ago(366));
    let stats = format!("api/v1/links/{BUSIEST}/stats");

    println!("| ms | 10 million | 1 million | Ratio | Target |\n|---|---|---|---|---|");
    for (name, path, has_target) in [
        ("A link's report, 30 days", stats.clone(), true),
        ("A link's report, the year", format!("{stats}?{year}"), true),
        ("Home page, newest first", "-/".to_owned(), true),
        ("Home page, most clicked first", "-/?sort=clicks".to_owned(), true),
        ("Everything's report, the year", format!("api/v1/stats?{year}"), false),
        ("A link's report by one country, 30 days", format!("{stats}?country=GB"), false),
        ("A link's report by one country, the year", format!("{stats}?{year}&country=GB"), false),
    ] {
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            rounds.push((large.milliseconds(&path).await?, small.milliseconds(&path).await?));
        }
        let [_, with_large, _] = spread(rounds.iter().map(|round| round.0));
        let [_, with_small, _] = spread(rounds.iter().map(|round| round.1));
        let [_, ratio, _] = spread(rounds.iter().map(|round| round.0 / round.1));
        let verdicts =
            [Target::AtMost(2.0).verdict(ratio), Target::AtMost(100.0).verdict(with_large)];
        let verdict = if has_target {
            format!("ratio {}; ms {}", verdicts[0], verdicts[1])
        } else {
            String::new()
        };
        println!("| {name} | {with_large:.1} | {with_small:.1} | {ratio:.2} | {verdict} |");
    }
    let (large, small) = (large.bytes_per_click, small.bytes_per_click);
    println!(
        "\nA million clicks take {large:.0} MB of disk in the larger sample, and {small:.0} MB in the smaller."
    );
    Ok(())
}

pub(super) fn days_ago(days: i64) -> String {
    (Timestamp::now() - SignedDuration::from_hours(days * 24)).strftime("%F").to_string()
}

/// Runs `cargo xtask sample`, in a release build.
pub(super) fn generate(generator: &Path, data: &Path, clicks: u32, shape: &[&str]) -> Result<()> {
    eprintln!("Making a link with {clicks} clicks");
    let mut sample = Command::new(generator);
    sample.args(["sample", &format!("--clicks={clicks}")]).args(shape).arg(data);
    ensure!(sample.stdout(Stdio::null()).status()?.success(), "the sample could not be made");
    Ok(())
}

impl Sample {
    async fn make(generator: &Path, program: &Path, dir: &Path, clicks: u32) -> Result<Self> {
        let dir = dir.join(clicks.to_string());
        let data = dir.join("hopwell-data");
        generate(generator, &data, clicks, &["--days=365", "--links=1000"])?;

        let server = Hopwell::start(program, &dir, &[]).await?;
        let cookies = sign_in(&server.url).await?;
        let mut sample = Self { server, cookies, bytes_per_click: 0.0 };
        let busiest = sample.clicks_of(&format!("links/{BUSIEST}/stats")).await?;
        ensure!(
            (busiest / f64::from(clicks) - 1.0).abs() < 0.01,
            "its report has {busiest} clicks"
        );
        let bytes = fs::metadata(data.join("clicks.db"))?.len();
        sample.bytes_per_click = bytes as f64 / sample.clicks_of("stats").await?;
        Ok(sample)
    }

    async fn clicks_of(&self, route: &str) -> Result<f64> {
        let request = self.get(&format!("api/v1/{route}?from={}", days_ago(366)))?;
        Ok(hopwell::clicks_in(&request.send().await?.json().await?)? as f64)
    }

    async fn milliseconds(&self, path: &str) -> Result<f64> {
        let (request, started) = (self.get(path)?, Instant::now());
        let answer = request.send().await?;
        let (status, text) = (answer.status(), answer.text().await?);
        let elapsed = started.elapsed();
        ensure!(status == 200 && text.contains(BUSIEST), "/{path} answered {status}");
        Ok(elapsed.as_secs_f64() * 1e3)
    }

    fn get(&self, path: &str) -> Result<RequestBuilder> {
        let request = client()?.get(format!("{}/{path}", self.server.url));
        Ok(request.bearer_auth(KEY).header("cookie", &self.cookies))
    }
}

/// Returns the session's cookies.
async fn sign_in(url: &str) -> Result<String> {
    let cookies = |answer: &reqwest::Response| {
        let lines = answer.headers().get_all(SET_COOKIE).iter().flat_map(|line| line.to_str());
        lines.flat_map(|line| line.split(';').next()).collect::<Vec<_>>().join("; ")
    };
    let url = format!("{url}/-/sign-in");
    let form = client()?.get(&url).send().await?;
    let (guest, page) = (cookies(&form), form.text().await?);
    let csrf = page.split("name=\"csrf\" value=\"").nth(1).and_then(|rest| rest.split('"').next());
    let fields = [("email", EMAIL), ("password", PASSWORD), ("csrf", csrf.context("no form")?)];
    let request = (client()?.post(&url).header("cookie", guest))
        .header("content-type", "application/x-www-form-urlencoded")
        .body(serde_urlencoded::to_string(fields)?);
    Ok(cookies(&request.send().await?))
}
