//! Reads a consumer group's offsets without joining the group.

use std::{collections::BTreeMap, time::Duration};

use hopwell_core::ports::StoreResult;
use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer, ConsumerContext},
    error::{KafkaError, KafkaResult},
};

use crate::{
    KafkaUrl,
    client::{LastError, REQUEST_TIMEOUT},
};

/// An offset for each partition.
pub(crate) type Offsets = BTreeMap<i32, i64>;

pub(crate) struct Progress {
    /// The offsets at which the group would continue.
    pub next: Offsets,
    pub end: Offsets,
}

impl Progress {
    pub fn records_before(&self, end: &Offsets) -> u64 {
        let behind = |(partition, end): (&i32, &i64)| end - self.next.get(partition).unwrap_or(end);
        end.iter().map(|partition| behind(partition).max(0) as u64).sum()
    }
}

/// A consumer that never joins its group. All its methods block.
pub(crate) struct Observer {
    consumer: BaseConsumer<LastError>,
    topic: String,
}

impl ConsumerContext for LastError {}

impl Observer {
    pub fn new(url: &KafkaUrl, group: &str, topic: &str) -> StoreResult<Self> {
        let last_error = LastError::default();
        let consumer = (url.client_config().set("group.id", group))
            .set("enable.auto.commit", "false")
            .create_with_context(last_error.clone());
        Ok(Self { consumer: consumer.map_err(|e| last_error.explain(e))?, topic: topic.into() })
    }

    pub fn progress(&self) -> StoreResult<Progress> {
        let progress = self.ask();
        // The consumer's errors queue up until they are polled.
        while self.consumer.poll(Duration::ZERO).is_some() {}
        progress.map_err(|error| self.consumer.context().explain(error))
    }

    fn ask(&self) -> KafkaResult<Progress> {
        let metadata = self.consumer.fetch_metadata(Some(&self.topic), REQUEST_TIMEOUT)?;
        if let Some(code) = metadata.topics().iter().find_map(|topic| topic.error()) {
            return Err(KafkaError::MetadataFetch(code.into()));
        }
        let all_at = |offset| {
            let mut list = TopicPartitionList::new();
            let mut partitions = metadata.topics().iter().flat_map(|topic| topic.partitions());
            partitions
                .try_for_each(|it| list.add_partition_offset(&self.topic, it.id(), offset))
                .map(|()| list)
        };
        // Passed as timestamps, `Beginning` and `End` select the two ends of a partition.
        let at = |end| numbers(self.consumer.offsets_for_times(all_at(end)?, REQUEST_TIMEOUT)?);
        let committed =
            self.consumer.committed_offsets(all_at(Offset::Invalid)?, REQUEST_TIMEOUT)?;
        let mut next = at(Offset::Beginning)?;
        for (partition, committed) in numbers(committed)? {
            next.entry(partition).and_modify(|first| *first = committed.max(*first));
        }
        Ok(Progress { next, end: at(Offset::End)? })
    }
}

fn numbers(list: TopicPartitionList) -> KafkaResult<Offsets> {
    let mut offsets = Offsets::new();
    for partition in list.elements() {
        partition.error()?;
        if let Offset::Offset(offset) = partition.offset() {
            offsets.insert(partition.partition(), offset);
        }
    }
    Ok(offsets)
}
