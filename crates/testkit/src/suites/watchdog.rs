//! The directory's tests of links' health. `directory_suite!` includes them.

use hopwell_core::{
    IconId, Position,
    health::{Record, State},
    ports::Directory,
};

use crate::samples::{alias, time};

#[doc(hidden)]
#[macro_export]
macro_rules! watchdog_suite {
    ($set_up:ident) => {
        $crate::suite!(watchdog, $set_up, [health_is_kept_listed_and_forgotten]);
    };
}

pub async fn health_is_kept_listed_and_forgotten(directory: &dyn Directory) {
    let (icon, unused) = (IconId::generate(), IconId::generate());
    for id in [icon, icon, unused] {
        directory.add_icon(id, b"png".to_vec()).await.unwrap();
    }
    let [old, new, fine] = ["old", "new", "fine"].map(|code| Record::new(&alias(code), u32::MAX));
    let broken = |record, created_at| Record {
        state: State::Broken,
        created_at,
        failures: 3,
        failing_since: Some(time(5)),
        clicks_before: Some(7),
        ..record
    };
    let old = Record { diverted: vec![1, u32::MAX], icon: Some(icon), ..broken(old, time(1)) };
    let new = broken(new, time(2));
    for record in [&Record { state: State::Ok, icon: None, ..old.clone() }, &old, &new, &fine] {
        directory.put_health(record, &[]).await.unwrap();
    }
    let ids = [old.link, new.link, fine.link];
    let stored = directory.health_of(&ids).await.unwrap();
    assert_eq!(ids.map(|id| &stored[&id]), [&old, &new, &fine]);
    assert_eq!(directory.diversions(10).await, Ok([(old.link, old.diverted.clone())].into()));

    let first = directory.links_in_state(State::Broken, Position::MAX, 1).await.unwrap();
    let rest = directory.links_in_state(State::Broken, first[0].0, 9).await.unwrap();
    assert_eq!(Vec::from_iter(first.iter().chain(&rest).map(|it| &it.1)), [&new.key, &old.key]);

    directory.remove_unused_icons().await.unwrap();
    assert_eq!(directory.icon(icon).await, Ok(Some(b"png".to_vec())));
    assert_eq!(directory.icon(unused).await, Ok(None));
    directory.forget_health(&ids[..2]).await.unwrap();
    assert_eq!(directory.health_of(&ids).await, Ok([(fine.link, fine)].into()));
}
