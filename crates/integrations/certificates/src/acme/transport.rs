//! The ACME library's HTTP client. Its own has no limits on time and size, and hides `Retry-After`.

use std::{
    path::Path,
    pin::Pin,
    sync::Arc,
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use hopwell_core::InvalidValue;
use hopwell_server_url::{
    Tls,
    http::{USER_AGENT, client_for, is_loopback, root_cause},
};
use http::{HeaderValue, Request, Response, StatusCode, header::RETRY_AFTER, uri::Authority};
use http_body_util::{BodyExt, Limited};
use instant_acme::{BodyWrapper, BytesResponse, Error, HttpClient};
use parking_lot::Mutex;
use reqwest::{Client, Url};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 1 << 20;

pub(super) fn client(directory: &Url, trusted: Option<&Path>) -> Result<Client, InvalidValue> {
    let tls = Tls::from_files(trusted.map(|path| path.display().to_string()), None, None)?;
    let builder = client_for(directory).timeout(TIMEOUT).https_only(true).user_agent(USER_AGENT);
    let builder = if is_loopback(directory) { builder.no_proxy() } else { builder };
    let built = builder.tls_backend_preconfigured(tls.client_config()?).build();
    built.map_err(|error| InvalidValue(root_cause(error)))
}

#[derive(Clone)]
pub(super) struct Transport {
    http: Client,
    retry_after: Arc<Mutex<Option<Duration>>>,
}

impl Transport {
    pub fn new(http: Client) -> Self {
        Self { http, retry_after: Arc::default() }
    }

    /// Returns the wait that came with a 429 or a 503.
    pub fn retry_after(&self) -> Option<Duration> {
        *self.retry_after.lock()
    }

    async fn send(self, request: Request<BodyWrapper<Bytes>>) -> Result<BytesResponse, Error> {
        let (head, body) = request.into_parts();
        let Ok(body) = body.collect().await;
        let request = self.http.request(head.method, head.uri.to_string()).headers(head.headers);
        let response = request.body(body.to_bytes()).send().await;
        let host = head.uri.authority().map_or("", Authority::as_str);
        let response = response
            .map_err(|error| Error::Other(format!("{host}: {}", root_cause(error)).into()))?;
        if matches!(
            response.status(),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE
        ) {
            *self.retry_after.lock() = response.headers().get(RETRY_AFTER).and_then(wait);
        }
        Ok(Response::from(response).map(|body| Limited::new(body, MAX_BODY_BYTES)).into())
    }
}

impl HttpClient for Transport {
    fn request(
        &self,
        request: Request<BodyWrapper<Bytes>>,
    ) -> Pin<Box<dyn Future<Output = Result<BytesResponse, Error>> + Send>> {
        Box::pin(self.clone().send(request))
    }
}

/// The header has seconds, or a date.
fn wait(header: &HeaderValue) -> Option<Duration> {
    let text = header.to_str().ok()?.trim();
    let until_date =
        || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
    text.parse().ok().map(Duration::from_secs).or_else(until_date)
}
