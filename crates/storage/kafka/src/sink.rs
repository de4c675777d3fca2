//! The sink through which a node sends its clicks to Kafka.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};
use hopwell_core::{
    ClickBatch, Dimension,
    ports::{ClickSink, StoreError, StoreResult},
};
use rdkafka::producer::FutureRecord;

use crate::{Group, KafkaUrl, producer::Producer, wire};

const RECORDS_AT_ONCE: usize = 8;
/// How long the Flink job may hold an event that it has read.
const FLINK_DELAY: Duration = Duration::from_secs(90);

pub struct KafkaSink {
    producer: Producer,
    topic: String,
    flink: Option<Group>,
    workers: Group,
}

impl KafkaSink {
    /// Does not connect until the sink is first used.
    pub fn new(url: &KafkaUrl) -> Self {
        Self {
            producer: Producer::new(url),
            topic: url.events_topic(),
            flink: url.through_flink.then(|| Group::of_events(url)),
            workers: Group::of_workers(url),
        }
    }

    pub async fn connect(&self) -> StoreResult<()> {
        self.producer.connected().await.map(drop)
    }

    async fn send(&self, record: serde_json::Result<wire::Record>) -> StoreResult<()> {
        let wire::Record { key, value } = record.map_err(StoreError::unavailable)?;
        let record = FutureRecord::to(&self.topic).key(&*key).payload(&*value);
        self.producer.send(record).await?.map_err(|error| self.producer.last_error.explain(error))
    }
}

#[async_trait]
impl ClickSink for KafkaSink {
    /// After an error, only some records of a large batch may have arrived. The rest follow when it
    /// is sent again.
    async fn accept(&self, batch: Arc<ClickBatch>) -> StoreResult<()> {
        self.connect().await?;
        let records = stream::iter(wire::write(&batch, &Dimension::ALL)).map(Ok);
        records.try_for_each_concurrent(RECORDS_AT_ONCE, |record| self.send(record)).await
    }

    async fn until_delivered(&self) -> StoreResult<()> {
        if let Some(flink) = &self.flink {
            flink.until_caught_up().await?;
            tokio::time::sleep(FLINK_DELAY).await;
        }
        self.workers.until_caught_up().await
    }
}
