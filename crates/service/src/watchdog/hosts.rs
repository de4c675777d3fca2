//! Keeps the requests to any one host few and slow.

use std::{convert::Infallible, sync::Arc, time::Duration};

use hopwell_core::{
    Destination, Rate, ShownHost,
    ports::{Download, FetchError, Outbound},
};
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep, timeout},
};

use super::fetcher::Manner;
use crate::token_bucket::TokenBucket;

const REMEMBERED_HOSTS: usize = 10_000;
const REQUESTS_PER_HOST: usize = 2;
const TIMEOUT: Duration = Duration::from_secs(10);
/// How long a host is left alone after a 429 that does not say.
const USUAL_REST: Duration = Duration::from_secs(60);
const MAX_REST: Duration = Duration::from_secs(3_600);

pub(super) struct Hosts {
    outbound: Arc<dyn Outbound>,
    rate: Rate,
    by_name: Cache<String, Arc<Host>>,
}

struct Host {
    slots: Arc<Semaphore>,
    pace: TokenBucket,
    rests_until: Mutex<Instant>,
}

/// The host's slot is held until this is dropped.
pub(super) struct Response {
    pub download: Download,
    pub sent_at: Instant,
    _slot: Option<OwnedSemaphorePermit>,
}

impl Response {
    /// Returns where a redirect from `url` leads.
    pub fn redirect(&self, url: &Destination) -> Option<Destination> {
        let is_redirect = matches!(self.download.status, 301..=303 | 307 | 308);
        url.join(self.download.location.as_deref().filter(|_| is_redirect)?)
    }
}

impl Hosts {
    pub fn new(outbound: Arc<dyn Outbound>, rate: Rate) -> Self {
        Self { outbound, rate, by_name: Cache::new(REMEMBERED_HOSTS) }
    }

    pub async fn get(
        &self,
        url: &Destination,
        accept: &'static str,
        manner: Manner,
    ) -> Result<Response, FetchError> {
        let new = || {
            let (slots, pace) =
                (Arc::new(Semaphore::new(REQUESTS_PER_HOST)), TokenBucket::new(self.rate));
            Ok::<_, Infallible>(Arc::new(Host { slots, pace, rests_until: Instant::now().into() }))
        };
        let Ok(host) = self.by_name.get_or_insert_with(&ShownHost::of(url.as_str()).ascii, new);
        let slot = host.slots.clone().acquire_owned().await.ok();
        if manner.obeys_robots && !manner.is_by_hand && *host.rests_until.lock() > Instant::now() {
            return Err(FetchError::Other("The site has asked for fewer requests.".into()));
        }
        while let Err(wait) = host.pace.take(1) {
            sleep(wait).await;
        }
        let sent_at = Instant::now();
        let late =
            |_| FetchError::Other(format!("No answer came within {} seconds.", TIMEOUT.as_secs()));
        let download = timeout(TIMEOUT, self.outbound.get(url, accept)).await.map_err(late)??;
        if let (429, rest) | (503, rest @ Some(_)) = (download.status, download.retry_after) {
            *host.rests_until.lock() = Instant::now() + rest.unwrap_or(USUAL_REST).min(MAX_REST);
        }
        Ok(Response { download, sent_at, _slot: slot })
    }
}
