use std::{cell::Cell, future::pending};

use futures_util::future::join_all;
use prometheus_client::registry::Registry;
use tokio::time::{Instant, advance};

use super::*;
use crate::breaker::PAUSE_BETWEEN_PROBES;

const DEADLINE: Duration = Duration::from_secs(2);

fn bulkhead() -> Bulkhead {
    Bulkhead::new(
        DEADLINE,
        &Metrics::register(&mut Registry::default()),
        Breaker::new("it", "none"),
    )
}

/// Makes `requests` concurrent reads that all give `result`, and returns how many reached the
/// store.
async fn reads_made(bulkhead: &Bulkhead, requests: usize, result: StoreResult<()>) -> usize {
    let reads = Cell::new(0);
    let read = || async {
        reads.set(reads.get() + 1);
        tokio::task::yield_now().await;
        result.clone()
    };
    join_all((0..requests).map(|_| bulkhead.run(read))).await;
    reads.get()
}

fn down() -> StoreResult<()> {
    Err(StoreError::unavailable("down"))
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_retried_once_and_within_a_budget() {
    assert_eq!(reads_made(&bulkhead(), 1, down()).await, 2);
    assert_eq!(reads_made(&bulkhead(), 25, down()).await, 35);
}

#[tokio::test(start_paused = true)]
async fn damaged_data_is_not_retried_and_does_not_open_the_breaker() {
    let bulkhead = bulkhead();
    assert_eq!(reads_made(&bulkhead, 25, Err(StoreError::Damaged("row".into()))).await, 25);
    assert_eq!(reads_made(&bulkhead, 25, Ok(())).await, 25);
}

#[tokio::test(start_paused = true)]
async fn an_open_breaker_lets_one_probe_through_and_closes_on_its_success() {
    let bulkhead = bulkhead();
    reads_made(&bulkhead, 10, down()).await;
    assert_eq!(reads_made(&bulkhead, 25, Ok(())).await, 0);
    advance(PAUSE_BETWEEN_PROBES).await;
    assert_eq!(reads_made(&bulkhead, 25, Ok(())).await, 1);
    assert_eq!(reads_made(&bulkhead, 25, Ok(())).await, 25);
}

#[tokio::test(start_paused = true)]
async fn a_hanging_store_gets_few_reads_and_everybody_an_answer_by_the_deadline() {
    let (bulkhead, start, reads) = (bulkhead(), Instant::now(), Cell::new(0));
    let hang = || {
        reads.set(reads.get() + usize::from(start.elapsed() < DEADLINE));
        pending::<StoreResult<()>>()
    };
    let results = join_all((0..MAX_RUNNING_OR_WAITING + 5).map(|_| bulkhead.run(hang))).await;
    assert!(results.iter().all(Result::is_err));
    assert_eq!(start.elapsed(), DEADLINE);
    assert_eq!(reads.get(), MAX_RUNNING);
    assert_eq!(bulkhead.shed.bulkhead_full.get(), 5);
}
