//! What all our Kafka clients share: error reporting, and creating the topics.

use std::{fmt::Display, sync::Arc, time::Duration};

use hopwell_core::ports::{StoreError, StoreResult};
use parking_lot::Mutex;
use rdkafka::{
    ClientContext,
    admin::{AdminClient, AdminOptions, NewTopic, TopicReplication},
    config::RDKafkaLogLevel,
    error::{KafkaError, RDKafkaErrorCode},
};

use crate::KafkaUrl;

pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const THE_BROKERS_DEFAULT: TopicReplication = TopicReplication::Fixed(-1);

/// Remembers why a connection last failed, since a request that waited for it reports only "timed
/// out".
#[derive(Clone, Default)]
pub(crate) struct LastError(Arc<Mutex<Option<String>>>);

impl LastError {
    pub fn explain(&self, error: impl Display) -> StoreError {
        let cause = self.0.lock().take().map(|cause| format!(" ({cause})"));
        StoreError::Unavailable(format!("Kafka: {error}{}", cause.unwrap_or_default()))
    }
}

impl ClientContext for LastError {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::AllBrokersDown) {
            *self.0.lock() = Some(reason.to_owned());
        }
    }
}

/// Runs a blocking call of the library on another thread. Dropping a client blocks too.
pub(crate) async fn blocking<T: Send + 'static>(
    call: impl FnOnce() -> T + Send + 'static,
) -> StoreResult<T> {
    tokio::task::spawn_blocking(call).await.map_err(StoreError::unavailable)
}

/// Creates the missing topics. A broker would otherwise refuse them, or give each only one
/// partition.
pub(crate) async fn create_topics(url: &KafkaUrl, last_error: &LastError) -> StoreResult<()> {
    let admin: AdminClient<_> = (url.client_config().create_with_context(last_error.clone()))
        .map_err(|error| last_error.explain(error))?;
    let mut topics = vec![(url.events_topic(), url.partitions), (url.dead_topic(), 1)];
    topics.extend(url.through_flink.then(|| (url.windows_topic(), url.partitions)));
    let topics: Vec<_> =
        topics.iter().map(|(name, n)| NewTopic::new(name, *n, THE_BROKERS_DEFAULT)).collect();
    let options = AdminOptions::new().request_timeout(Some(REQUEST_TIMEOUT));
    let outcomes = admin.create_topics(&topics, &options).await;
    blocking(move || drop(admin)).await?;
    for outcome in outcomes.map_err(|error| last_error.explain(error))? {
        match outcome {
            Ok(_) | Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
            // An operator may have created the topic, and given us no right to create any.
            Err((topic, cause)) => tracing::info!(topic, %cause, "cannot create a topic"),
        }
    }
    Ok(())
}
