//! The purge listener of `deploy/nginx`, which takes one cache key in each request.

use std::time::Duration;

use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};
use hopwell_address::Tls;
use hopwell_core::{
    InvalidValue,
    ports::{Edge, EdgeCopy, EdgeError},
};
use reqwest::{Client, Method, StatusCode};
use tokio::time::timeout;
use url::Url;

use crate::http::{self, failure};

const BATCH_LIMIT: usize = 100;
const AT_ONCE: usize = 8;
const BATCH_DEADLINE: Duration = Duration::from_secs(15);
/// In this the listener repeats the key that it looked for. Any server can say 200 or 404.
const RECEIPT: &str = "hopwell-purged";

pub struct Nginx {
    name: String,
    http: Client,
    method: Method,
    listener: Url,
}

impl Nginx {
    pub fn new(name: String, listener: &Url, tls: Option<&Tls>) -> Result<Self, InvalidValue> {
        // The listener is on a private network, which a proxy to the internet cannot reach.
        // Over HTTP/2 nginx would refuse a `Host` that is not the listener's.
        let mut builder = Client::builder().http1_only().no_proxy();
        if let Some(tls) = tls {
            builder = builder.tls_backend_preconfigured(tls.client_config()?);
        }
        let method = Method::from_bytes(b"PURGE").map_err(|e| InvalidValue(e.to_string()))?;
        Ok(Self {
            name,
            http: http::client(listener, builder)?,
            method,
            listener: listener.clone(),
        })
    }

    async fn purge_one(&self, copy: &EdgeCopy) -> Result<(), EdgeError> {
        let key = format!("/{}{}", copy.host, copy.path);
        let mut url = self.listener.clone();
        url.set_path(&key);
        let answer = http::send(self.http.request(self.method.clone(), url)).await?;
        let has_receipt = answer.headers.get(RECEIPT).is_some_and(|receipt| *receipt == *key);
        match answer.status {
            StatusCode::OK | StatusCode::NOT_FOUND if has_receipt => Ok(()),
            status if has_receipt => Err(failure(format!("it answered {status}"))),
            status => Err(failure(format!(
                "it answered {status}, and not as the purge listener of deploy/nginx does"
            ))),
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

    async fn purge(&self, copies: &[EdgeCopy]) -> Result<(), EdgeError> {
        let copies = stream::iter(copies).map(Ok);
        let all = copies.try_for_each_concurrent(AT_ONCE, |copy| self.purge_one(copy));
        timeout(BATCH_DEADLINE, all).await.map_err(|_| failure("it did not finish in time"))?
    }
}
