//! The HTTP client that all edges use.

use std::time::Duration;

use hopwell_core::{InvalidValue, ports::EdgeError};
use hopwell_server_url::http::{USER_AGENT, body, root_cause};
use reqwest::{Client, ClientBuilder, RequestBuilder, StatusCode, header::HeaderMap};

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

pub fn client(builder: ClientBuilder) -> Result<Client, InvalidValue> {
    let client =
        builder.timeout(DEADLINE).pool_idle_timeout(MAX_IDLE).user_agent(USER_AGENT).build();
    client.map_err(|error| InvalidValue(format!("no client for it: {}", root_cause(error))))
}

pub async fn send(request: RequestBuilder) -> Result<Response, EdgeError> {
    let mut response = request.send().await.map_err(request_failed)?;
    let body = body(&mut response, MAX_RESPONSE_BYTES).await.map_err(request_failed)?;
    let body = body.ok_or_else(|| EdgeError::new("its answer is too large"))?;
    let headers = std::mem::take(response.headers_mut());
    Ok(Response { status: response.status(), headers, body })
}

fn request_failed(error: reqwest::Error) -> EdgeError {
    if error.is_timeout() {
        return EdgeError::new("it did not answer in time");
    }
    EdgeError::new(format!("it cannot be reached: {}", root_cause(error)))
}
