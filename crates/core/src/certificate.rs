//! The TLS certificates of the short domains.
//!
//! The JSON of these types is a stored format.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Host;

/// A certificate chain and its private key, both in PEM. It has no `Debug`, so that the key cannot
/// end up in a log.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyPair {
    pub chain: String,
    pub key: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Certificate {
    pub pair: KeyPair,
    /// The hosts that it is for, in lower case. One may be a wildcard, such as `*.example.com`.
    pub names: Vec<String>,
    pub valid_from: Timestamp,
    pub valid_until: Timestamp,
}

/// How an authority checks that this server controls a host.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Validation {
    #[default]
    #[serde(rename = "http-01")]
    Http,
    #[serde(rename = "tls-alpn-01")]
    TlsAlpn,
}

/// What every node must show the authority during a validation.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    Http { token: String, response: String },
    TlsAlpn(KeyPair),
}

/// Why an order brought no certificate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OrderFailure {
    pub cause: Cause,
    /// The words of the authority, or of the HTTP client.
    pub detail: String,
    /// How long the authority has asked us to wait.
    #[serde(skip)]
    pub retry_after: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The authority or our own storage did not answer, or the order was interrupted.
    Unavailable,
    /// The authority no longer knows the account.
    AccountLost,
    RateLimited,
    NoDnsRecord,
    NoConnection,
    WrongServer,
    ForbiddenByCaa,
    NameRefused,
    #[serde(other)]
    Other,
}

/// Whether an authority could issue a certificate for this host by ACME.
pub fn can_be_ordered(host: &str) -> bool {
    let is_name = matches!(Host::parse(host), Ok(Host::Domain(_)));
    is_name
        && !host.contains('_')
        && host.trim_end_matches('.').rsplit('.').next() != Some("localhost")
}

impl Certificate {
    /// A wildcard stands for exactly one label.
    pub fn covers(&self, host: &str) -> bool {
        let parent = host.split_once('.').map(|(_, parent)| parent);
        self.names.iter().any(|name| match name.strip_prefix("*.") {
            Some(name) => Some(name) == parent,
            None => name == host.trim_matches(['[', ']']),
        })
    }

    /// Says why a browser would refuse it for this host, whoever has signed it.
    pub fn fault(&self, host: &str, now: Timestamp) -> Option<String> {
        Some(match () {
            () if !self.covers(host) => {
                format!("it is for {}, and not {host}", self.names.join(", "))
            }
            () if now > self.valid_until => format!("it expired at {}", self.valid_until),
            () if now < self.valid_from => format!("it is not valid until {}", self.valid_from),
            () => return None,
        })
    }

    pub fn lifetime(&self) -> Duration {
        self.valid_from.duration_until(self.valid_until).try_into().unwrap_or_default()
    }
}

impl OrderFailure {
    const MAX_DETAIL_CHARS: usize = 500;

    pub fn new(cause: Cause, detail: impl ToString) -> Self {
        let detail = detail.to_string().replace(char::is_control, " ");
        let detail = detail.chars().take(Self::MAX_DETAIL_CHARS).collect();
        Self { cause, detail, retry_after: None }
    }
}

impl Cause {
    /// Says what has happened, and what the operator can do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Unavailable => {
                "The request for a certificate could not be completed. If this goes on, check that \
                 this server can reach the certificate authority."
            }
            Self::AccountLost => {
                "The certificate authority no longer knows this server's account, so a new one \
                 will be made."
            }
            Self::RateLimited => "The certificate authority's rate limit has been reached.",
            Self::NoDnsRecord => {
                "The name has no working DNS record. Add an A or AAAA record with this server's \
                 address."
            }
            Self::NoConnection => {
                "The certificate authority could not connect. Check that the name's A and AAAA \
                 records point at this server, and that port 80 or 443 is open."
            }
            Self::WrongServer => {
                "Another server answers for the name. Point its A and AAAA records at this server. \
                 A proxy or CDN in front must pass /.well-known/acme-challenge/ on."
            }
            Self::ForbiddenByCaa => {
                "The name's CAA record forbids this certificate authority. Add the authority to \
                 that record."
            }
            Self::NameRefused => {
                "The certificate authority issues no certificate for this name. It must be a \
                 public domain name."
            }
            Self::Other => "The certificate authority refused the order.",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_covers_one_label() {
        let certificate = Certificate {
            pair: KeyPair { chain: String::new(), key: String::new() },
            names: ["sho.rt", "*.example.com", "::1"].map(String::from).into(),
            valid_from: Timestamp::MIN,
            valid_until: Timestamp::MAX,
        };
        for host in ["sho.rt", "go.example.com", "[::1]"] {
            assert!(certificate.covers(host), "{host}");
        }
        for host in ["www.sho.rt", "example.com", "a.go.example.com", "go.example.org"] {
            assert!(!certificate.covers(host), "{host}");
        }
    }
}
