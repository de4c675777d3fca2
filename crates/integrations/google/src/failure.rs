//! Errors of a lookup, worded for an operator.

use hopwell_core::ports::SourceError;
use reqwest::StatusCode;

/// No message quotes a response, because a response may contain the key or the destination.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the API key is empty, or has a character that no key has")]
    MalformedKey,
    #[error("the endpoint must start with http:// or https://")]
    BadEndpoint,
    #[error("no HTTP client could be made: {0}")]
    NoClient(String),
    #[error("the stored destination is not a URL")]
    DamagedDestination,
    #[error("the service is unreachable: {0}")]
    Unreachable(String),
    #[error("{cause} (HTTP {status})")]
    Refused { status: u16, cause: &'static str },
    #[error("the service's answer is unreadable: {0}")]
    Unreadable(&'static str),
}

/// Markers in the body of an error response. They are the same in JSON and in protobuf.
const CAUSES: [(&str, &str); 6] = [
    ("API_KEY_INVALID", "the API key is not valid"),
    ("API key not valid", "the API key is not valid"),
    ("API key expired", "the API key has expired"),
    ("API_KEY_", "the API key's restrictions forbid this API or this server"),
    ("SERVICE_DISABLED", "the API is not enabled in the key's project"),
    ("BILLING_DISABLED", "billing is not enabled in the key's project"),
];

impl Failure {
    pub fn refusal(status: StatusCode, body: &[u8]) -> Self {
        let (status, body) = (status.as_u16(), String::from_utf8_lossy(body));
        let named = CAUSES.iter().find(|(mark, _)| body.contains(mark));
        let cause = match (status, named) {
            (400 | 401 | 403, Some((_, cause))) => cause,
            (401 | 403, None) => "the API key was refused",
            (429, _) => "the quota is used up",
            (404, _) => "the endpoint does not serve this API",
            (300..400, _) => "the endpoint redirects, and no redirect is followed",
            (400..500, _) => "the service rejected the request",
            (500.., _) => "the service is unavailable",
            _ => "the service gave no verdict",
        };
        Self::Refused { status, cause }
    }
}

impl From<Failure> for SourceError {
    fn from(failure: Failure) -> Self {
        Self(failure.to_string())
    }
}
