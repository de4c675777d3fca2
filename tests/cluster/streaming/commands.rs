//! `hopwell admin copy` to ClickHouse, `hopwell admin replay`, and what stops a worker.

use hopwell_clickhouse::testing::Scratch;
use hopwell_core::{
    Click, ClickBatch, Dimension, LinkRef,
    Visitor::{Bot, Person},
};
use hopwell_sqlite::{ClicksFile, transfer::Source};
use hopwell_testkit::{
    engines::url,
    samples::{batch, click, link_ref},
};
use jiff::Timestamp;

use super::support::*;
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_before_and_after_the_switch_brings_every_click_once() {
    let (program, clickhouse) = (one_box(), Scratch::on(&url("clickhouse")).unwrap());
    let copy = || program.run(&["admin", "copy", "--to", clickhouse.text()]);
    let server = program.serve(&[]);
    let node = server.with_key(ADMIN_KEY);
    let codes = node.create_many(3).await;
    visit(&node, &codes, 0..300).await;
    stats_of_all(&node, 300).await;
    assert!(copy().contains("Compared 3 links, and added and verified 300 clicks"));
    visit(&node, &codes, 300..400).await;
    let before = stats_of_all(&node, 400).await;
    drop(server);

    let server = program.serve(&["--analytics", clickhouse.text()]);
    let node = server.with_key(ADMIN_KEY);
    assert!(copy().contains("verified 100 clicks") && copy().contains("verified 0 clicks"));
    assert_eq!(stats(&node).await, before);
    visit(&node, &codes, 400..500).await;
    stats_of_all(&node, 500).await;

    let lock = Source::open(&program.path("hopwell-data")).unwrap().lock_for_copy().unwrap();
    program.fails(&["admin", "copy", "--to", clickhouse.text()], "wait for it");
    program.fails(&["admin", "replay", "--archive", "archive"], "wait for it");
    drop(lock);

    // A click that is in both the old store and the archive.
    let link = stored_link(&program, &codes[0]).await;
    let late = batch([Click { at: Timestamp::now() - HOUR, ..click(&link, 0, Person(1), &[]) }]);
    let old_store = ClicksFile::open_analytics(&program.path("hopwell-data")).unwrap();
    old_store.accept(late.clone()).await.unwrap();
    archive(&program, &[&late]).await;
    program.run(&["admin", "replay", "--archive", "archive", "--analytics", clickhouse.text()]);
    let refused = program.output(&["admin", "copy", "--to", clickhouse.text()]);
    assert!(String::from_utf8_lossy(&refused.stderr).contains("has been replayed into it"));
    assert_eq!(clickhouse.count("clicks").await.unwrap(), 501);
}

/// Uses SQLite and a directory. The outage test covers ClickHouse and S3.
#[tokio::test(flavor = "multi_thread")]
async fn a_replay_adds_only_what_is_missing_of_its_days() {
    let program = one_box().env("HOPWELL_ARCHIVE", "archive");
    let server = program.serve(&[]);
    let node = server.with_key(ADMIN_KEY);
    let link = stored_link(&program, &node.create(json!({})).await).await;
    let on = |day: i64, second: i64, link: &LinkRef, visitor, os| Click {
        at: Timestamp::from_second(1_767_225_600 + (day - 1) * 86_400 + second).unwrap(),
        ..click(link, 0, visitor, &[(Dimension::OS, os)])
    };
    let kept = batch([on(1, 0, &link, Person(1), "iOS"), on(1, 0, &link, Bot, "iOS")]);
    let lost = batch([
        on(1, 9, &link, Person(2), "Linux"),
        on(1, 70, &link, Bot, "Linux"),
        on(1, 0, &link_ref("deleted", None), Person(3), "Linux"),
        on(2, 0, &link, Person(4), "Linux"),
    ]);
    let not_archived = batch([on(1, 600, &link, Person(5), "Android")]);
    let store = ClicksFile::open_analytics(&program.path("hopwell-data")).unwrap();
    store.accept_all(&[kept.clone(), not_archived]).await.unwrap();
    archive(&program, &[&kept, &lost]).await;
    archive(&program, &[&lost]).await;

    let replay = |flags: &[&str]| program.run(&[&["admin", "replay"], flags].concat());
    let first_day = "2026-01-01: added 2 clicks; 2 were there already, and 1 are of deleted links.";
    assert_eq!(replay(&["--to", "2026-01-01"]).lines().next(), Some(first_day));
    assert!(replay(&[]).contains("In all: added 1 clicks; 4 were there"));
    assert!(replay(&["--from", "2026-01-02"]).contains("In all: added 0 clicks; 1 were there"));
    let stats = node.get("stats?from=2026-01-01&to=2026-01-02").await.json;
    assert_eq!([&stats["clicks"], &stats["bot_clicks"]], [4, 2]);
    assert_eq!(stats["breakdowns"]["os"][0], json!({"value": "Linux", "clicks": 2}));

    program.fails(&["admin", "replay", "--from", "2026-01-03"], "no clicks of those days");
    program.fails(&["admin", "replay", "--click-retention", "1d"], "no clicks of those days");
    program.fails(&["admin", "replay", "--from=2026-01-02", "--to=2026-01-01"], "is before");
    program.fails(&["admin", "replay", "--archive", "none"], "set archive");
}

async fn archive(program: &Program, batches: &[&ClickBatch]) {
    let url = program.path("archive").to_str().unwrap().parse().unwrap();
    let mut writer = hopwell_archive::open(&url).unwrap().writer();
    batches.iter().for_each(|batch| writer.add(batch).unwrap());
    writer.write().await.unwrap();
}

#[test]
fn wrong_settings_stop_the_start_and_show_no_password() {
    let program = one_box();
    program.fails(&["worker"], "set click_bus");
    program.fails(&["worker", "--click-bus", &url("kafka")], "no Hopwell data");
    let wrong = url("clickhouse").replacen('@', "-wrong@", 1);
    let error = program.fails(&["serve", "--analytics", &wrong], "AUTHENTICATION_FAILED");
    assert!(error.contains("the analytics setting") && !error.contains("-wrong"), "{error}");
}
