use hopwell_core::{
    BatchId, Click, ClickBatch, LinkRef, Visitor,
    ports::{Analytics, ClickSink},
};
use hopwell_testkit::samples::{key, time};

use super::*;
use crate::{analytics::SqliteAnalytics, schema::CLICKS};

async fn click_each(analytics: &SqliteAnalytics, links: &[LinkId], second: i64) {
    let (at, visitor) = (time(second), Visitor::Person);
    let clicks = links.iter().map(|&id| Click { link: LinkRef { id, key: key("a") }, at, visitor });
    let batch = ClickBatch { id: BatchId::generate(), made_at: at, clicks: clicks.collect() };
    analytics.accept(Arc::new(batch)).await.unwrap();
}

async fn assert_people(analytics: &SqliteAnalytics, links: &[LinkId], each: u64) {
    let people = |people| ClickTotals { people, bots: 0 };
    assert_eq!(analytics.lifetime_totals(links).await, Ok(vec![people(each); links.len()]));
    let sum = analytics.totals(links, time(0)..time(3_600)).await;
    assert_eq!(sum, Ok(people(each * links.len() as u64)));
}

fn set_up(dir: &tempfile::TempDir) -> (SqliteAnalytics, Vec<LinkId>) {
    let analytics = SqliteAnalytics::new(Database::open(dir.path(), &CLICKS, None).unwrap());
    (analytics, (0..3 * LINKS_PER_STEP).map(|_| LinkId::generate()).collect())
}

#[tokio::test]
async fn counts_are_exact_during_and_after_a_fold_that_was_cut_short() {
    let dir = tempfile::tempdir().unwrap();
    let (analytics, links) = set_up(&dir);
    let sql =
        async |sql: String| analytics.db.write(move |db| db.execute_batch(&sql)).await.unwrap();
    click_each(&analytics, &links, 0).await;
    click_each(&analytics, &links, 60).await;
    sql(format!(
        "CREATE TRIGGER fault BEFORE INSERT ON link_totals WHEN hex(new.id) = '{}'
         BEGIN SELECT raise(ABORT, 'fault'); END",
        links[100].to_string().replace('-', "").to_uppercase()
    ))
    .await;
    assert!(analytics.folder.fold_now().await.is_err());
    let progress = analytics.db.lookups.read(journal::progress).await;
    assert_eq!(progress, Ok(Some((2, links[LINKS_PER_STEP - 1]))));
    assert_people(&analytics, &links, 2).await;

    click_each(&analytics, &links, 0).await;
    assert_people(&analytics, &links, 3).await;
    sql("DROP TRIGGER fault".into()).await;
    analytics.folder.fold_now().await.unwrap();
    assert_eq!(analytics.db.lookups.read(extent).await, Ok(None));
    assert_people(&analytics, &links, 3).await;
    let second_minute = analytics.totals(&links[..1], time(60)..time(120)).await;
    assert_eq!(second_minute, Ok(Visitor::Person.into()));

    analytics.forget(&links[..100]).await.unwrap();
    for _ in 0..2 {
        assert_people(&analytics, &links[..100], 0).await;
        assert_people(&analytics, &links[100..], 3).await;
        analytics.folder.fold_now().await.unwrap();
    }
}

#[tokio::test]
async fn the_journal_is_folded_without_being_asked() {
    let dir = tempfile::tempdir().unwrap();
    let (analytics, links) = set_up(&dir);
    for _ in 0..=MOST_ROWS {
        click_each(&analytics, &links[..1], 0).await;
    }
    for _ in 0..600 {
        assert_people(&analytics, &links[..1], MOST_ROWS as u64 + 1).await;
        if analytics.db.lookups.read(extent).await == Ok(None) {
            return;
        }
        sleep(Duration::from_millis(100)).await;
    }
    panic!("the journal was never emptied");
}
