//! The purge listener of `deploy/nginx`, which takes one cache key in each request.

use std::time::Duration;

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use hopwell_core::{
    InvalidValue,
    ports::{Edge, EdgeCopy, EdgeError},
};
use hopwell_server_url::{Tls, http::client_for};
use reqwest::{Client, Method, StatusCode};
use tokio::time::sleep;
use url::Url;

use crate::http;

const BATCH_LIMIT: usize = 100;
const CONCURRENCY: usize = 8;
const BATCH_DEADLINE: Duration = Duration::from_secs(15);
/// The header in which the listener echoes the key. It proves that the response comes from the
/// purge listener, since any server can answer 200 or 404.
const RECEIPT: &str = "hopwell-purged";

pub struct Nginx {
    name: String,
    http: Client,
    method: Method,
    listener: Url,
}

impl Nginx {
    pub fn new(name: String, listener: &Url, tls: Option<&Tls>) -> Result<Self, InvalidValue> {
        // No proxy, because the listener is on a private network. No HTTP/2, because nginx would
        // then refuse a `Host` that is not the listener's.
        let mut builder = client_for(listener).no_proxy();
        if let Some(tls) = tls {
            builder = builder.tls_backend_preconfigured(tls.client_config()?);
        }
        let method = Method::from_bytes(b"PURGE").map_err(|e| InvalidValue(e.to_string()))?;
        Ok(Self { name, http: http::client(builder)?, method, listener: listener.clone() })
    }

    async fn purge_one(&self, copy: &EdgeCopy) -> Result<(), EdgeError> {
        let key = format!("/{}{}", copy.host, copy.path);
        let mut url = self.listener.clone();
        url.set_path(&key);
        let response = http::send(self.http.request(self.method.clone(), url)).await?;
        let status = response.status;
        if response.headers.get(RECEIPT).is_none_or(|receipt| *receipt != *key) {
            let cause =
                format!("it answered {status}, and not as the purge listener of deploy/nginx does");
            return Err(EdgeError::new(cause));
        }
        match status {
            // For an uncached key, the purge module answers 404 up to version 2.4, and 412 later.
            StatusCode::OK | StatusCode::NOT_FOUND | StatusCode::PRECONDITION_FAILED => Ok(()),
            _ => Err(EdgeError::new(format!("it answered {status}"))),
        }
    }
}

#[async_trait]
impl Edge for Nginx {
    fn name(&self) -> &str {
        &self.name
    }

    fn batch_limit(&self) -> usize {
        BATCH_LIMIT
    }

    fn log_challenge(&self) -> Option<String> {
        None
    }

    /// Tries every copy, even if some fail.
    async fn purge(&self, copies: &[EdgeCopy]) -> Result<(), EdgeError> {
        let purge = async |copy: EdgeCopy| self.purge_one(&copy).await.map(|()| copy);
        let outcomes = stream::iter(copies.to_vec()).map(purge).buffer_unordered(CONCURRENCY);
        let (mut purged, mut failure) = (Vec::new(), None);
        for outcome in outcomes.take_until(sleep(BATCH_DEADLINE)).collect::<Vec<_>>().await {
            match outcome {
                Ok(copy) => purged.push(copy),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        if purged.len() == copies.len() {
            return Ok(());
        }
        let failure = failure.unwrap_or_else(|| EdgeError::new("it did not finish in time"));
        Err(EdgeError { purged, ..failure })
    }
}
