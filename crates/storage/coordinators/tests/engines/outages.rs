//! Tests of races, dead and silent servers, and lost replies.

use std::cell::{Cell, RefCell};

use futures_util::future::{join_all, try_join_all};
use hopwell_testkit::Relay;
use tokio::time::{sleep, timeout};

use super::*;

on_each_engine!(
    racing_nodes_get_blocks_that_tile_the_ids,
    a_cut_is_an_outage_and_it_heals,
    dead_and_stalled_hosts_are_passed_over,
    a_stalled_server_meets_the_deadline_however_many_wait,
    a_block_whose_reply_was_lost_goes_to_nobody,
);

async fn racing_nodes_get_blocks_that_tile_the_ids(location: Location) {
    let nodes: Vec<_> = (0..6).map(|_| location.open()).collect();
    let mut blocks = Vec::new();
    for _ in 0..8 {
        blocks.extend(try_join_all(nodes.iter().map(|node| node.advance(10))).await.unwrap());
    }
    assert_apart(&mut blocks);
    for node in nodes {
        assert_eq!(node.high_water_mark().await, Ok(480));
    }
}

async fn a_cut_is_an_outage_and_it_heals(location: Location) {
    let relay = Relay::to(&location.hosts).await;
    let ids = location.at(relay.address()).open();
    // The first cut comes before any connection.
    for start in [0, 10] {
        relay.cut();
        outage(ids.high_water_mark().await);
        outage(ids.advance(10).await);
        relay.mend();
        assert_eq!(ids.advance(10).await, Ok(start..start + 10));
    }
    relay.mend();
    assert_eq!(
        ids.advance(10).await,
        Ok(20..30),
        "a connection that closed while idle is no outage"
    );
}

async fn dead_and_stalled_hosts_are_passed_over(location: Location) {
    let (dead, stalling) = (Relay::to(&location.hosts).await, Relay::to(&location.hosts).await);
    dead.cut();
    let ids =
        location.at(format!("{},{},{}", dead.address(), stalling.address(), location.hosts)).open();
    assert_eq!(ids.advance(10).await, Ok(0..10));
    stalling.stall();
    assert_eq!(ids.advance(10).await, Ok(10..20));
}

async fn a_stalled_server_meets_the_deadline_however_many_wait(location: Location) {
    let relay = Relay::to(&location.hosts).await;
    let ids = location.at(relay.address()).open();
    assert_eq!(ids.advance(10).await, Ok(0..10));
    relay.stall();
    let calls =
        async { tokio::join!(ids.high_water_mark(), join_all((0..30).map(|_| ids.advance(1)))) };
    let (mark, blocks) = timeout(MINUTE, calls).await.unwrap();
    assert!(outage(mark).contains("in time"));
    assert!(blocks.into_iter().map(outage).all(|message| message.contains("in time")));
    relay.mend();
    assert_eq!(ids.advance(10).await, Ok(10..20));
}

async fn a_block_whose_reply_was_lost_goes_to_nobody(location: Location) {
    let relay = Relay::to(&location.hosts).await;
    let nodes =
        [location.at(relay.address()).open(), location.at(relay.address()).open(), location.open()];
    let (blocks, is_done) = (RefCell::new(Vec::new()), Cell::new(false));
    let claims = nodes.iter().map(async |node| {
        while !is_done.get() {
            let block = node.advance(10).await;
            blocks.borrow_mut().extend(block);
            sleep(Duration::from_millis(fastrand::u64(..5))).await;
        }
    });
    let faults = async {
        let observer = location.open();
        // Each node has at most one block in flight. Any other missing block was lost with its
        // reply.
        let is_enough = |mark| mark / 10 >= (blocks.borrow().len() + nodes.len() + 5) as u64;
        while !observer.high_water_mark().await.is_ok_and(is_enough) {
            sleep(Duration::from_millis(fastrand::u64(..60))).await;
            relay.lose_replies();
            sleep(Duration::from_millis(20)).await;
            relay.mend();
        }
        is_done.set(true);
    };
    timeout(3 * MINUTE, async { tokio::join!(join_all(claims), faults) }).await.unwrap();

    let mut blocks = blocks.into_inner();
    for node in nodes {
        blocks.push(node.advance(10).await.unwrap());
    }
    assert_apart(&mut blocks);
}
