//! What is left of a deleted link.

use hopwell_core::{
    Dimension,
    Visitor::Person,
    ports::{Analytics, ClickSink},
};
use hopwell_testkit::samples::{batch, click, link_ref};

use crate::{empty, tally};

#[tokio::test(flavor = "multi_thread")]
async fn no_table_keeps_its_destinations_or_referrers() {
    let ((scratch, store), kept, gone) = (empty(), link_ref("a", None), link_ref("b", None));
    let own = [(Dimension::VARIANT, "s3cret"), (Dimension::REFERRER, "own.example")];
    let shared = [(Dimension::REFERRER, "shared.example")];
    let clicks = [(&gone, &own[..]), (&gone, &shared), (&kept, &shared)];
    store.accept(batch(clicks.map(|(link, it)| click(link, 0, Person(1), it)))).await.unwrap();
    let traces = async || {
        let mut counts = Vec::new();
        for rows in [
            "inbox WHERE has(flatten(traits), 's3cret')",
            "clicks WHERE variant = 's3cret'",
            "rollups WHERE value = 's3cret' AND span = 1440",
            "referrers WHERE hash = sipHash64('own.example')",
            "referrers WHERE hash = sipHash64('shared.example')",
        ] {
            counts.push(scratch.count(rows).await.unwrap());
        }
        counts
    };
    assert_eq!(traces().await, [1; 5]);
    store.forget(&[gone.id]).await.unwrap();
    assert_eq!(traces().await, [0, 0, 0, 0, 1]);
    assert_eq!(tally(&store, &kept, &[0, 40_000_000]).await.totals.people, 1);
}
