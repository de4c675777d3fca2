//! The lines that Cloudflare's Logpush sends for its dataset `http_requests`.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use super::Line;

/// The cache status and the method are required, since Logpush also reports what a node has counted.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct LogpushLine<'a> {
    #[serde(rename = "RayID")]
    ray_id: Cow<'a, str>,
    edge_start_timestamp: Value,
    client_request_host: Cow<'a, str>,
    #[serde(rename = "ClientRequestURI")]
    client_request_uri: Cow<'a, str>,
    #[serde(rename = "ClientIP")]
    client_ip: Cow<'a, str>,
    cache_cache_status: Cow<'a, str>,
    client_request_method: Cow<'a, str>,
    client_country: Option<Cow<'a, str>>,
    client_request_user_agent: Option<Cow<'a, str>>,
    client_request_referer: Option<Cow<'a, str>>,
}

impl<'a> From<LogpushLine<'a>> for Line<'a> {
    fn from(line: LogpushLine<'a>) -> Self {
        Self {
            id: line.ray_id,
            time: line.edge_start_timestamp,
            host: line.client_request_host,
            path: line.client_request_uri,
            ip: line.client_ip,
            cache: Some(line.cache_cache_status),
            method: Some(line.client_request_method),
            purpose: None,
            country: line.client_country,
            user_agent: line.client_request_user_agent,
            referrer: line.client_request_referer,
        }
    }
}

/// The file that Logpush uploads to test a new destination.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TestUpload {
    content: String,
    #[serde(rename = "filename")]
    _filename: Option<String>,
}

pub(super) fn is_test_upload(line: &str) -> bool {
    serde_json::from_str(line).is_ok_and(|upload: TestUpload| upload.content.starts_with("test"))
}
