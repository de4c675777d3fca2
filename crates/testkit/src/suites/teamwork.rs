use std::time::Duration;

use futures_util::future::join_all;
use hopwell_core::{
    Domain, DomainSettings, NodeId, PurgeId, Role,
    ports::{Directory, Purge, Write},
};

use super::{directory::add, moderation::entry, winners};
use crate::samples::{key, time, user};

#[macro_export]
macro_rules! teamwork_suite {
    ($set_up:ident) => {
        $crate::suite!(
            teamwork,
            $set_up,
            [
                a_lease_has_one_holder_until_it_ends,
                editions_follow_what_nodes_hold,
                purges_wait_until_they_are_due_and_done,
            ]
        );
    };
}

const HOUR: Duration = Duration::from_secs(3_600);

pub async fn a_lease_has_one_holder_until_it_ends(directory: &dyn Directory) {
    let nodes = [(); 8].map(|()| NodeId::generate());
    let outcomes = join_all(nodes.map(|node| directory.hold_lease("sweeper", node, HOUR))).await;
    assert_eq!(winners(&outcomes), 1);
    let holder = nodes[outcomes.iter().position(|held| *held == Ok(Write::Applied)).unwrap()];
    let other = NodeId::generate();
    for (name, node, lifetime, expected) in [
        ("sweeper", holder, HOUR, Write::Applied),
        ("sweeper", other, Duration::ZERO, Write::Conflict),
        ("rescan", other, HOUR, Write::Applied),
        ("sweeper", holder, Duration::ZERO, Write::Applied),
        ("sweeper", other, HOUR, Write::Applied),
        ("sweeper", holder, HOUR, Write::Conflict),
    ] {
        assert_eq!(directory.hold_lease(name, node, lifetime).await, Ok(expected), "{name}");
    }
}

pub async fn editions_follow_what_nodes_hold(directory: &dyn Directory) {
    let member = add(directory, user("a@example.com", Role::Member)).await;
    let mut last = directory.generations().await.unwrap();
    let mut changed = async || {
        let old = std::mem::replace(&mut last, directory.generations().await.unwrap());
        (old.sites != last.sites, old.lists != last.lists)
    };
    let site = DomainSettings {
        domain: Domain::parse("go.example").unwrap(),
        ..DomainSettings::default()
    };
    for is_retired in [false, true] {
        directory.put_site(&DomainSettings { is_retired, ..site.clone() }).await.unwrap();
        assert_eq!(changed().await, (true, false));
    }
    assert_eq!(directory.remove_site(&site.domain).await, Ok(Write::Applied));
    assert_eq!(changed().await, (true, false));

    let entry = directory.add_entry(&entry("bad.example")).await.unwrap();
    assert_eq!(changed().await, (false, true));
    assert_eq!(directory.remove_entry(entry.id).await, Ok(Write::Applied));
    assert_eq!(changed().await, (false, true));
    for since in [Some(time(1)), None] {
        assert_eq!(directory.set_suspension(member.id, since).await, Ok(Write::Applied));
        assert_eq!(changed().await, (false, true));
    }
    assert_eq!(changed().await, (false, false));
}

pub async fn purges_wait_until_they_are_due_and_done(directory: &dyn Directory) {
    let purge = |edge: &str, code, due| Purge {
        id: PurgeId::generate(),
        edge: edge.into(),
        key: key(code),
        due_at: time(due),
    };
    let all = [purge("a", "x", 2), purge("a", "ü", 1), purge("a", "z", 9), purge("b", "x", 3)];
    directory.put_purges(all.to_vec()).await.unwrap();
    let [x, u, z, _] = all;
    assert_eq!(directory.due_purges("a", time(2), 9).await, Ok(vec![u.clone(), x.clone()]));
    assert_eq!(directory.due_purges("a", time(2), 1).await, Ok(vec![u.clone()]));

    let put_off = Purge { due_at: time(5), ..x.clone() };
    directory.put_purges(vec![put_off.clone()]).await.unwrap();
    directory.remove_purges(vec![u, x]).await.unwrap();
    assert_eq!(directory.due_purges("a", time(9), 9).await, Ok(vec![put_off, z]));
    assert_eq!(directory.purges_waiting().await, Ok(3));
    assert_eq!(directory.drop_purges(time(5)).await, Ok(2));
    assert_eq!(directory.purges_waiting().await, Ok(1));
}
