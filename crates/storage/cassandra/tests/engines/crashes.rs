//! A node dies after each statement of a write in turn, and another finishes what it left.

use std::collections::HashSet;

use hopwell_core::{
    Entry, Fate, Link,
    ports::{ConflictRule, LinkStore, Revision},
};
use hopwell_testkit::samples::{alias, key, link, time};

use crate::{
    rig::{Rig, listed, news, put, retag, retagged, tagged},
    saboteur::{Plan, Saboteur},
};

/// Runs `write` on one fresh link after another, letting one more statement through each time,
/// until it gets to its end. Gives the links.
async fn crash_at_each_step(
    rig: &Rig,
    prepare: impl AsyncFn(&str) -> Link,
    write: impl AsyncFn(&dyn LinkStore, &Link),
) -> Vec<Link> {
    let mut links = Vec::new();
    for passed in 0..40 {
        let link = prepare(&format!("c{passed:02}")).await;
        let saboteur = Saboteur::new(rig).await;
        let victim = saboteur.victim.links();
        saboteur.plan(Plan::CrashAfter(passed));
        let has_ended = tokio::select! {
            () = write(&*victim, &link) => true,
            () = saboteur.struck() => false,
        };
        links.push(link);
        if has_ended {
            return links;
        }
    }
    panic!("the write never came to its end");
}

/// The codes of the links whose entries pass a test, newest first. Some must, and some not.
async fn those(rig: &Rig, links: &[Link], test: impl Fn(Entry) -> bool) -> Vec<String> {
    let keys = links.iter().rev().map(|link| link.key.clone()).collect();
    let entries = rig.links.get_all(keys).await.unwrap().into_iter().flatten();
    let codes: Vec<_> =
        entries.filter(|entry| test(entry.clone())).map(|e| e.key().code.to_string()).collect();
    assert!((2..links.len()).contains(&codes.len()), "{codes:?}");
    codes
}

fn notices(codes: &[String], revision: u32) -> HashSet<(String, u32)> {
    codes.iter().map(|code| (code.clone(), revision)).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_alias_reaches_every_list_and_the_feed() {
    let rig = Rig::new().await;
    let mut reader = rig.reader().await;
    let draft = async |code: &str| {
        let mut link = tagged(alias(code), "tag");
        link.settings.expires_at = Some(time(5));
        link
    };
    let write = async |store: &dyn LinkStore, link: &Link| drop(put(store, link.clone()).await);
    let links = crash_at_each_step(&rig, draft, write).await;
    let stored = those(&rig, &links, |_| true).await;
    assert_ne!(listed(&*rig.links, Some("tag")).await, stored, "there is something to heal");

    rig.tidy_in(10).await;
    assert_eq!(listed(&*rig.links, None).await, stored);
    assert_eq!(listed(&*rig.links, Some("tag")).await, stored);
    assert_eq!(rig.links.expired_by(time(5), 99).await.unwrap().len(), stored.len());
    assert_eq!(rig.links.chosen_keys(None, 99).await.unwrap().len(), stored.len());
    assert_eq!(news(&mut *reader).await, notices(&stored, 1));

    assert!(!rig.cql("SELECT id FROM $.intents").await.is_empty());
    rig.tidy_in(100).await;
    assert!(rig.cql("SELECT id FROM $.intents").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_is_all_there_or_not_at_all() {
    let rig = Rig::new().await;
    let mut reader = rig.reader().await;
    let prepare =
        async |code: &str| retag(&*rig.links, &put(&*rig.links, link(code)).await, "old").await;
    let write = async |store: &dyn LinkStore, link: &Link| drop(retag(store, link, "new").await);
    let links = crash_at_each_step(&rig, prepare, write).await;

    let is_edited = |entry: Entry| entry.into_link().unwrap().version == 3;
    let edited = those(&rig, &links, is_edited).await;
    let told = news(&mut *reader).await;
    let untold = Vec::from_iter(notices(&edited, 3).difference(&told).cloned());
    let repeated = rig.links.get(&key(&untold[0].0)).await.unwrap().unwrap().into_link().unwrap();
    rig.links.announce(&repeated).await.unwrap();
    assert_eq!(news(&mut *reader).await, [untold[0].clone()].into());

    // Nobody tidies for a long time.
    let healed = rig.tidy_in(600).await;
    assert!(untold.iter().all(|(code, _)| healed.contains(code)));
    assert_eq!(listed(&*rig.links, Some("new")).await, edited);
    assert_eq!(
        listed(&*rig.links, Some("old")).await,
        those(&rig, &links, |e| !is_edited(e)).await
    );
    assert_eq!(rig.list_rows().await, 3 * links.len());
    assert!(news(&mut *reader).await.is_superset(&untold.into_iter().collect()));
    for link in &links {
        let history = rig.links.history(link, u32::MAX, 9).await.unwrap();
        let is_edited = edited.contains(&link.key.code.to_string());
        assert_eq!(history.len(), 1 + usize::from(is_edited));
        assert_eq!(history[0] == retagged(link, "new").1, is_edited);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_burial_leaves_only_the_tombstone() {
    let rig = Rig::new().await;
    let mut reader = rig.reader().await;
    let prepare = async |code: &str| {
        let second = retag(&*rig.links, &put(&*rig.links, link(code)).await, "old").await;
        retag(&*rig.links, &second, "new").await
    };
    let write = async |store: &dyn LinkStore, link: &Link| {
        let _ = store.bury(link, Fate::Deleted).await.unwrap();
    };
    let links = crash_at_each_step(&rig, prepare, write).await;
    let live = those(&rig, &links, |entry| matches!(entry, Entry::Live(_))).await;
    assert_eq!(listed(&*rig.links, Some("new")).await, live, "readers check the link itself");

    rig.tidy_in(10).await;
    assert_eq!(rig.list_rows().await, 3 * live.len());
    assert_eq!(rig.cql("SELECT version FROM $.history").await.len(), live.len());
    let rows = rig.cql("SELECT link, version, change, spots, clicks, takers FROM $.links").await;
    let has_more = |row: &&scylla::value::Row| row.columns.iter().any(Option::is_some);
    assert_eq!(rows.iter().filter(has_more).count(), live.len());
    let buried = those(&rig, &links, |entry| matches!(entry, Entry::Tombstone(..))).await;
    assert!(news(&mut *reader).await.is_superset(&notices(&buried, Revision::TOMBSTONE.0)));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_last_click_is_told() {
    let rig = Rig::new().await;
    let mut reader = rig.reader().await;
    let prepare = async |code: &str| put(&*rig.links, link(code)).await;
    let write = async |store: &dyn LinkStore, link: &Link| {
        assert_eq!(store.take_click(&link.key, 1, None).await, Ok(Some(1)));
    };
    let links = crash_at_each_step(&rig, prepare, write).await;
    rig.tidy_in(10).await;
    let used_up = those(&rig, &links, |entry| entry.into_link().unwrap().clicks_taken == 1).await;
    assert_eq!(news(&mut *reader).await, notices(&used_up, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn half_an_import_is_listed_and_healing_brings_back_nothing_buried() {
    let rig = Rig::new().await;
    let saboteur = Saboteur::new(&rig).await;
    let victim = saboteur.victim.links();
    put(&*victim, link("first")).await;
    saboteur.plan(Plan::CrashAfterTransactions(50));
    let links: Vec<_> = (0..128).map(|n| link(&format!("i{n}"))).collect();
    tokio::select! {
        _ = victim.put_all(links.clone().into(), ConflictRule::AnySpelling) => panic!("it got through"),
        () = saboteur.struck() => {}
    }
    let mut stored = those(&rig, &links, |_| true).await;
    let buried = rig.links.get(&key(&stored.remove(0))).await.unwrap().unwrap();
    let _ = rig.links.bury(&buried.into_link().unwrap(), Fate::Deleted).await.unwrap();
    stored.push("first".into());

    rig.tidy_in(100).await;
    assert_eq!(listed(&*rig.links, None).await, stored);
    assert_eq!(rig.list_rows().await, 2 * stored.len());
}
