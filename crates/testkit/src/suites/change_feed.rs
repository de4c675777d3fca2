use std::{collections::HashSet, sync::Arc, time::Duration};

use futures_util::future::join_all;
use hopwell_core::{
    Entry, Fate, Link, Origin,
    ports::{ChangeFeed, ConflictRule, FeedReader, LinkStore, Notice, Revision, Write},
};

use super::link_store::{edit, put};
use crate::samples::{alias, key, link};

/// A store and its feed.
pub type Fed = (Arc<dyn LinkStore>, Arc<dyn ChangeFeed>);

#[macro_export]
macro_rules! change_feed_suite {
    ($set_up:ident) => {
        $crate::suite!(
            change_feed,
            $set_up,
            [
                every_kind_of_change_is_published,
                a_reader_can_begin_in_the_past,
                a_large_import_is_published_in_parts,
                racing_edits_are_all_published_and_never_early,
            ]
        );
    };
}

async fn news(reader: &mut dyn FeedReader) -> HashSet<Notice> {
    let mut notices = HashSet::new();
    loop {
        let news = reader.read().await.unwrap();
        assert!(!news.has_gap);
        notices.extend(news.notices);
        if news.is_complete {
            return notices;
        }
    }
}

fn notice(code: &str, revision: u32) -> Notice {
    Notice { key: key(code), revision: Revision(revision) }
}

fn imported(code: &str) -> Link {
    Link { origin: Origin::Imported, ..link(code) }
}

pub async fn every_kind_of_change_is_published((store, feed): &Fed) {
    let mut reader = feed.follow(Duration::ZERO).await.unwrap();
    let mut is_told = async |code, revision| {
        assert_eq!(news(&mut *reader).await, [notice(code, revision)].into());
    };
    let generated = put(&**store, link("abc")).await;
    put(&**store, alias("Menü")).await;
    is_told("Menü", 1).await;
    store.put_all([imported("old")].into(), ConflictRule::AnySpelling).await.unwrap();
    is_told("old", 1).await;
    let edited = edit(&**store, &generated, |link| link.settings.paused = true).await;
    is_told("abc", 2).await;
    for taken in [1, 2] {
        assert_eq!(store.take_click(&edited.key, 2, None).await, Ok(Some(taken)));
    }
    is_told("abc", 2).await;
    assert_eq!(store.bury(&edited, Fate::Deleted).await, Ok(Write::Applied));
    is_told("abc", Revision::TOMBSTONE.0).await;
    assert_eq!(news(&mut *reader).await, [].into());
}

pub async fn a_reader_can_begin_in_the_past((store, feed): &Fed) {
    let first = put(&**store, alias("a")).await;
    edit(&**store, &first, |link| link.settings.paused = true).await;
    let mut reader = feed.follow(Duration::from_secs(3_600)).await.unwrap();
    assert!(news(&mut *reader).await.contains(&notice("a", 2)));
}

pub async fn a_large_import_is_published_in_parts((store, feed): &Fed) {
    let mut reader = feed.follow(Duration::ZERO).await.unwrap();
    let links: Arc<[_]> = (0..2_500).map(|n| imported(&format!("i{n}"))).collect();
    store.put_all(links.clone(), ConflictRule::AnySpelling).await.unwrap();
    let expected = links.iter().map(|link| notice(link.key.code.as_str(), 1)).collect();
    assert_eq!(news(&mut *reader).await, expected);
}

/// Writes may commit out of order, which a reader must not mistake for the end of the feed.
pub async fn racing_edits_are_all_published_and_never_early((store, feed): &Fed) {
    const LINKS: usize = 16;
    const EDITS: u32 = 10;
    let mut reader = feed.follow(Duration::ZERO).await.unwrap();
    let editors = join_all((0..LINKS).map(async |n| {
        let mut link = put(&**store, link(&format!("l{n}"))).await;
        for _ in 0..EDITS {
            link = edit(&**store, &link, |link| link.settings.paused ^= true).await;
        }
    }));
    let (mut told, is_done) = (HashSet::new(), tokio::sync::OnceCell::new());
    let follower = async {
        loop {
            let is_last = is_done.initialized();
            for notice in news(&mut *reader).await {
                let entry = store.look_up(&notice.key).await.unwrap();
                let version = entry.and_then(Entry::into_link).unwrap().version;
                assert!(version >= notice.revision.0, "{notice:?} came at version {version}");
                told.insert(notice);
            }
            if is_last {
                return;
            }
        }
    };
    tokio::join!(is_done.get_or_init(|| editors), follower);
    assert_eq!(told.len(), LINKS * EDITS as usize);
}
