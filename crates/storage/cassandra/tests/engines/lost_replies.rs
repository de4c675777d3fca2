//! A transaction that gets no answer, and what others do before its writer can ask.

use hopwell_core::{
    Entry, Fate, Link, LinkId, UserId,
    ports::{IdempotencyKey, IdempotencyRecord, Reservation, Write},
};
use hopwell_testkit::samples::{alias, key, link, time};

use crate::{
    rig::{Rig, listed, news, put, retag, retagged, tagged},
    saboteur::{
        Plan::{LoseReply, LoseRequest},
        Saboteur,
    },
};

#[tokio::test(flavor = "multi_thread")]
async fn a_put_knows_its_own_link() {
    let rig = Rig::new().await;
    let (saboteur, mut reader) = (Saboteur::new(&rig).await, rig.reader().await);
    let victim = saboteur.victim.links();

    for (plan, new) in [(LoseReply, alias("a")), (LoseRequest, link("b"))] {
        let write = saboteur.losing(plan, victim.put_if_absent(&new), async {}).await;
        assert_eq!(write, Ok(Write::Applied));
    }
    assert_eq!(news(&mut *reader).await, [("a".into(), 1)].into());

    let edited = tagged(link("c"), "old");
    let edit = async { drop(retag(&*rig.links, &edited, "new").await) };
    let write = saboteur.losing(LoseReply, victim.put_if_absent(&edited), edit).await;
    assert_eq!(write, Ok(Write::Applied));

    let (ours, theirs) = (alias("d"), alias("d"));
    let overtake = async { drop(put(&*rig.links, theirs).await) };
    let write = saboteur.losing(LoseRequest, victim.put_if_absent(&ours), overtake).await;
    assert_eq!(write, Ok(Write::Conflict));
    assert_eq!(listed(&*rig.links, None).await, ["d", "c", "b", "a"]);
    assert_eq!(rig.list_rows().await, 4 * 2 + 1, "the late writer left the old tag out");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_knows_itself_from_one_just_like_it() {
    let rig = Rig::new().await;
    let saboteur = Saboteur::new(&rig).await;
    let victim = saboteur.victim.links();
    let cases = [
        (LoseReply, 0, Write::Applied),
        (LoseReply, 2, Write::Applied),
        (LoseRequest, 0, Write::Applied),
        (LoseRequest, 1, Write::Conflict),
        (LoseRequest, 3, Write::Conflict),
    ];
    for (n, (plan, edits_by_others, expected)) in cases.into_iter().enumerate() {
        let first = put(&*rig.links, link(&format!("l{n}"))).await;
        let (second, change) = retagged(&first, "same");
        let others = async {
            let mut link = if plan == LoseReply { second.clone() } else { first.clone() };
            for _ in 0..edits_by_others {
                link = retag(&*rig.links, &link, "same").await;
            }
        };
        let write = saboteur.losing(plan, victim.update(&second, &change), others).await;
        assert_eq!(write, Ok(expected), "case {n}");
        assert_eq!(rig.links.history(&first, 3, 9).await, Ok(vec![change]), "case {n}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_burial_knows_its_own_tombstone() {
    let rig = Rig::new().await;
    let saboteur = Saboteur::new(&rig).await;
    let victim = saboteur.victim.links();
    for (plan, code, ours, theirs) in [
        (LoseReply, "a", Write::Applied, Write::Conflict),
        (LoseRequest, "b", Write::Conflict, Write::Applied),
    ] {
        let link = put(&*rig.links, link(code)).await;
        let other = async { assert_eq!(rig.links.bury(&link, Fate::Deleted).await, Ok(theirs)) };
        assert_eq!(saboteur.losing(plan, victim.bury(&link, Fate::Deleted), other).await, Ok(ours));
    }
    assert_eq!(rig.list_rows().await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_click_is_taken_once_and_by_one() {
    let rig = Rig::new().await;
    let saboteur = Saboteur::new(&rig).await;
    let victim = saboteur.victim.links();
    for (plan, code, limit, ours, theirs) in [
        (LoseReply, "a", 1, Some(1), None),
        (LoseReply, "b", 3, Some(1), Some(2)),
        (LoseRequest, "c", 1, None, Some(1)),
        (LoseRequest, "d", 3, Some(2), Some(1)),
    ] {
        let key = put(&*rig.links, link(code)).await.key;
        let other = async { assert_eq!(rig.links.take_click(&key, limit, None).await, Ok(theirs)) };
        assert_eq!(
            saboteur.losing(plan, victim.take_click(&key, limit, None), other).await,
            Ok(ours)
        );
        let stored = rig.links.get(&key).await.unwrap().and_then(Entry::into_link);
        assert_eq!(stored.map(|link: Link| link.clicks_taken), ours.max(theirs));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_idempotency_record_is_read_back() {
    let rig = Rig::new().await;
    let saboteur = Saboteur::new(&rig).await;
    let victim = saboteur.victim.links();
    let [ours, theirs] = ["ours", "theirs"].map(|code| IdempotencyRecord {
        body_hash: [1; 32],
        reservation: Some(Reservation { key: key(code), id: LinkId::generate() }),
        lapses_at: time(60),
    });
    for (plan, winner) in [(LoseReply, &ours), (LoseRequest, &theirs)] {
        let name = IdempotencyKey { caller: UserId::generate(), key: "k".into() };
        let other = async {
            let in_force = rig.links.put_idempotency_record(&name, &theirs, None, time(0)).await;
            assert_eq!(in_force.as_ref(), Ok(winner));
        };
        let claim = victim.put_idempotency_record(&name, &ours, None, time(0));
        assert_eq!(saboteur.losing(plan, claim, other).await.as_ref(), Ok(winner));
    }
}
