//! Cloudflare's `purge_cache` API, by `Cache-Tag`. Its rate limit counts calls, across the account.

use hopwell_core::Rate;
use reqwest::{RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::json;

use super::{Api, PurgeError, Response};

const RATE_LIMIT_REACHED: i64 = 1134;

pub struct Cloudflare;

#[derive(Default, Deserialize)]
struct Envelope {
    success: bool,
    errors: Option<Vec<ApiError>>,
}

#[derive(Deserialize)]
struct ApiError {
    code: i64,
    message: String,
}

impl Api for Cloudflare {
    const URL_FORM: &str = "cloudflare://TOKEN@ZONE_ID, with the zone's 32 hexadecimal digits";
    const ENDPOINT: &str = "https://api.cloudflare.com/client/v4";
    const BATCH_LIMIT: usize = 100;
    const RATE: Rate = Rate::new(5, 60);
    /// Cloudflare's smallest bucket holds 25. The margin allows for calls that bunch up in transit.
    const BURST: u32 = 20;

    fn is_id(text: &str) -> bool {
        text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    fn path(zone: &str) -> String {
        format!("/zones/{zone}/purge_cache")
    }

    fn log_challenge(_: &str) -> Option<String> {
        None
    }

    fn cost(_: usize) -> u32 {
        1
    }

    fn request(post: RequestBuilder, token: &str, tags: &[&str]) -> RequestBuilder {
        post.bearer_auth(token).json(&json!({"tags": tags}))
    }

    fn check(response: &Response, _: &[&str]) -> Result<(), PurgeError> {
        let envelope: Envelope = serde_json::from_slice(&response.body).unwrap_or_default();
        if response.status == StatusCode::OK && envelope.success {
            return Ok(());
        }
        let errors = envelope.errors.unwrap_or_default();
        Err(PurgeError {
            reason: errors.first().map(|error| format!("{} (code {})", error.message, error.code)),
            is_over_limit: errors.iter().any(|error| error.code == RATE_LIMIT_REACHED),
            retry_after: None,
        })
    }
}
