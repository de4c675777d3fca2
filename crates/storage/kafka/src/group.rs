//! The consumer groups.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::ports::{ClickReader, ReaderGroup, StoreError, StoreResult};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use crate::{
    KafkaUrl,
    client::blocking,
    offsets::{Observer, Progress},
    reader::Reader,
};

const MAX_WAIT: Duration = Duration::from_secs(30);
const ASK_EVERY: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Group {
    pub(crate) url: KafkaUrl,
    pub(crate) name: String,
    pub(crate) topic: String,
    pub(crate) reports_unreadable: bool,
    observer: Arc<Mutex<Option<Observer>>>,
}

impl Group {
    /// The group of the workers that write to analytics.
    pub fn of_workers(url: &KafkaUrl) -> Self {
        let of_windows = || Self::new(url, "windows", url.windows_topic());
        let group = if url.through_flink { of_windows() } else { Self::of_events(url) };
        Self { reports_unreadable: true, ..group }
    }

    pub fn of_archivers(url: &KafkaUrl) -> Self {
        Self::new(url, "archive", url.events_topic())
    }

    /// The group that reads raw events: the workers, or the Flink job. They share offsets, so that
    /// either can take over from the other.
    pub(crate) fn of_events(url: &KafkaUrl) -> Self {
        Self::new(url, "worker", url.events_topic())
    }

    fn new(url: &KafkaUrl, job: &str, topic: String) -> Self {
        let (name, observer) = (url.group(job), Arc::default());
        Self { url: url.clone(), name, topic, reports_unreadable: false, observer }
    }

    /// Waits until the group has committed everything that is now in its topic.
    pub(crate) async fn until_caught_up(&self) -> StoreResult<()> {
        let (began, mut progress) = (Instant::now(), self.progress().await?);
        let end = progress.end.clone();
        while let behind @ 1.. = progress.records_before(&end) {
            if began.elapsed() > MAX_WAIT {
                return Err(StoreError::Unavailable(format!(
                    "the group {} has yet to read {behind} records of {}; is it running?",
                    self.name, self.topic
                )));
            }
            sleep(ASK_EVERY).await;
            progress = self.progress().await?;
        }
        Ok(())
    }

    async fn progress(&self) -> StoreResult<Progress> {
        let Self { url, name, topic, observer, .. } = self.clone();
        let ask = move || match &mut *observer.lock() {
            Some(observer) => observer.progress(),
            none => none.insert(Observer::new(&url, &name, &topic)?).progress(),
        };
        blocking(ask).await?
    }
}

#[async_trait]
impl ReaderGroup for Group {
    async fn join(&self) -> StoreResult<Box<dyn ClickReader>> {
        Ok(Box::new(Reader::join(self).await?))
    }

    async fn lag(&self) -> StoreResult<u64> {
        self.progress().await.map(|progress| progress.records_before(&progress.end))
    }
}
