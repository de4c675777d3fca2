//! One member of a consumer group.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use async_trait::async_trait;
use hopwell_core::{
    Dimension,
    ports::{ClickReader, Delivery, StoreResult},
};
use rdkafka::{
    ClientContext, Message,
    config::RDKafkaLogLevel,
    consumer::{BaseConsumer, CommitMode, Consumer, ConsumerContext, Rebalance, StreamConsumer},
    error::{KafkaError, RDKafkaErrorCode as Code},
    message::BorrowedMessage,
};
use tokio::time::timeout;

use crate::{
    Group,
    client::{LastError, blocking},
    dead_letters::DeadLetters,
    wire,
};

pub(crate) struct Reader {
    consumer: Arc<StreamConsumer<Member>>,
    dead_letters: DeadLetters,
    ready: VecDeque<Delivery>,
}

#[derive(Default)]
struct Member {
    last_error: LastError,
    was_revoked: AtomicBool,
}

impl Reader {
    pub async fn join(group: &Group) -> StoreResult<Self> {
        let Group { url, name, topic, .. } = group;
        let dead_letters = DeadLetters::connect(url, group.reports_unreadable).await?;
        let session_timeout = url.session_timeout * 1_000;
        let consumer: StreamConsumer<_> = (url.client_config().set("group.id", name))
            // Offsets are noted as records are polled, and go no further until `commit`.
            .set("enable.auto.commit", "false")
            .set("auto.offset.reset", "earliest")
            // This strategy revokes every partition at a rebalance, which is what `Rewound`
            // promises.
            .set("partition.assignment.strategy", "roundrobin")
            .set("session.timeout.ms", session_timeout.to_string())
            .set("heartbeat.interval.ms", (session_timeout / 5).to_string())
            // These bound the memory. A fetch grows about eightfold when it is unpacked.
            .set("fetch.max.bytes", "1048576")
            .set("queued.max.messages.kbytes", "32768")
            .set("fetch.queue.backoff.ms", "20")
            .create_with_context(Member::default())
            .map_err(|error| LastError::default().explain(error))?;
        consumer
            .subscribe(&[topic])
            .map_err(|error| consumer.context().last_error.explain(error))?;
        Ok(Self { consumer: Arc::new(consumer), dead_letters, ready: VecDeque::new() })
    }

    fn unpack(&mut self, message: &BorrowedMessage) {
        let (batch, unreadable) =
            wire::read(message.payload().unwrap_or_default(), &Dimension::ALL);
        if !unreadable.is_empty() {
            self.ready.push_back(Delivery::Unreadable(unreadable.len() as u64));
            let source =
                format!("{}/{}/{}", message.topic(), message.partition(), message.offset());
            self.dead_letters.add(&source, unreadable);
        }
        self.ready.extend(batch.map(Delivery::Batch));
    }

    /// Returns fatal errors and refusals. The library recovers from all others by itself.
    fn note(&self, error: KafkaError) -> StoreResult<()> {
        let last_error = &self.consumer.context().last_error;
        match error.rdkafka_error_code() {
            _ if self.consumer.client().fatal_error().is_some() => {
                return Err(last_error.explain(error));
            }
            Some(
                Code::GroupAuthorizationFailed
                | Code::TopicAuthorizationFailed
                | Code::InvalidSessionTimeout
                | Code::InconsistentGroupProtocol,
            ) => return Err(last_error.explain(error)),
            // These are not logged here, because the lag check reports an outage.
            Some(Code::BrokerTransportFailure | Code::AllBrokersDown | Code::Resolve) => {}
            _ => tracing::warn!(error = %last_error.explain(error), "reading the click bus"),
        }
        Ok(())
    }
}

#[async_trait]
impl ClickReader for Reader {
    async fn next(&mut self, max_wait: Duration) -> StoreResult<Option<Delivery>> {
        if self.ready.is_empty() {
            self.dead_letters.send().await?;
            let consumer = self.consumer.clone();
            let polled = timeout(max_wait, consumer.recv()).await;
            if consumer.context().was_revoked.swap(false, SeqCst) {
                self.ready.push_back(Delivery::Rewound);
            }
            match polled {
                Ok(Ok(message)) => self.unpack(&message),
                Ok(Err(error)) => self.note(error)?,
                Err(_) => {}
            }
        }
        Ok(self.ready.pop_front())
    }

    async fn commit(&mut self) -> StoreResult<()> {
        // The offset of the pending deliveries is already stored, so a commit now would include
        // them.
        if !self.ready.is_empty() {
            return Ok(());
        }
        self.dead_letters.send().await?;
        let consumer = self.consumer.clone();
        match blocking(move || consumer.commit_consumer_state(CommitMode::Sync)).await? {
            Ok(()) | Err(KafkaError::ConsumerCommit(Code::NoOffset)) => Ok(()),
            Err(error) => Err(self.consumer.context().last_error.explain(error)),
        }
    }

    async fn leave(self: Box<Self>) {
        let _ = blocking(move || drop(self)).await;
    }
}

impl ClientContext for Member {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.last_error.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.last_error.error(error, reason);
    }
}

impl ConsumerContext for Member {
    fn pre_rebalance(&self, _: &BaseConsumer<Self>, rebalance: &Rebalance<'_>) {
        match rebalance {
            Rebalance::Assign(list) => {
                tracing::info!(partitions = list.count(), "joined the group")
            }
            Rebalance::Revoke(_) | Rebalance::Error(_) => self.was_revoked.store(true, SeqCst),
        }
    }
}
