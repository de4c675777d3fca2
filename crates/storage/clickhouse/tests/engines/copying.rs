//! Bringing another store's clicks along.

use hopwell_core::{
    Fate, LinkRef, OwnerId,
    Visitor::Person,
    ports::{Analytics, ClickSink, Write},
    tally::{MINUTES_PER_DAY, minute},
};
use hopwell_postgres::clicks::PostgresClicks;
use hopwell_postgres::pool::testing::Scratch;
use hopwell_sqlite::ClicksFile;
use hopwell_testkit::{
    Traffic, engines,
    samples::{batch, click, link, link_ref, moved_to, time},
};

use crate::{empty, sqlite, tally};

#[tokio::test(flavor = "multi_thread")]
async fn each_pass_over_sqlite_adds_only_what_is_new() {
    let ((dir, ports), (_scratch, target)) = (sqlite(), empty());
    let (source, file) = (&*ports.analytics, ClicksFile::open(dir.path()).unwrap());
    let mut traffic = Traffic::new(4, 2_300);
    let imported = traffic.links.iter().map(|link| (link.clone(), 3)).collect();
    source.add_imported(imported).await.unwrap();
    for clicks in [9_000, 40, 0, 2_000] {
        let batch = (clicks > 0).then(|| traffic.batch(clicks));
        source.accept_all(batch.as_slice()).await.unwrap();
        // This folds the journal, so that some passes find chunks, and others a long tail.
        if clicks > 2_000 {
            source.top_links(time(0), 1).await.unwrap();
        }
        let copied = target.copy_from(&file, &*ports.links, |_| {}).await.unwrap();
        assert_eq!((copied.links, copied.clicks), (2_300, clicks as u64));
        // As from a node's spool.
        target.accept_all(batch.as_slice()).await.unwrap();
    }
    traffic.assert_equivalent(source, &target).await.unwrap();
    traffic.assert_ranked_alike(source, &target).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pass_over_postgres_that_failed_is_taken_up_and_purged_clicks_stay_in_the_totals() {
    let ((_dir, ports), (scratch, target)) = (sqlite(), empty());
    let database = Scratch::on(&engines::url("postgres")).await.unwrap();
    let source = PostgresClicks::connect(database.url()).await.unwrap();
    let (mut traffic, midnight) = (Traffic::new(5, 60), minute(time(0)) + MINUTES_PER_DAY);
    source.accept(traffic.batch(8_000)).await.unwrap();
    target.copy_from(&source, &*ports.links, |_| {}).await.unwrap();
    source.purge(midnight).await.unwrap();
    target.purge(midnight).await.unwrap();

    for table in ["steps", "visitors"] {
        source.accept(traffic.batch(1_500)).await.unwrap();
        let alter =
            async |how| scratch.execute(&format!("ALTER TABLE {table} {how}")).await.unwrap();
        alter("ADD CONSTRAINT broken CHECK 0").await;
        target.copy_from(&source, &*ports.links, |_| {}).await.unwrap_err();
        alter("DROP CONSTRAINT broken").await;
    }
    target.copy_from(&source, &*ports.links, |_| {}).await.unwrap();
    traffic.assert_equivalent(&source, &target).await.unwrap();

    let (_scratch, afresh) = empty();
    afresh.copy_from(&source, &*ports.links, |_| {}).await.unwrap();
    traffic.assert_equivalent(&source, &afresh).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pass_after_the_switch_keeps_new_clicks_and_no_deleted_link() {
    let ((dir, ports), (_scratch, target)) = (sqlite(), empty());
    let (source, file) = (&*ports.analytics, ClicksFile::open(dir.path()).unwrap());
    let stored = link("before");
    let before = LinkRef::from(&stored);
    let [kept, after, lost] = ["kept", "after", "lost"].map(|code| link_ref(code, None));
    let once_each = |links: &[&LinkRef]| {
        batch(links.iter().map(|link| click(link, 0, Person(1), &[])).collect::<Vec<_>>())
    };
    source.accept(once_each(&[&before, &kept, &after, &lost])).await.unwrap();
    target.copy_from(&file, &*ports.links, |_| {}).await.unwrap();

    assert_eq!(ports.links.put_if_absent(&stored).await, Ok(Write::Applied));
    assert_eq!(ports.links.bury(&stored, Fate::Deleted).await, Ok(Write::Applied));
    source.forget(&[before.id, lost.id]).await.unwrap();
    let owner = OwnerId::generate();
    source.reassign(&[moved_to(&kept, owner)]).await.unwrap();
    source.accept(once_each(&[&kept, &after])).await.unwrap();
    target.accept(once_each(&[&kept])).await.unwrap();
    target.forget(&[after.id]).await.unwrap();

    target.copy_from(&file, &*ports.links, |_| {}).await.unwrap();
    assert_eq!(target.ranking(owner.into(), None, 9).await.unwrap()[0].1, kept.key);
    for (link, people) in [(&kept, 3), (&before, 0), (&after, 0), (&lost, 1)] {
        let lifetime = target.lifetime_totals(&[link.id]).await.unwrap()[0].people;
        let in_report = tally(&target, link, &[0, 40_000_000]).await.totals.people;
        assert_eq!([lifetime, in_report], [people; 2], "{:?}", link.key);
    }
}
