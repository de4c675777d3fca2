//! Sends unreadable events to the dead-letter topic.

use futures_util::future::try_join_all;
use hopwell_core::ports::StoreResult;
use rdkafka::{
    error::RDKafkaErrorCode as Code,
    message::{Header, OwnedHeaders},
    producer::FutureRecord,
};

use crate::{KafkaUrl, producer::Producer, wire::Unreadable};

const MAX_VALUE_BYTES: usize = 512_000;
const MAX_REASON: usize = 200;
const AT_ONCE: usize = 100;

pub(crate) struct DeadLetters {
    producer: Producer,
    /// `None` if another group reads the same records, and reports them.
    topic: Option<String>,
    unsent: Vec<Letter>,
}

struct Letter {
    value: Vec<u8>,
    reason: String,
    source: String,
}

impl DeadLetters {
    /// Connecting also creates the topics.
    pub async fn connect(url: &KafkaUrl, is_sender: bool) -> StoreResult<Self> {
        let (producer, topic) = (Producer::new(url), is_sender.then(|| url.dead_topic()));
        let _ = producer.connected().await?;
        Ok(Self { producer, topic, unsent: Vec::new() })
    }

    pub fn add(&mut self, source: &str, unreadable: Vec<Unreadable>) {
        self.unsent.extend(unreadable.into_iter().map(|Unreadable { bytes, reason }| Letter {
            value: bytes[..bytes.len().min(MAX_VALUE_BYTES)].into(),
            reason: reason.chars().take(MAX_REASON).collect(),
            source: source.into(),
        }));
    }

    pub async fn send(&mut self) -> StoreResult<()> {
        if let Some((topic, first)) = self.topic.as_ref().zip(self.unsent.first()) {
            let (count, source, reason) = (self.unsent.len(), &first.source, &first.reason);
            tracing::warn!(count, source, ?reason, "events that cannot be read go to {topic}");
            for letters in self.unsent.chunks(AT_ONCE) {
                try_join_all(letters.iter().map(|letter| self.send_one(topic, letter))).await?;
            }
        }
        self.unsent.clear();
        Ok(())
    }

    async fn send_one(&self, topic: &str, letter: &Letter) -> StoreResult<()> {
        let headers = OwnedHeaders::new()
            .insert(Header { key: "reason", value: Some(&letter.reason) })
            .insert(Header { key: "source", value: Some(&letter.source) });
        let record = FutureRecord::to(topic).payload(&*letter.value).headers(headers);
        let Err(error) = self.producer.send(record).await? else { return Ok(()) };
        match error.rdkafka_error_code() {
            // A retry would not help, and would hold up every click behind this one.
            Some(
                Code::TopicAuthorizationFailed
                | Code::UnknownTopic
                | Code::UnknownTopicOrPartition
                | Code::MessageSizeTooLarge,
            ) => tracing::error!(%error, source = letter.source, "{topic} refuses a dead letter"),
            _ => return Err(self.producer.last_error.explain(error)),
        }
        Ok(())
    }
}
