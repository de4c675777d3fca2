//! Cloudflare's `purge_cache`, by `Cache-Tag`. Its limit counts calls, for the whole account.

use hopwell_core::Rate;
use reqwest::{RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Api, Refusal};

const RATE_LIMIT_REACHED: i64 = 1134;

pub struct Cloudflare;

#[derive(Default, Deserialize)]
struct Envelope {
    success: bool,
    errors: Option<Vec<Fault>>,
}

#[derive(Deserialize)]
struct Fault {
    code: i64,
    message: String,
}

impl Api for Cloudflare {
    const URL_FORM: &str = "cloudflare://TOKEN@ZONE_ID, with the zone's 32 hexadecimal digits";
    const ENDPOINT: &str = "https://api.cloudflare.com/client/v4";
    const BATCH_LIMIT: usize = 100;
    const RATE: Rate = Rate::new(5, 60);
    /// The smallest bucket holds 25. The rest allows for calls that arrive closer than they left.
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

    fn check(answer: &Answer, _: &[&str]) -> Result<(), Refusal> {
        let envelope: Envelope = serde_json::from_slice(&answer.body).unwrap_or_default();
        if answer.status == StatusCode::OK && envelope.success {
            return Ok(());
        }
        let faults = envelope.errors.unwrap_or_default();
        Err(Refusal {
            reason: faults.first().map(|fault| format!("{} (code {})", fault.message, fault.code)),
            is_over_limit: faults.iter().any(|fault| fault.code == RATE_LIMIT_REACHED),
            retry_after: None,
        })
    }
}
