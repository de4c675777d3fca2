//! Purging by tag through a CDN's API, within its limits.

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
use parking_lot::Mutex;
use reqwest::{
    Client, RequestBuilder, StatusCode,
    header::{ACCEPT, HeaderMap, RETRY_AFTER},
};
use url::{Host, Url};

use crate::{
    edge_url::Account,
    http::{self, Answer},
    pace::Pace,
};

/// No limit of either CDN has a longer window.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3_600);
const MAX_REASON: usize = 300;

/// What differs between CDNs.
pub trait Api: Send + Sync {
    const URL_FORM: &str;
    const ENDPOINT: &str;
    const BATCH_LIMIT: usize;
    /// That of the lowest plan.
    const RATE: Rate;
    const BURST: u32;

    fn is_id(text: &str) -> bool;
    fn path(id: &str) -> String;
    fn log_challenge(id: &str) -> Option<String>;
    /// How much of the rate a call with so many tags takes.
    fn cost(tags: usize) -> u32;
    fn request(post: RequestBuilder, token: &str, tags: &[&str]) -> RequestBuilder;
    fn check(answer: &Answer, tags: &[&str]) -> Result<(), Refusal>;
}

pub struct Refusal {
    /// In the CDN's words, if it gave any.
    reason: Option<String>,
    /// Also true of every 429.
    is_over_limit: bool,
    /// What the CDN says in a way of its own, beside `Retry-After`.
    retry_after: Option<Duration>,
}

pub struct Cdn<A> {
    name: String,
    http: Client,
    url: Url,
    token: String,
    log_challenge: Option<String>,
    pace: Mutex<Pace>,
    api: PhantomData<A>,
}

impl<A: Api> Cdn<A> {
    pub fn new(name: String, account: &Account) -> Result<Self, InvalidValue> {
        let mut url = account.endpoint.clone();
        url.set_path(&format!("{}{}", url.path().trim_end_matches('/'), A::path(&account.id)));
        let builder = Client::builder().http1_only();
        let builder = if is_loopback(&url) { builder.no_proxy() } else { builder };
        Ok(Self {
            name,
            http: http::client(&url, builder)?,
            url,
            token: account.token.clone(),
            log_challenge: A::log_challenge(&account.id),
            pace: Mutex::new(Pace::new(account.rate, A::BURST, Instant::now())),
            api: PhantomData,
        })
    }

    async fn call(&self, tags: &[&str]) -> Result<(), EdgeError> {
        let turn = self.pace.lock().take(A::cost(tags.len()), Instant::now());
        let wait = turn.map_err(|wait| EdgeError {
            retry_after: Some(wait),
            ..EdgeError::new("its rate limit is used up")
        })?;
        tokio::time::sleep(wait).await;
        let post = self.http.post(self.url.clone()).header(ACCEPT, "application/json");
        let answer = http::send(A::request(post, &self.token, tags)).await?;
        A::check(&answer, tags).map_err(|refusal| self.refused(&answer, refusal))
    }

    fn refused(&self, answer: &Answer, refusal: Refusal) -> EdgeError {
        let mut retry_after = (retry_after(&answer.headers).or(refusal.retry_after))
            .map(|wait| wait.min(MAX_RETRY_AFTER));
        if refusal.is_over_limit || answer.status == StatusCode::TOO_MANY_REQUESTS {
            retry_after = Some(self.pace.lock().refused(retry_after, Instant::now()));
        }
        // It goes to the log, and a gateway might quote the request.
        let reason = refusal.reason.as_deref().unwrap_or("no purge was confirmed");
        let reason = reason.replace(&self.token, "…").replace(char::is_control, " ");
        let cause = format!("it answered {}: {reason:.MAX_REASON$}", answer.status);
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

/// The header holds seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let seconds = text.parse().ok().map(Duration::from_secs);
    seconds.or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
