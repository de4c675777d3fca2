//! One method of a Google API, called over HTTP.

use hopwell_server_url::http::{USER_AGENT, body, client_for, is_loopback, root_cause};
use reqwest::{Client, StatusCode, header::HeaderValue};
use url::Url;

use crate::failure::Failure;

/// Real responses are a few hundred bytes long.
const MAX_RESPONSE_BYTES: usize = 256 * 1024;

pub struct Api {
    http: Client,
    method: Url,
    key: HeaderValue,
}

impl Api {
    pub fn new(origin: &str, path: &str, key: &str) -> Result<Self, Failure> {
        let mut method = Url::parse(origin)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or(Failure::BadEndpoint)?;
        method.set_path(&format!("{}{path}", method.path().trim_end_matches('/')));

        let mut http = client_for(&method).user_agent(USER_AGENT);
        if is_loopback(&method) {
            http = http.no_proxy();
        }
        let key = secret(key).ok_or(Failure::MalformedKey)?;
        let http = http.build().map_err(root_cause).map_err(Failure::NoClient)?;
        Ok(Self { http, method, key })
    }

    /// Returns the body of a 200 response. Any other status is an error.
    pub async fn get(&self, query: &[(&str, &str)]) -> Result<Vec<u8>, Failure> {
        // The key goes in a header, which keeps it out of gateways' logs.
        let request = self.http.get(self.method.clone()).header("x-goog-api-key", &self.key);
        let response = request.query(query).send().await;
        let mut response = response.map_err(root_cause).map_err(Failure::Unreachable)?;
        let body = match body(&mut response, MAX_RESPONSE_BYTES).await {
            Ok(body) => body.ok_or(Failure::Unreadable("it is too large")),
            Err(_) => Err(Failure::Unreadable("it broke off")),
        };
        match response.status() {
            StatusCode::OK => body,
            status => Err(Failure::refusal(status, &body.unwrap_or_default())),
        }
    }
}

/// Trims and validates the key, which may end in a line break if it was read from a file.
fn secret(key: &str) -> Option<HeaderValue> {
    let key = key.trim();
    let is_plausible = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic());
    let mut value = HeaderValue::from_str(key).ok().filter(|_| is_plausible)?;
    value.set_sensitive(true);
    Some(value)
}
