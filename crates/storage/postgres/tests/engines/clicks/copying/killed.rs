//! Passes that are dropped halfway, as by a kill.

use hopwell_core::{Visitor::Person, ports::ClickSink};
use hopwell_postgres::clicks::{Copied, copy_clicks};
use hopwell_testkit::samples::{batch, click, link_ref, time};
use tokio::sync::Notify;

use super::Move;
use crate::clicks::Traffic;

/// Drops a pass once it has got so far.
async fn kill(it: &Move, is_due: fn(&Copied) -> bool) {
    let due = Notify::new();
    let watch = |so_far: &Copied| {
        if is_due(so_far) {
            due.notify_one();
        }
    };
    tokio::select! {
        biased;
        () = due.notified() => {}
        end = copy_clicks(&it.source, &*it.target, watch) => panic!("it ran to its end: {end:?}"),
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_next_pass_goes_on_and_a_server_waits_for_it() {
    let (it, traffic) = (Move::new().await, Traffic::new(5, 1_100));
    // Two chunks for each link, and so more blocks than are compared at once.
    for second in [0, 60] {
        let visits = |link| vec![click(link, second, Person(1), &[]); 45];
        let clicks: Vec<_> = traffic.links.iter().flat_map(visits).collect();
        it.server.accept(batch(clicks)).await.unwrap();
        it.server.top_links(time(0), 1).await.unwrap();
    }
    kill(&it, |so_far| so_far.links > 0).await;
    kill(&it, |so_far| so_far.blocks > 0).await;
    let (early, held) = (link_ref("early", None), it.database.count("click_blocks").await);
    assert!((1..2_200).contains(&held));
    let refusal = it.target.accept(batch([click(&early, 0, Person(1), &[])])).await.unwrap_err();
    assert!(refusal.is_transient() && refusal.to_string().contains("unfinished copy"));

    // This one's blocks are there already, and must go though it never got its stamp.
    it.server.forget(&[traffic.links[0].id]).await.unwrap();
    let rest = it.pass().await;
    assert!(rest.blocks <= 2_200 - held as u64 && rest.batches == 0);
    assert_eq!(it.database.count("click_blocks").await, 2_198);
    assert!(it.is_verified().await);
}
