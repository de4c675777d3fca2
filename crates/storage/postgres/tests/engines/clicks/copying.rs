//! From a data directory on which a server is running.

mod killed;

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    Dimension,
    Visitor::Person,
    ports::{Analytics, ClickSink},
    tally::minute,
};
use hopwell_postgres::clicks::{
    Copied, CopyError, PostgresClicks, copy_clicks, discard_copy, verify_clicks,
};
use hopwell_sqlite::ClicksFile;
use hopwell_testkit::samples::{batch, click, link_ref, time};
use tempfile::TempDir;

use crate::clicks::{Database, Traffic, people, sqlite};

struct Move {
    server: Arc<dyn Analytics>,
    source: ClicksFile,
    target: Arc<PostgresClicks>,
    database: Database,
    dir: TempDir,
}

impl Move {
    async fn new() -> Self {
        let ((dir, ports), database) = (sqlite(), Database::new().await);
        let source = ClicksFile::open(dir.path()).expect("it opens beside the server");
        Self { server: ports.analytics, source, target: database.node().await, database, dir }
    }

    async fn pass(&self) -> Copied {
        copy_clicks(&self.source, &*self.target, |_| {}).await.expect("a pass")
    }

    async fn is_verified(&self) -> bool {
        verify_clicks(&self.source, &*self.target).await.expect("both are read").is_equal()
    }

    async fn fold(&self) {
        self.server.top_links(time(0), 1).await.expect("the journal is folded");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_under_writes_ends_equal_and_the_spool_counts_once() {
    let (it, mut traffic) = (Move::new().await, Traffic::new(2, 2_500));
    let imported = traffic.links.iter().skip(5).map(|link| (link.clone(), 3));
    it.server.add_imported(imported.collect()).await.unwrap();
    it.server.accept(traffic.batch(22_000)).await.unwrap();
    it.fold().await;

    // The server goes on until the freeze stops it.
    let mut stored = Vec::new();
    let serve = async {
        loop {
            let (batch, round) = (traffic.batch(200), stored.len());
            if let Err(error) = it.server.accept(batch.clone()).await {
                break (batch, error);
            }
            stored.push(batch);
            let _ = it.server.forget(&[traffic.links[1 + round * 7 % 2_400].id]).await;
            if round % 3 == 1 {
                let _ = it.server.purge(minute(time(round as i64 * 600))).await;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let copy = async {
        it.pass().await;
        it.pass().await;
        it.source.freeze().await.unwrap();
    };
    let ((refused, error), ()) = tokio::join!(serve, copy);
    assert!(error.is_transient());
    it.pass().await;
    assert!(it.is_verified().await);
    traffic.assert_alike(&*it.server, &*it.target).await.unwrap();

    // A batch that was stored may be in the spool too, if its answer came late.
    it.source.thaw().await.unwrap();
    let spool = [stored[0].clone(), refused, traffic.batch(12_000)];
    for batch in spool {
        it.server.accept(batch.clone()).await.unwrap();
        it.target.accept(batch).await.unwrap();
    }
    traffic.assert_alike(&*it.server, &*it.target).await.unwrap();
    traffic.assert_ranked_alike(&*it.server, &*it.target).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_catch_up_moves_only_what_changed() {
    let (it, mut traffic) = (Move::new().await, Traffic::new(3, 50));
    it.server.accept(traffic.batch(8_000)).await.unwrap();
    it.fold().await;
    let mut heard = Copied::default();
    let first = copy_clicks(&it.source, &*it.target, |so_far| heard = *so_far).await.unwrap();
    assert_eq!((first, first.links, first.clicks_seen), (heard, 50, 8_000));
    assert_eq!(it.pass().await.changes(), 0);

    let (hot, new) = (&traffic.links[0], link_ref("new", None));
    let visit = |link| click(link, traffic.second, Person(1), &[(Dimension::OS, "new")]);
    it.server.accept(batch([vec![visit(hot); 60], vec![visit(&new)]].concat())).await.unwrap();
    it.server.forget(&[traffic.links[1].id]).await.unwrap();
    let moved = |pass: Copied| [pass.links, pass.blocks, pass.labels, pass.batches, pass.removed];
    // From the journal. The forgotten link had a row and a chunk.
    assert_eq!(moved(it.pass().await), [2, 0, 1, 1, 2]);
    assert!(it.is_verified().await);
    it.fold().await;
    assert_eq!(moved(it.pass().await), [1, 1, 0, 0, 0]);
    assert!(it.is_verified().await);
    assert_eq!(people(&*it.target, &traffic.links[1]).await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_link_that_was_forgotten_and_clicked_again_has_only_its_new_clicks() {
    let (it, link) = (Move::new().await, link_ref("a", None));
    for (visitor, times) in [(1, 1_500), (2, 1_600)] {
        it.server.forget(&[link.id]).await.unwrap();
        let clicks = vec![click(&link, 0, Person(visitor), &[]); times];
        it.server.accept(batch(clicks)).await.unwrap();
        it.fold().await;
        it.pass().await;
        assert!(it.is_verified().await);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn damage_to_any_table_fails_verification_until_the_copy_is_made_afresh() {
    let (it, mut traffic) = (Move::new().await, Traffic::new(4, 10));
    it.server.accept(traffic.batch(1_500)).await.unwrap();
    it.fold().await;
    for damage in [
        "UPDATE click_links SET bots = bots + 1 WHERE code = 'c3'",
        "UPDATE click_blocks SET bytes = set_bit(bytes, 50, 1 - get_bit(bytes, 50))
         WHERE position = 1024",
        "DELETE FROM click_blocks WHERE position = 1024",
        "UPDATE click_labels SET text = 'x', folded = 'x' WHERE number = 1",
        "DELETE FROM click_batches",
    ] {
        it.pass().await;
        assert!(it.is_verified().await);
        assert_eq!(it.database.execute(damage).await, 1, "{damage}");
        assert!(!it.is_verified().await, "{damage}");
        discard_copy(&*it.target).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_never_erases_what_a_server_has_stored() {
    let (it, link) = (Move::new().await, link_ref("a", None));
    it.pass().await;
    it.target.accept(batch([click(&link, 0, Person(1), &[])])).await.unwrap();
    let again = copy_clicks(&it.source, &*it.target, |_| {}).await;
    assert_eq!(again, Err(CopyError::TargetInUse));
    assert_eq!(discard_copy(&*it.target).await, Err(CopyError::TargetInUse));
    assert_eq!(people(&*it.target, &link).await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_freeze_outlasts_its_process_and_stops_writes_but_not_reads() {
    let (Move { server, source, dir, .. }, link) = (Move::new().await, link_ref("a", None));
    let clicks = || batch([click(&link, 0, Person(1), &[])]);
    server.accept(clicks()).await.unwrap();
    source.freeze().await.unwrap();
    drop(source);
    for write in [
        server.accept(clicks()),
        server.add_imported(vec![(link.clone(), 5)]),
        server.forget(&[link.id]),
        server.purge(minute(time(60))),
    ] {
        assert!(write.await.unwrap_err().is_transient());
    }
    assert_eq!(people(&*server, &link).await, 1);

    let source = ClicksFile::open(dir.path()).unwrap();
    assert_eq!(source.is_frozen().await, Ok(true));
    source.thaw().await.unwrap();
    assert_eq!(source.is_frozen().await, Ok(false));
    server.accept(clicks()).await.unwrap();
    assert_eq!(people(&*server, &link).await, 2);
}
