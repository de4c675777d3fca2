//! Purges by cache tag through a CDN's API, within its rate limit.

mod cloudflare;
mod fastly;

use std::{
    marker::PhantomData,
    time::{Duration, Instant, SystemTime},
};

use async_trait::async_trait;
pub use cloudflare::Cloudflare;
pub use fastly::Fastly;
use hopwell_core::{
    InvalidValue, Rate,
    ports::{Edge, EdgeCopy, EdgeError},
};
use hopwell_server_url::http::{client_for, is_loopback};
use parking_lot::Mutex;
use reqwest::{
    Client, RequestBuilder, StatusCode,
    header::{ACCEPT, HeaderMap, RETRY_AFTER},
};
use url::Url;

use crate::{
    edge_url::Account,
    http::{self, Response},
    token_bucket::TokenBucket,
};

/// Neither CDN has a rate limit with a longer window than this.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3_600);
const MAX_REASON_CHARS: usize = 300;

/// The parts of the purge API that differ between CDNs.
pub trait Api: Send + Sync {
    const URL_FORM: &str;
    const ENDPOINT: &str;
    const BATCH_LIMIT: usize;
    /// The rate limit of the CDN's lowest plan.
    const RATE: Rate;
    const BURST: u32;

    fn is_id(text: &str) -> bool;
    fn path(id: &str) -> String;
    fn log_challenge(id: &str) -> Option<String>;
    /// The number of rate-limit tokens that a call with this many tags takes.
    fn cost(tags: usize) -> u32;
    fn request(post: RequestBuilder, token: &str, tags: &[&str]) -> RequestBuilder;
    fn check(response: &Response, tags: &[&str]) -> Result<(), PurgeError>;
}

pub struct PurgeError {
    /// The CDN's own error message, if it gave one.
    reason: Option<String>,
    /// Whether the body says that the rate limit was hit. A 429 counts even without this.
    is_over_limit: bool,
    /// A wait that the CDN gives in a header of its own, other than `Retry-After`.
    retry_after: Option<Duration>,
}

pub struct Cdn<A> {
    name: String,
    http: Client,
    url: Url,
    token: String,
    log_challenge: Option<String>,
    token_bucket: Mutex<TokenBucket>,
    api: PhantomData<A>,
}

impl<A: Api> Cdn<A> {
    pub fn new(name: String, account: &Account) -> Result<Self, InvalidValue> {
        let mut url = account.endpoint.clone();
        url.set_path(&format!("{}{}", url.path().trim_end_matches('/'), A::path(&account.id)));
        let builder = client_for(&url);
        let builder = if is_loopback(&url) { builder.no_proxy() } else { builder };
        Ok(Self {
            name,
            http: http::client(builder)?,
            url,
            token: account.token.clone(),
            log_challenge: A::log_challenge(&account.id),
            token_bucket: Mutex::new(TokenBucket::new(account.rate, A::BURST, Instant::now())),
            api: PhantomData,
        })
    }

    async fn call(&self, tags: &[&str]) -> Result<(), EdgeError> {
        let reservation = self.token_bucket.lock().take(A::cost(tags.len()), Instant::now());
        let wait = reservation.map_err(|wait| EdgeError {
            retry_after: Some(wait),
            ..EdgeError::new("its rate limit is used up")
        })?;
        tokio::time::sleep(wait).await;
        let post = self.http.post(self.url.clone()).header(ACCEPT, "application/json");
        let response = http::send(A::request(post, &self.token, tags)).await?;
        A::check(&response, tags).map_err(|error| self.refused(&response, error))
    }

    fn refused(&self, response: &Response, error: PurgeError) -> EdgeError {
        let mut retry_after = (retry_after(&response.headers).or(error.retry_after))
            .map(|wait| wait.min(MAX_RETRY_AFTER));
        if error.is_over_limit || response.status == StatusCode::TOO_MANY_REQUESTS {
            retry_after = Some(self.token_bucket.lock().refused(retry_after, Instant::now()));
        }
        // Redact the token, because this text is logged and a gateway might echo the request.
        let reason = error.reason.as_deref().unwrap_or("no purge was confirmed");
        let reason = reason.replace(&self.token, "…").replace(char::is_control, " ");
        let cause = format!("it answered {}: {reason:.MAX_REASON_CHARS$}", response.status);
        EdgeError { retry_after, ..EdgeError::new(cause) }
    }
}

#[async_trait]
impl<A: Api> Edge for Cdn<A> {
    fn name(&self) -> &str {
        &self.name
    }

    fn batch_limit(&self) -> usize {
        A::BATCH_LIMIT
    }

    fn log_challenge(&self) -> Option<String> {
        self.log_challenge.clone()
    }

    async fn purge(&self, copies: &[EdgeCopy]) -> Result<(), EdgeError> {
        let mut tags: Vec<&str> = copies.iter().map(|copy| &*copy.tag).collect();
        tags.sort_unstable();
        tags.dedup();
        for batch in tags.chunks(A::BATCH_LIMIT) {
            self.call(batch).await?;
        }
        Ok(())
    }
}

/// Parses `Retry-After`, which holds either seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let seconds = text.parse().ok().map(Duration::from_secs);
    seconds.or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
}
