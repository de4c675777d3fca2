//! Times a link's year in ClickHouse, filtered by country, with a hundred million clicks.

use std::{path::Path, time::Duration};

use anyhow::{Result, ensure};
use hopwell_core::{LinkRef, tally::minute};
use hopwell_testkit::engines::unique;
use jiff::Timestamp;
use reqwest::Url;

use crate::{
    bench::{
        Options,
        figures::{Target, spread},
        own_engines::{self, url},
        results::judge,
        stats::{
            days_ago,
            deployment::{Deployment, time_report},
        },
    },
    hopwell::client,
};

/// With the default for `--links`, this makes a hundred million clicks.
const CLICKS_PER_LINK: u64 = 1_000;
const CLICKS_AT_ONCE: u64 = 2_000_000;
const ROUNDS: usize = 7;

pub async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let clicks = u64::from(options.links) * CLICKS_PER_LINK;
    own_engines::with(&["clickhouse"], async {
        let database = url("clickhouse", &unique("bench"))?;
        let measured = measure(program, dir, &database, clicks).await;
        measured.and(
            execute(&database, &format!("DROP DATABASE {} SYNC", &database.path()[1..]))
                .await
                .map(drop),
        )
    })
    .await
}

async fn measure(program: &Path, dir: &Path, database: &Url, clicks: u64) -> Result<()> {
    let deployment = Deployment::new(program, dir.join("filtered"), "SQLite").await?;
    let (link, setting) = (deployment.links()?.remove(0), format!("--analytics={database}"));
    let (code, from) = (link.key.code.as_str(), days_ago(366));
    let route = format!("links/{code}/stats?from={from}&tz=Europe/Berlin&country=GB");
    // The first report makes the tables.
    time_report(&deployment.serve(&[&setting]).await?, &route).await?;
    seed(database, &link, clicks).await?;

    eprintln!("Waiting for the server to sum each day");
    let server = deployment.serve(&[&setting]).await?;
    let (mut days, mut earlier) = (String::new(), None);
    while earlier.replace(days.clone()) != Some(days) {
        tokio::time::sleep(Duration::from_secs(10)).await;
        days = execute(database, "SELECT uniqExact(minute) FROM country_days").await?;
    }
    let merges = "SELECT 1 FROM system.merges WHERE database = currentDatabase()";
    while !execute(database, merges).await?.is_empty() {
        tokio::time::sleep(Duration::from_secs(2)).await;
    }

    let expected = execute(database, "SELECT count() FROM clicks WHERE country = 'GB'").await?;
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let (milliseconds, counted) = time_report(&server, &route).await?;
        ensure!(counted == expected.trim().parse::<u64>()?, "the report has {counted} clicks");
        times.push(milliseconds);
    }
    println!("| ms | {clicks} clicks | | | Target |\n|---|---|---|---|---|");
    judge(
        "A link's year, filtered by country",
        spread(times.into_iter())[1],
        0,
        Target::AtMost(5e3),
    );
    println!();
    Ok(())
}

/// Writes the raw clicks and each day's total, which are all that a filtered report needs. Towns and
/// referrers have about the long tails of `cargo xtask sample`.
async fn seed(database: &Url, link: &LinkRef, clicks: u64) -> Result<()> {
    eprintln!("Making {clicks} clicks");
    let (id, code) = (u128::from_be_bytes(link.id.to_bytes()), link.key.code.as_str());
    let start = minute(Timestamp::now()) - 525_600;
    let rank =
        |values, salt| format!("toUInt32(pow({values}, intHash32(number + {salt}) / 0x100000000))");
    let (town, site, agent) = (rank(20_001, 0), rank(5_001, clicks), rank(11, 2 * clicks));
    for first in (0..clicks).step_by(CLICKS_AT_ONCE as usize) {
        let count = CLICKS_AT_ONCE.min(clicks - first);
        let insert = format!(
            "INSERT INTO clicks (link, minute, is_bot, visitor, arrival, country, region, city,
                                 referrer, device, browser, os, source, variant)
             WITH {town} AS town, {site} AS site, {agent} AS agent
             SELECT toUInt128('{id}'), {start} + intDiv(number * 525600, {clicks}), agent = 5,
                    intHash32(number + 3 * {clicks}), number + 1,
                    ['GB', 'GB', 'US', 'DE', 'US', 'FR', 'NL', 'CA', 'IN', 'US', 'SE', 'BR', 'DE',
                     'JP', 'AU', 'ES'][town % 16 + 1],
                    concat('Region ', toString(town % 1600)), concat('Town ', toString(town)),
                    concat('site-', toString(site), '.example'),
                    ['desktop', 'mobile', 'tablet'][agent % 3 + 1], concat('Browser ', toString(agent)),
                    concat('System ', toString(agent % 5)), if(number % 8 = 0, 'qr', 'link'), 'unknown'
             FROM numbers({first}, {count})"
        );
        execute(database, &insert).await?;
    }
    let days = "INSERT INTO rollups
                SELECT link, 1440, 0, intDiv(minute, 1440) * 1440 AS day, '', countIf(NOT is_bot),
                       countIf(is_bot)
                FROM clicks GROUP BY link, day";
    let totals = format!(
        "INSERT INTO links (link, code, last_minute, counted_people, counted_bots)
         SELECT link, '{code}', max(minute), countIf(NOT is_bot), countIf(is_bot)
         FROM clicks GROUP BY link"
    );
    execute(database, days).await?;
    execute(database, &totals).await.map(drop)
}

async fn execute(database: &Url, sql: &str) -> Result<String> {
    let address = format!("http://{}/?database={}", authority(database), &database.path()[1..]);
    let request = client()?.post(address).basic_auth(database.username(), database.password());
    let answer = request.body(sql.to_owned()).send().await?;
    let (status, text) = (answer.status(), answer.text().await?);
    ensure!(status == 200, "ClickHouse answers {text}");
    Ok(text)
}

fn authority(url: &Url) -> &str {
    url.authority().rsplit('@').next().unwrap_or_default()
}
