//! What the calls to every edge have in common.

use std::{error::Error, time::Duration};

use hopwell_core::{InvalidValue, ports::EdgeError};
use reqwest::{Client, ClientBuilder, RequestBuilder, StatusCode, header::HeaderMap, redirect};
use url::Url;

/// For one request, from connecting to the end of its answer.
const DEADLINE: Duration = Duration::from_secs(10);
/// Shorter than servers wait, so that no request goes out on a connection that is closing.
const MAX_IDLE: Duration = Duration::from_secs(30);
/// The largest real answer names 256 keys.
const MAX_ANSWER_BYTES: usize = 1024 * 1024;

pub struct Answer {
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
        // Otherwise a machine with no root certificates could not make a client at all.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| InvalidValue(format!("no client for it: {}", root(&error))))
}

pub async fn send(request: RequestBuilder) -> Result<Answer, EdgeError> {
    let mut response = request.send().await.map_err(no_answer)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(no_answer)? {
        if body.len() + chunk.len() > MAX_ANSWER_BYTES {
            return Err(EdgeError::new("its answer is too large"));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Answer { status: response.status(), headers: std::mem::take(response.headers_mut()), body })
}

fn no_answer(error: reqwest::Error) -> EdgeError {
    if error.is_timeout() {
        return EdgeError::new("it did not answer in time");
    }
    EdgeError::new(format!("it cannot be reached: {}", root(&error.without_url())))
}

/// The outer errors say only that a request failed.
fn root(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
