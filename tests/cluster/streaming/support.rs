use std::ops::Range;

use futures_util::{StreamExt, stream};
use hopwell_core::{Entry, LinkRef};
use hopwell_sqlite::transfer::Source;
use hopwell_testkit::samples::key;

use crate::support::*;

pub const REFERRERS: usize = 7;
/// One in this many visits is a bot's.
const BOTS: usize = 10;

pub fn one_box() -> Program {
    Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY).env("HOPWELL_PUBLIC_URL", "http://sho.rt")
}

pub fn streaming(kafka: &str, clickhouse: &str) -> Program {
    one_box().env("HOPWELL_CLICK_BUS", kafka).env("HOPWELL_ANALYTICS", clickhouse)
}

pub async fn stored_link(program: &Program, code: &str) -> LinkRef {
    let links = Source::open(&program.path("hopwell-data")).unwrap().links();
    let Ok(Some(Entry::Live(link))) = links.get(&key(code)).await else { panic!("no {code}") };
    LinkRef::from(&link)
}

/// Visits the links, and checks that each visit is redirected.
pub async fn visit(node: &Caller, codes: &[String], numbers: Range<usize>) {
    let visit = async |n: usize| {
        let agent =
            if n.is_multiple_of(BOTS) { "curl/8".into() } else { format!("{BROWSER}.{}", n % 300) };
        let request = node.anonymous(Method::GET, &codes[n % codes.len()]);
        let referrer = format!("https://{}.test/", n % REFERRERS);
        Answer::to(request.header("user-agent", agent).header("referer", referrer))
            .await
            .leads_to(URL);
    };
    stream::iter(numbers).for_each_concurrent(8, visit).await;
}

/// Returns the statistics, or `null` while analytics is unavailable.
pub async fn stats(node: &Caller) -> Value {
    let answer = node.get("stats").await;
    if answer.status == 200 { answer.json } else { Value::Null }
}

/// Returns the statistics once they count exactly `visits` visits.
pub async fn stats_of_all(node: &Caller, visits: usize) -> Value {
    let in_all = |stats: &Value| Some(stats["clicks"].as_u64()? + stats["bot_clicks"].as_u64()?);
    let has_all = async || {
        tokio::time::sleep(SECOND / 50).await;
        in_all(&stats(node).await) >= Some(visits as u64)
    };
    eventually("all clicks have arrived", has_all).await;
    // A step's tables are written concurrently, and the table of links may be the last.
    tokio::time::sleep(SECOND).await;
    let stats = stats(node).await;
    assert_eq!([&stats["clicks"], &stats["bot_clicks"]], [visits - visits / BOTS, visits / BOTS]);
    stats
}

pub async fn until_no_lag(worker: &Server, into: &str) {
    let lag = format!("hopwell_worker_lag_records{{into=\"{into}\"}}");
    // Longer than the worker takes to ask again.
    tokio::time::sleep(3 * SECOND).await;
    eventually("it is ready", async || worker.visit("-/ready").await.status == 200).await;
    worker.metric_reaches(&lag, 0).await;
}

/// Returns the statistics that another ClickHouse database has for a stopped node's links.
pub async fn stats_from(program: &Program, clickhouse: &str) -> Value {
    let node = program.serve(&["--analytics", clickhouse, "--click-bus", "none"]);
    stats(&node.with_key(ADMIN_KEY)).await
}
