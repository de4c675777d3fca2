//! Erasing the labels that no click has any more.

use hopwell_click_format::unused_labels::LabelStore;
use hopwell_core::{
    Click, Dimension, LinkRef,
    Visitor::Person,
    ports::{Analytics, ClickSink},
    tally::minute,
};
use hopwell_postgres::clicks::{ClickSource, PostgresClicks};
use hopwell_testkit::samples::{batch, click, link_ref, time};

use crate::clicks::Database;

const DAY: i64 = 86_400;

fn to(link: &LinkRef, second: i64, variant: &str) -> Click {
    click(link, second, Person(1), &[(Dimension::VARIANT, variant)])
}

async fn labels(store: &PostgresClicks) -> (Vec<u32>, Vec<String>) {
    store.labels(None, 99).await.expect("the labels").into_iter().unzip()
}

#[tokio::test(flavor = "multi_thread")]
async fn those_of_deleted_links_and_purged_clicks_go_and_those_deep_in_chunks_stay() {
    let database = Database::new().await;
    let (store, kept, gone) = (database.node().await, link_ref("a", None), link_ref("b", None));
    let mut clicks = vec![to(&kept, 0, "old"), to(&gone, DAY, "own"), to(&gone, DAY, "shared")];
    clicks.push(to(&kept, DAY, "shared"));
    clicks.extend(vec![to(&kept, DAY, "unknown"); 3_000]);
    store.accept(batch(clicks)).await.unwrap();
    store.erase_unused_labels().await.unwrap();
    assert_eq!(labels(&store).await.1, ["unknown", "old", "own", "shared"]);

    store.forget(&[gone.id]).await.unwrap();
    store.erase_unused_labels().await.unwrap();
    assert_eq!(labels(&store).await.1, ["unknown", "old", "shared"]);
    store.purge(minute(time(DAY))).await.unwrap();
    store.erase_unused_labels().await.unwrap();
    assert_eq!(labels(&store).await.1, ["unknown", "shared"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_that_is_used_after_it_was_marked_is_not_erased() {
    let database = Database::new().await;
    let (store, link) = (database.node().await, link_ref("a", None));
    store.accept(batch([to(&link, 0, "back"), to(&link, 0, "gone")])).await.unwrap();
    let all = labels(&store).await.0;
    store.mark_labels(&all, 1).await.unwrap();
    database.node().await.accept(batch([to(&link, 0, "back")])).await.unwrap();
    store.erase_labels(&all, 2).await.unwrap();
    assert_eq!(labels(&store).await.0, all);
    store.erase_labels(&all, 1).await.unwrap();
    assert_eq!(labels(&store).await.1, ["unknown", "back"]);
}
