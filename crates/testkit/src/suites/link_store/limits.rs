use futures_util::future::try_join_all;
use hopwell_core::{
    Fate,
    ports::{LinkStore, Write},
};

use super::{edit, put};
use crate::samples::link;

pub async fn racing_visitors_take_exactly_the_limit(store: &dyn LinkStore) {
    let limited = put(store, link("a")).await;
    let taken =
        try_join_all((0..40).map(|_| store.take_click(&limited.key, 3, None))).await.unwrap();
    let mut taken: Vec<_> = taken.into_iter().flatten().collect();
    taken.sort_unstable();
    assert_eq!(taken, [1, 2, 3]);
    assert_eq!(store.take_click(&limited.key, 4, None).await, Ok(Some(4)));

    assert_eq!(store.bury(&limited, Fate::Deleted).await, Ok(Write::Applied));
    assert_eq!(store.take_click(&limited.key, 9, None).await, Ok(None));
}

pub async fn an_edit_gives_no_click_back(store: &dyn LinkStore) {
    let before_the_click = put(store, link("a")).await;
    assert_eq!(store.take_click(&before_the_click.key, 1, None).await, Ok(Some(1)));
    let edited = edit(store, &before_the_click, |link| link.settings.paused = true).await;
    let stored = store.get(&edited.key).await.unwrap().unwrap().into_link().unwrap();
    assert_eq!((stored.clicks_taken, stored.settings.paused), (1, true));
}
