//! One method of a Google API, called over HTTP.

use reqwest::{Client, Response, StatusCode, header::HeaderValue, redirect};
use url::{Host, Url};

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

        // A redirect would carry the key to another host.
        let mut http = Client::builder()
            .http1_only()
            .redirect(redirect::Policy::none())
            .user_agent(concat!("hopwell/", env!("CARGO_PKG_VERSION")));
        if method.scheme() == "http" {
            // Skip the system's root certificates, so that plain HTTP works on a machine that has
            // none.
            http = http.tls_certs_only([]);
        }
        if is_loopback(&method) {
            http = http.no_proxy();
        }
        let key = secret(key).ok_or(Failure::MalformedKey)?;
        Ok(Self { http: http.build().map_err(Failure::no_client)?, method, key })
    }

    /// Returns the body of a 200 response. Any other status is an error.
    pub async fn get(&self, query: &[(&str, &str)]) -> Result<Vec<u8>, Failure> {
        // The key goes in a header, which keeps it out of gateways' logs.
        let request = self.http.get(self.method.clone()).header("x-goog-api-key", &self.key);
        let response = request.query(query).send().await.map_err(Failure::unreachable)?;
        match (response.status(), body(response).await) {
            (StatusCode::OK, body) => body,
            (status, body) => Err(Failure::refusal(status, &body.unwrap_or_default())),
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

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.') == "localhost",
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.to_canonical().is_loopback(),
        None => false,
    }
}

async fn body(mut response: Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.or(Err(Failure::Unreadable("it broke off")))? {
        if body.len() + chunk.len() > MAX_RESPONSE_BYTES {
            return Err(Failure::Unreadable("it is too large"));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
