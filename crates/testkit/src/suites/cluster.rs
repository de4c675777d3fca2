use std::time::Duration;

use futures_util::future::join_all;
use hopwell_core::{
    Domain, DomainSettings, JobId, NodeId, Role,
    ports::{Directory, Job, Write},
};

use super::{directory::add, moderation::entry, winners};
use crate::samples::{time, user};

#[doc(hidden)]
#[macro_export]
macro_rules! cluster_suite {
    ($set_up:ident) => {
        $crate::suite!(
            cluster,
            $set_up,
            [
                a_lease_has_one_holder_until_it_ends,
                generations_change_with_the_cached_tables,
                jobs_wait_until_they_are_due_and_done,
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

pub async fn generations_change_with_the_cached_tables(directory: &dyn Directory) {
    let member = add(directory, user("a@example.com", Role::Member)).await;
    let mut last = directory.generations().await.unwrap();
    let mut changed = async || {
        let old = std::mem::replace(&mut last, directory.generations().await.unwrap());
        (old.domains != last.domains, old.lists != last.lists)
    };
    let settings = DomainSettings {
        domain: Domain::parse("go.example").unwrap(),
        ..DomainSettings::default()
    };
    for is_retired in [false, true] {
        directory.put_domain(&DomainSettings { is_retired, ..settings.clone() }).await.unwrap();
        assert_eq!(changed().await, (true, false));
    }
    assert_eq!(directory.remove_domain(&settings.domain).await, Ok(Write::Applied));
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

pub async fn jobs_wait_until_they_are_due_and_done(directory: &dyn Directory) {
    let job = |kind: &str, payload: &str, due| Job {
        id: JobId::generate(),
        kind: kind.into(),
        payload: payload.into(),
        due_at: time(due),
        attempts: 0,
        expires_at: (due > 2).then(|| time(due)),
    };
    let all = [job("a", "1", 2), job("a", r#""ü""#, 1), job("a", "3", 9), job("ab", "4", 3)];
    directory.put_jobs(&all).await.unwrap();
    directory.put_jobs(&[job("b", "5", 3)]).await.unwrap();
    let [second, first, last, _] = all;
    assert_eq!(directory.due_jobs("a", time(2), 9).await, Ok(vec![first.clone(), second.clone()]));
    assert_eq!(directory.due_jobs("a", time(2), 1).await, Ok(vec![first.clone()]));

    let postponed = [Job { payload: "2".into(), due_at: time(5), attempts: 1, ..second.clone() }];
    directory.put_jobs(&postponed).await.unwrap();
    directory.remove_jobs(&[first, second]).await.unwrap();
    assert_eq!(directory.due_jobs("a", time(9), 9).await, Ok([postponed, [last]].concat()));
    assert_eq!(directory.count_jobs("a").await, Ok(3));
    assert_eq!(directory.remove_expired_jobs("a", time(5)).await, Ok(1));
    assert_eq!(directory.count_jobs("").await, Ok(3));
}
