//! The HTTP client that all edges use.

use std::{error::Error, time::Duration};

use hopwell_core::{InvalidValue, ports::EdgeError};
use reqwest::{Client, ClientBuilder, RequestBuilder, StatusCode, header::HeaderMap, redirect};
use url::Url;

/// The time limit for one request, from connecting to the end of the response.
const DEADLINE: Duration = Duration::from_secs(10);
/// This is shorter than servers' idle timeouts, so that no request is sent on a closing connection.
const MAX_IDLE: Duration = Duration::from_secs(30);
/// The largest real response lists 256 keys.
const MAX_RESPONSE_BYTES: usize = 1024 * 1024;

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

pub fn client(server: &Url, builder: ClientBuilder) -> Result<Client, InvalidValue> {
    // A redirect would carry the token to another host.
    let mut builder = builder
        .redirect(redirect::Policy::none())
        .timeout(DEADLINE)
        .pool_idle_timeout(MAX_IDLE)
        .user_agent(concat!("hopwell/", env!("CARGO_PKG_VERSION")));
    if server.scheme() == "http" {
        // Skip the system's root certificates, so that plain HTTP works on a machine that has none.
        builder = builder.tls_certs_only([]);
    }
    builder
        .build()
        .map_err(|error| InvalidValue(format!("no client for it: {}", root_cause(&error))))
}

pub async fn send(request: RequestBuilder) -> Result<Response, EdgeError> {
    let mut response = request.send().await.map_err(request_failed)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(request_failed)? {
        if body.len() + chunk.len() > MAX_RESPONSE_BYTES {
            return Err(EdgeError::new("its answer is too large"));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Response {
        status: response.status(),
        headers: std::mem::take(response.headers_mut()),
        body,
    })
}

fn request_failed(error: reqwest::Error) -> EdgeError {
    if error.is_timeout() {
        return EdgeError::new("it did not answer in time");
    }
    EdgeError::new(format!("it cannot be reached: {}", root_cause(&error.without_url())))
}

/// Returns the innermost error, because the outer ones say only that a request failed.
fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
