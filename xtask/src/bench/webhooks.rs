//! Hopwell with a webhook for its clicks and its new links, against Hopwell without one.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{
    CREATE_SECONDS, Options,
    contender::{Contender, print_peak_memory},
    figures::Target,
    results::{Pair, Run, compare},
    wrk::Load,
};
use crate::{
    audience::Audience,
    hopwell::{Hopwell, client},
    sample::KEY,
};

const DELIVERED: &str = "hopwell_webhook_deliveries_total";

pub(super) async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let (audience, allowed) = (Audience::new(), ["--outbound-allow=127.0.0.1"]);
    let plain = Contender::start(options, program, &dir.join("unhooked"), &audience, &[]).await?;
    let hooked =
        Contender::start(options, program, &dir.join("hooked"), &audience, &allowed).await?;
    let receiver = hopwell_testkit::serve_text(|_| (200, String::new())).await;
    let webhook =
        json!({ "url": format!("http://{receiver}/"), "events": ["link.created", "link.clicked"] });
    let add = async |server: &Hopwell| {
        let request = client()?.post(format!("{}/api/v1/webhooks", server.url));
        Ok(request.bearer_auth(KEY).json(&webhook).send().await?.error_for_status()?)
    };
    hooked.server.awake(add).await?;

    let alternate = async |name: &str, load: fn(&Contender) -> &Load, seconds: u64| {
        let (mut pairs, before) = (Vec::new(), hooked.metric(DELIVERED).await?);
        for number in 1..=options.pairs {
            eprintln!("{name}, pair {number} of {}", options.pairs);
            let peer = plain.measure(load, seconds)?;
            pairs.push(Pair { peer, hopwell: hooked.measure(load, seconds)? });
        }
        let delivered = hooked.metric(DELIVERED).await? - before;
        ensure!(delivered > 0, "no event was delivered");
        anyhow::Ok((pairs, delivered / (seconds * u64::from(options.pairs))))
    };
    let (redirects, _) = alternate("Redirects", |one| &one.redirects, options.seconds).await?;
    let (creates, events) = alternate("Creates", |one| &one.creates, CREATE_SECONDS).await?;
    ensure!(hooked.metric("hopwell_clicks_dropped_total").await? == 0, "clicks were dropped");

    println!("| | With | Without | Ratio (range) | Target |\n|---|---|---|---|---|");
    compare("CPU per redirect, µs", &redirects, Run::cpu_microseconds, Target::None);
    compare("Redirect p99, ms", &redirects, Run::p99_milliseconds, Target::None);
    compare("Durable creates a second", &creates, Run::per_second, Target::None);
    println!("| Events delivered a second meanwhile | {events} | | | |");
    print_peak_memory(&hooked, &plain)
}
