use hopwell_core::{Click, Dimension, LinkRef, OwnerId, Visitor, tally::Scope};
use hopwell_testkit::{
    samples::{batch, click, link_ref, time},
    upgrade,
};
use tempfile::TempDir;

use super::*;
use crate::schema::CLICKS;

fn set_up() -> (TempDir, SqliteAnalytics) {
    let dir = tempfile::tempdir().unwrap();
    let analytics =
        SqliteAnalytics::new(Database::open(dir.path(), &CLICKS, None).unwrap().into(), dir.path());
    (dir, analytics)
}

impl SqliteAnalytics {
    async fn click_each(&self, links: &[LinkRef], times: usize) {
        let clicks =
            links.iter().flat_map(|link| vec![click(link, 0, Visitor::Person(1), &[]); times]);
        self.accept(batch(clicks.collect::<Vec<_>>())).await.unwrap();
    }

    async fn assert_people(&self, links: &[LinkRef], each: u64) {
        let links: Vec<_> = links.iter().map(|link| link.id).collect();
        let (expected, all) = (ClickTotals { people: each, bots: 0 }, each * links.len() as u64);
        assert_eq!(self.lifetime_totals(&links).await, Ok(vec![expected; links.len()]));
        let query = TallyQuery {
            scope: Scope::Links(links),
            edges: vec![0, Minute::MAX],
            filters: vec![],
            dimensions: &Dimension::ALL,
            max_rows: 1,
        };
        assert_eq!(self.tally(query).await.unwrap().series, [all]);
    }

    async fn execute(&self, sql: &str) {
        let sql = sql.to_owned();
        self.db.write(move |db| db.execute_batch(&sql)).await.unwrap();
    }

    async fn texts(&self, sql: &'static str) -> Vec<String> {
        self.db.lookups.read(move |db| db.all(sql, [], |row| row.get(0))).await.unwrap()
    }

    async fn journal_is_empty(&self) -> bool {
        self.texts("SELECT 'a row' FROM journal").await.is_empty()
    }
}

#[tokio::test]
async fn counts_are_exact_during_and_after_a_fold_that_was_cut_short() {
    // Between links, between the parts of a large journal, and within the rows of one link.
    let many = 2 * fold::LINKS_PER_STEP;
    for (links, times, bytes_in_memory) in [(many, 1, 1 << 20), (many, 1, 8_000), (1, 4_000, 2_000)]
    {
        let (dir, mut analytics) = set_up();
        analytics.folder = JournalFolder::new(analytics.db.clone(), dir.path(), bytes_in_memory);
        let links: Vec<_> = (0..links).map(|_| link_ref("a", None)).collect();
        let event = match links.len() {
            1 => "UPDATE ON links WHEN new.people > 5000".into(),
            last => format!("INSERT ON links WHEN new.number = {last}"),
        };
        let fault = "BEGIN SELECT raise(ABORT, 'fault'); END";
        analytics.execute(&format!("CREATE TRIGGER fault AFTER {event} {fault}")).await;
        analytics.click_each(&links, times).await;
        analytics.click_each(&links, times).await;
        assert!(analytics.folder.fold_now().await.is_err());
        assert!(analytics.db.lookups.read(journal::progress).await.unwrap().is_some());
        analytics.assert_people(&links, 2 * times as u64).await;

        analytics.click_each(&links, times).await;
        analytics.execute("DROP TRIGGER fault").await;
        for _ in 0..2 {
            analytics.assert_people(&links, 3 * times as u64).await;
            analytics.folder.fold_now().await.unwrap();
            assert!(analytics.journal_is_empty().await);
        }

        analytics.forget(&[links[0].id]).await.unwrap();
        for _ in 0..2 {
            analytics.assert_people(&links[..1], 0).await;
            analytics.assert_people(&links[1..], 3 * times as u64).await;
            analytics.folder.fold_now().await.unwrap();
        }
        assert!(analytics.texts("SELECT 'a row' FROM chunks").await.is_empty());
    }
}

#[tokio::test]
async fn the_journal_is_folded_without_being_asked() {
    let ((_dir, analytics), links) = (set_up(), [link_ref("a", None)]);
    for _ in 0..600 {
        analytics.click_each(&links, 1).await;
    }
    for _ in 0..600 {
        analytics.assert_people(&links, 600).await;
        if analytics.journal_is_empty().await {
            return;
        }
        sleep(Duration::from_millis(100)).await;
    }
    panic!("the journal was never emptied");
}

#[tokio::test]
async fn forgetting_nothing_leaves_no_row() {
    let (_dir, analytics) = set_up();
    analytics.forget(&[]).await.unwrap();
    assert!(analytics.journal_is_empty().await);
    analytics.execute("INSERT INTO journal (entries) VALUES (x'')").await;
    analytics.folder.fold_now().await.unwrap();
}

#[tokio::test]
async fn a_label_from_a_failed_batch_is_not_trusted() {
    let ((_dir, analytics), link) = (set_up(), link_ref("a", None));
    let from =
        |city| batch(vec![click(&link, 0, Visitor::Person(1), &[(Dimension::CITY, city)]); 2]);
    let fault = "CREATE TRIGGER fault BEFORE INSERT ON journal BEGIN SELECT raise(ABORT, ''); END";
    analytics.execute(fault).await;
    assert!(analytics.accept(from("Oslo")).await.is_err());
    analytics.execute("DROP TRIGGER fault").await;
    analytics.accept(from("Oslo")).await.unwrap();
    assert_eq!(analytics.texts("SELECT text FROM labels ORDER BY 1").await, ["Oslo", "unknown"]);
}

#[tokio::test]
async fn an_unfiltered_report_reads_rollups_and_a_purge_leaves_none() {
    let ((_dir, analytics), links) = (set_up(), [link_ref("a", None)]);
    analytics.click_each(&links, 4 * 16_384).await;
    analytics.folder.fold_now().await.unwrap();
    analytics
        .execute("UPDATE chunks SET facts = x''; UPDATE rollups SET sum = x'' WHERE level = 0")
        .await;
    analytics.assert_people(&links, 4 * 16_384).await;

    analytics.purge(minute(time(60))).await.unwrap();
    assert!(analytics.texts("SELECT '' FROM chunks UNION SELECT '' FROM rollups").await.is_empty());
}

#[tokio::test]
async fn the_stored_bytes_are_pinned() {
    let (_dir, analytics) = set_up();
    let (id, owner) = (LinkId::from_bytes([0xAA; 16]), OwnerId::from_bytes([0xBB; 16]));
    let link = LinkRef { id, ..link_ref("ab", Some(owner)) };
    let person = click(&link, 0, Visitor::Person(7), &[(Dimension::COUNTRY, "GB")]);
    let bot = Click { visitor: Visitor::Bot, ..person.clone() };
    analytics.accept(batch([person.clone(), bot])).await.unwrap();
    analytics.forget(&[LinkId::from_bytes([0xCC; 16])]).await.unwrap();

    // Minute 31,557,600, the visitor, and nine labels.
    let facts =
        ["E08F860F", "0107000000", "010202020202020202", "E08F860F", "00", "010202020202020202"];
    let facts = facts.concat();
    let clicks = format!("{}37000002616201{}20{facts}", "AA".repeat(16), "BB".repeat(16));
    let journal = analytics.texts("SELECT hex(entries) FROM journal").await;
    assert_eq!(journal, [clicks, "CC".repeat(16) + "0101"]);
    analytics.folder.fold_now().await.unwrap();
    // Day 21,915, with one person.
    let row = analytics.texts("SELECT hex(days) || ' ' || hex(tail) FROM links").await;
    assert_eq!(row, [format!("9BAB010101 {facts}")]);

    analytics.accept(batch(vec![Click { at: time(120), ..person }; 16_382])).await.unwrap();
    analytics.folder.fold_now().await.unwrap();
    // 16,383 people and a bot, two minutes, nine breakdowns of one row, and one visitor.
    let rollup = ["FF7F01", "02000102FE7F", "0101FF7F", &"0102FF7F".repeat(8), "0407000000"];
    assert_eq!(analytics.texts("SELECT hex(sum) FROM rollups").await, [rollup.concat()]);
}

#[tokio::test]
async fn a_cached_label_that_is_used_after_it_was_marked_is_not_erased() {
    use hopwell_click_format::{export::ClickSource, unused_labels::LabelStore};

    let ((_dir, analytics), link) = (set_up(), link_ref("a", None));
    let from = |host| click(&link, 0, Visitor::Person(1), &[(Dimension::REFERRER, host)]);
    for _ in 0..2 {
        analytics.accept(batch([from("back.example"), from("gone.example")])).await.unwrap();
    }
    let file = ClicksFile(analytics.db.clone());
    let labels = async || file.labels(None, 9).await.unwrap().into_iter().unzip();
    let (all, _): (Vec<_>, Vec<_>) = labels().await;
    file.mark_labels(&all, 1).await.unwrap();
    analytics.accept(batch([from("back.example")])).await.unwrap();
    file.erase_labels(&all, 2).await.unwrap();
    assert_eq!(labels().await.0, all);
    file.erase_labels(&all, 1).await.unwrap();
    assert_eq!(labels().await.1, ["unknown", "back.example"]);
}

#[tokio::test]
async fn the_stored_bytes_of_an_extra_dimension_are_pinned() {
    let ((_dir, analytics), link) = (set_up(), link_ref("a", None));
    let mut person = click(&link, 0, Visitor::Person(7), &[]);
    *person.traits.value_mut(10) = "de".into();
    analytics.accept(batch([person.clone()])).await.unwrap();
    analytics.folder.fold_now().await.unwrap();
    // The minute, variant 2, the visitor, one pair, nine labels, and label 2 in dimension 10.
    let fact = ["E08F860F", "02", "0107000000", "01", &"01".repeat(9), "0A02"];
    assert_eq!(analytics.texts("SELECT hex(tail) FROM links").await, [fact.concat()]);

    analytics.accept(batch(vec![person; 16_383])).await.unwrap();
    analytics.folder.fold_now().await.unwrap();
    // After the visitors come two breakdowns: none for dimension 9, and one row for dimension 10.
    let rollups = analytics.texts("SELECT hex(sum) FROM rollups").await;
    assert!(
        rollups[0].ends_with(&["0407000000", "02", "00", "0102808001"].concat()),
        "{rollups:?}"
    );
}

#[tokio::test]
async fn an_earlier_releases_rollups_are_rebuilt_and_reports_are_right_meanwhile() {
    let (dir, analytics) = set_up();
    upgrade::fill(&analytics, 4 * 16_384).await;
    let expected = upgrade::reports(&analytics).await;
    let downgrade = "DROP INDEX links_by_recency; DROP INDEX links_by_owner;
                     ALTER TABLE links DROP recency; ALTER TABLE upkeep DROP is_rebuilt;
                     UPDATE rollups SET sum = x''; PRAGMA user_version = 2";
    analytics.execute(downgrade).await;
    drop(analytics);

    let db = Database::open(dir.path(), &CLICKS, None).unwrap();
    let analytics = SqliteAnalytics::new(db.into(), dir.path());
    assert_eq!(upgrade::reports(&analytics).await, expected);
    analytics.rebuild().await.unwrap();
    // A rebuild that was interrupted starts again, and fills only the gaps.
    let interrupt = "UPDATE upkeep SET is_rebuilt = FALSE; DELETE FROM rollups WHERE level = 66";
    analytics.execute(interrupt).await;
    assert_eq!(upgrade::reports(&analytics).await, expected);
    analytics.rebuild().await.unwrap();
    assert_eq!(analytics.texts("SELECT '' FROM rollups").await.len(), 4 + 1 + 16);
    analytics.execute("UPDATE chunks SET facts = x''").await;
    assert_eq!(upgrade::reports(&analytics).await, expected);
}
