use hopwell_core::{
    Entry, Fate, Link, LinkFilter, LinkQuery, Owners, Restriction, Status,
    ports::{LinkStore, Write},
};

use super::{edit, put};
use crate::samples::{link, time};

fn restricted(code: &str, restriction: Restriction) -> Link {
    let mut link = link(code);
    link.safety.impose(restriction);
    link
}

/// Lists links with a budget of one examined link, which is enough only if the store uses its
/// index.
async fn found(store: &dyn LinkStore, filter: LinkFilter) -> Vec<String> {
    let query = LinkQuery {
        owners: Owners::All,
        filter,
        after: None,
        limit: 9,
        scan_limit: 1,
        now: time(0),
    };
    store.list(&query).await.unwrap().links.iter().map(|link| link.key.code.to_string()).collect()
}

pub async fn a_link_that_starts_restricted_has_that_in_its_history(store: &dyn LinkStore) {
    let held = put(store, restricted("held", Restriction::Review)).await;
    assert_eq!(store.get(&held.key).await, Ok(Some(Entry::Live(held.clone()))));
    let history = store.history(&held, u32::MAX, 9).await.unwrap();
    assert_eq!(history, [held.first_change().unwrap()]);
    assert_eq!((history[0].by, &history[0].reason), (None, &Some(Restriction::Review.reason())));
}

pub async fn restricted_links_are_found_by_their_marks(store: &dyn LinkStore) {
    let with_status = |status| LinkFilter::default().with_status(Some(status));
    let unscanned = || LinkFilter::default().restricted_by(Some(Restriction::UNSCANNED));
    let waiting = put(store, restricted("waiting", Restriction::Unscanned { held: false })).await;
    let held = put(store, restricted("held", Restriction::Review)).await;
    put(store, link("newest")).await;
    assert_eq!(found(store, unscanned()).await, ["waiting"]);
    assert_eq!(found(store, with_status(Status::Quarantined)).await, ["held"]);

    edit(store, &held, |link| link.safety.impose(Restriction::Blocked { note: None })).await;
    assert_eq!(store.bury(&waiting, Fate::Deleted).await, Ok(Write::Applied));
    assert_eq!(found(store, with_status(Status::Blocked)).await, ["held"]);
    assert!(found(store, with_status(Status::Quarantined)).await.is_empty());
    assert!(found(store, unscanned()).await.is_empty());
}
