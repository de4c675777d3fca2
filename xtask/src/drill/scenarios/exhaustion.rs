use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, ErrorKind, Read},
    net::SocketAddr,
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, ensure};
use tokio::{task::JoinSet, time::timeout};

use super::*;
use crate::{drill::flood, sample::KEY};

const ON_A_SMALL_DISK: [&str; 7] = [
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    "mount -t tmpfs -o size=128m,mode=700 tmpfs hopwell-data && exec \"$@\"",
    "sh",
];
const LEFT_HANGING: u16 = 1;
const CONNECTIONS: usize = 2_000;

pub async fn full_disk(setup: &Setup) -> Result<()> {
    let mut site = Site::without_running_nodes(setup, 1, &[SMALL_CACHE.into()])?;
    site.start_node(0, &ON_A_SMALL_DISK).await?;
    let id = site.nodes[0].server()?.process.id();
    let ballast = format!("/proc/{id}/cwd/hopwell-data/ballast");
    // Write enough to use up the space that SQLite's log has already allocated.
    let mut stage = Stage::begin(setup, site, Load { creates: 200, ..STEADY }).await?;
    stage.phase("before").await;
    let filled = io::copy(&mut io::repeat(0).take(256 << 20), &mut File::create(&ballast)?);
    ensure!(filled.is_err_and(|error| error.kind() == ErrorKind::StorageFull), "it did not fill");
    stage.phase("filling").await;
    stage.phase("full").await;
    fs::remove_file(&ballast)?;
    stage.recovery().await?;
    stage.phase("after").await;
    let node = &stage.site.nodes[0];
    let dropped = node.metric("hopwell_clicks_dropped_total").await?;
    let spooled = node.metric("hopwell_click_spool_depth").await?;

    let report = stage.finish().await?;
    ensure!(dropped + spooled == 0, "{dropped} clicks were dropped, and {spooled} still wait");
    report.none_ever_fail(VISITS)?;
    report.none_fail(ALL, &["before", "after"])?;
    report.some_are_refused(WRITES, "full")
}

pub async fn slow_clients(setup: &Setup) -> Result<()> {
    let settings = [SMALL_CACHE.into(), format!("--max-connections={CONNECTIONS}")];
    let mut site = Site::without_running_nodes(setup, 1, &settings)?;
    site.start_node(0, &["prlimit", &format!("--data={MEMORY_CAP}")]).await?;
    let (node, nginx) = (site.nodes[0].address, site.nginx.http());
    let mut stage = Stage::begin(setup, site, STEADY).await?;
    stage.phase("before").await;

    let padded = |bytes| format!("GET /a HTTP/1.1\r\nHost: sho.rt\r\nX-Pad: {}", "a".repeat(bytes));
    let batch = |declared: usize, sent| {
        let head =
            format!("POST /api/v1/batch HTTP/1.1\r\nHost: sho.rt\r\nAuthorization: Bearer {KEY}");
        format!("{head}\r\nContent-Length: {declared}\r\n\r\n{}", " ".repeat(sent))
    };
    // The last status must occur, and the others may. nginx closes a slow connection without a
    // response, and a node that evicts many at once cannot wait until each has read its response.
    let waves: [(_, _, _, _, &[u16]); 7] = [
        ("heads that never end", node, padded(60_000), 3_000, &[0, 408, 429, 503]),
        ("the same at nginx", nginx, padded(60_000), 1_000, &[0]),
        ("heads of 1 MB", node, padded(1 << 20), 200, &[431]),
        ("the same at nginx", nginx, padded(1 << 20), 200, &[400]),
        ("bodies of 30 MB that never end", node, batch(31 << 20, 30 << 20), 40, &[503, 408]),
        ("bodies of 1 GB", node, batch(1 << 30, 1 << 20), 200, &[413]),
        ("the same at nginx", nginx, batch(1 << 30, 1 << 20), 200, &[413]),
    ];
    let mut refusals = Vec::new();
    for (name, target, request, clients, expected) in waves {
        let statuses = arrive(target, request.into(), clients).await;
        let is_clear = statuses.keys().all(|status| expected.contains(status))
            && expected.last().is_some_and(|status| statuses.contains_key(status));
        refusals.push((format!("{clients} {name}: {statuses:?}"), is_clear));
        tokio::time::sleep(Duration::from_secs(1)).await;
        stage.end_phase(name).await;
    }
    stage.phase("after").await;
    let peak = stage.site.nodes[0].server()?.process.peak_resident_bytes()?;

    let report = stage.finish().await?;
    println!(
        "The node's memory reached {} MB of {}. 0 is a close with no answer.",
        peak / 1_000_000,
        MEMORY_CAP / 1_000_000
    );
    refusals.iter().for_each(|(line, _)| println!("- {line}"));
    ensure!(refusals.iter().all(|(_, is_clear)| *is_clear), "a refusal was of the wrong kind");
    report.none_ever_fail(VISITS)?;
    report.none_fail(ALL, &["before", "heads that never end", "after"])
}

/// Makes each client send the request and wait. Returns how many got each status.
async fn arrive(target: SocketAddr, request: Arc<str>, clients: usize) -> BTreeMap<u16, usize> {
    let mut all = JoinSet::new();
    for request in vec![request; clients] {
        // Send from an address other than the trusted proxy's.
        let sent = async move { flood::send([127, 0, 0, 2].into(), target, &request).await };
        all.spawn(timeout(Duration::from_secs(60), sent));
    }
    let mut statuses = BTreeMap::new();
    for reply in all.join_all().await {
        let status = reply.map_or(LEFT_HANGING, |status| status.unwrap_or(0));
        *statuses.entry(status).or_default() += 1;
    }
    statuses
}
