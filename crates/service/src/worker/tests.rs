//! The order of writes and commits, against a bus that follows a script.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    BatchId, ClickBatch,
    ports::{ClickReader, ClickSink, Delivery, ReaderGroup, StoreError, StoreResult},
};
use jiff::Timestamp;
use parking_lot::Mutex;
use prometheus_client::registry::Registry;
use tokio::time::sleep;

use super::{Worker, WorkerPorts};

#[derive(Clone, Default)]
struct Script {
    deliveries: Arc<Mutex<VecDeque<StoreResult<Delivery>>>>,
    failing_writes: Arc<Mutex<u32>>,
    log: Arc<Mutex<Vec<String>>>,
}

impl Script {
    fn note(&self, what: &str) {
        let mut log = self.log.lock();
        if log.last().is_none_or(|last| last != what) {
            log.push(what.into());
        }
    }
}

#[async_trait]
impl ReaderGroup for Script {
    async fn join(&self) -> StoreResult<Box<dyn ClickReader>> {
        self.note("join");
        Ok(Box::new(self.clone()))
    }

    async fn lag(&self) -> StoreResult<u64> {
        Ok(0)
    }
}

#[async_trait]
impl ClickReader for Script {
    async fn next(&mut self, max_wait: Duration) -> StoreResult<Option<Delivery>> {
        let next = self.deliveries.lock().pop_front();
        if next.is_none() {
            sleep(max_wait).await;
        }
        next.transpose()
    }

    async fn commit(&mut self) -> StoreResult<()> {
        self.note("commit");
        Ok(())
    }

    async fn leave(self: Box<Self>) {
        self.note("leave");
    }
}

#[async_trait]
impl ClickSink for Script {
    async fn accept(&self, batch: Arc<ClickBatch>) -> StoreResult<()> {
        let mut failing = self.failing_writes.lock();
        if *failing > 0 {
            *failing -= 1;
            self.note("fail");
            return Err(StoreError::unavailable("away"));
        }
        self.note(&batch.id.to_bytes()[0].to_string());
        Ok(())
    }
}

fn batch(number: u8) -> StoreResult<Delivery> {
    let (id, made_at) = (BatchId::from_bytes([number; 16]), Timestamp::UNIX_EPOCH);
    Ok(Delivery::Batch(ClickBatch { id, made_at, clicks: Vec::new() }))
}

/// Returns the log of calls up to and including shutdown, and the worker's error just before
/// shutdown.
async fn run(
    deliveries: impl Into<VecDeque<StoreResult<Delivery>>>,
    failing_writes: u32,
    milliseconds: u64,
) -> (String, Option<String>) {
    let script = Script::default();
    (*script.deliveries.lock(), *script.failing_writes.lock()) =
        (deliveries.into(), failing_writes);
    let (bus, analytics) = (Arc::new(script.clone()), Arc::new(script.clone()));
    let worker =
        Worker::start(WorkerPorts { bus, analytics, archive: None }, &mut Registry::default());
    sleep(Duration::from_millis(milliseconds)).await;
    let last_error = worker.last_error();
    worker.stop().await;
    (script.log.lock().join(" "), last_error)
}

#[tokio::test(start_paused = true)]
async fn nothing_is_committed_before_it_is_written() {
    let deliveries = || [batch(1), Ok(Delivery::Unreadable(1)), batch(2)];
    assert_eq!(run(deliveries(), 3, 9_000).await, ("join fail 1 2 commit leave".into(), None));
    let stuck = ("join fail leave".into(), Some("analytics: away".into()));
    assert_eq!(run(deliveries(), 99, 9_000).await, stuck);
}

#[tokio::test(start_paused = true)]
async fn shutdown_writes_the_buffered_batches() {
    assert_eq!(run([batch(1)], 0, 10).await.0, "join 1 commit leave");
}

#[tokio::test(start_paused = true)]
async fn batches_that_will_be_redelivered_are_not_written() {
    let rewound = [batch(1), Ok(Delivery::Rewound), batch(2)];
    assert_eq!(run(rewound, 0, 9_000).await.0, "join 2 commit leave");
    let broken = [batch(1), Err(StoreError::unavailable("fatal")), batch(2)];
    assert_eq!(run(broken, 0, 9_000).await.0, "join leave join 2 commit leave");
}

#[tokio::test(start_paused = true)]
async fn a_worker_that_its_group_turns_away_is_not_ready_though_it_can_see_the_lag() {
    let refusals = |count| vec![Err(StoreError::unavailable("refused")); count];
    assert_eq!(run(refusals(99), 0, 20_000).await.1, Some("analytics: refused".into()));
    assert_eq!(run(refusals(2), 0, 20_000).await.1, None);
}
