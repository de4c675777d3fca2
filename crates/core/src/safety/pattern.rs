//! Blocklist patterns, and the destinations that they cover.
//!
//! A pattern is a lookup key, and only a few keys can cover a given destination. A check thus takes
//! as long among millions of entries as among ten.

use std::{fmt, net::Ipv6Addr, str::FromStr};

use ipnet::IpNet;
use url::{Host, Url};

use crate::{Canonical, CanonicalHost, Destination, InvalidValue, text};

/// How many leading folders, and how many leading parameters, of a destination are tried as
/// prefixes.
const MAX_PREFIXES: usize = 16;

/// In lower case, and one of these:
///
/// | Form | Covers |
/// |---|---|
/// | `host` | the host and its subdomains |
/// | `host/folder/` | all under the folder, on that host alone |
/// | `host/page?` | the page, with any query |
/// | `host/page?query` | the page with a query that starts with those parameters |
///
/// Each also covers its host with `www.` added or left out, and `&amp;` in place of `&`.
///
/// Hashes of these are stored, so the forms must not change.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Pattern(String);

impl Pattern {
    /// Parses text that is known to be a host name, so a single label is accepted too.
    pub fn of_host_name(name: &str) -> Result<Self, InvalidValue> {
        Self::of_name(&format!("*.{}", name.trim_start_matches(['*', '.'])))
            .ok_or_else(|| InvalidValue(format!("{name:?} is not a host, such as example.com")))
    }

    pub fn from_stored(key: String) -> Self {
        Self(key)
    }

    pub fn key(&self) -> &str {
        &self.0
    }

    pub fn is_host(&self) -> bool {
        !self.0.contains('/')
    }

    /// Calls `visit` with the key of every pattern that would cover an address.
    pub fn each_covering(address: &Canonical, mut visit: impl FnMut(&str)) {
        address.host.and_parents().for_each(&mut visit);
        let twin = address.host.www_twin();
        twin.iter().for_each(|host| visit(host.as_str()));
        let unescaped = with_plain_ampersands(address);
        for spelling in [address].into_iter().chain(&unescaped) {
            for host in [&address.host].into_iter().chain(&twin) {
                Self::each_covering_page(host, spelling, &mut visit);
            }
        }
    }

    fn each_covering_page(host: &CanonicalHost, address: &Canonical, visit: &mut impl FnMut(&str)) {
        let mut key = page(host, address);
        key.push('/');
        key.match_indices('/').take(MAX_PREFIXES).for_each(|(at, _)| visit(&key[..=at]));
        visit(&key);
        key.pop();
        key.push_str(end_of_page(address));
        visit(&key);
        if let Some(query) = &address.query {
            let start = key.len();
            key.push_str(&query.to_ascii_lowercase());
            query
                .match_indices('&')
                .take(MAX_PREFIXES)
                .for_each(|(at, _)| visit(&key[..start + at]));
            visit(&key);
        }
    }

    fn of_url(url: &Url) -> Option<Self> {
        let address = Canonical::of_url(url)?;
        let address = with_plain_ampersands(&address).unwrap_or(address);
        let page = page(&address.host, &address);
        // A URL with a fragment is one view of an application that many people may share, so it
        // does not cover the folder.
        if address.path.ends_with('/') && address.query.is_none() && url.fragment().is_none() {
            return Some(Self(page + "/"));
        }
        let query = address.query.as_deref().unwrap_or_default().to_ascii_lowercase();
        Some(Self(page + end_of_page(&address) + &query))
    }

    fn of_name(typed: &str) -> Option<Self> {
        let (name, is_wildcard) = match typed.strip_prefix("*.").or(typed.strip_prefix('.')) {
            Some(name) => (name, true),
            None => (typed, false),
        };
        let host = CanonicalHost::of(match name.parse::<Ipv6Addr>() {
            Ok(address) => Host::Ipv6(address),
            Err(_) => Host::parse(without_port(name)).ok()?,
        });
        let is_plausible = match host.ip() {
            // A number alone is far more often a line's number than an address.
            Some(_) => name.contains(':') || name.split('.').count() >= 4,
            None => {
                let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
                (1..=CanonicalHost::MAX_NAME).contains(&host.as_str().len())
                    && host.as_str().bytes().all(is_plain)
                    && (is_wildcard || host.as_str().contains('.'))
            }
        };
        is_plausible.then(|| Self(host.as_str().to_owned()))
    }
}

/// Returns the host and path in lower case, without a trailing slash, since many servers ignore
/// both.
fn page(host: &CanonicalHost, address: &Canonical) -> String {
    let mut key = [host.as_str(), address.path.trim_end_matches('/')].concat();
    key.make_ascii_lowercase();
    key
}

/// Replaces `&amp;` with `&`, or returns `None` if there is none. Lists such as PhishTank's escape
/// URLs as HTML, some more than once.
fn with_plain_ampersands(Canonical { host, path, query }: &Canonical) -> Option<Canonical> {
    let plain = |text: &String| {
        let mut parts = text.split('&');
        let first = parts.next();
        let rest = parts.map(|part| part.trim_start_matches("amp;"));
        first.into_iter().chain(rest).collect::<Vec<_>>().join("&")
    };
    let is_escaped = [path].into_iter().chain(query).any(|text| text.contains("&amp;"));
    is_escaped.then(|| Canonical {
        host: host.clone(),
        path: plain(path),
        query: query.as_ref().map(plain),
    })
}

fn end_of_page(address: &Canonical) -> &'static str {
    if address.path == "/" { "/?" } else { "?" }
}

fn without_port(name: &str) -> &str {
    name.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(name, |cut| cut.0)
}

impl FromStr for Pattern {
    type Err = InvalidValue;

    /// Refuses a single word, since `com` would cover half of the web. A whole top-level domain is
    /// written as `*.zip`.
    fn from_str(typed: &str) -> Result<Self, InvalidValue> {
        let typed = text::trim(typed);
        if typed.parse::<IpNet>().is_ok() {
            return Err(InvalidValue::new(
                "A range of addresses cannot be an entry. Give each one.",
            ));
        }
        let pattern = if typed.contains(['/', '?']) {
            let url = Destination::parse(typed).ok().and_then(|url| Url::parse(url.as_str()).ok());
            url.as_ref().and_then(Self::of_url)
        } else {
            Self::of_name(typed)
        };
        pattern.ok_or_else(|| {
            InvalidValue::new(
                "Give a host such as bad.example, an address such as https://bad.example/page, or \
                 a whole top-level domain such as *.example.",
            )
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.contains(['.', '/', '[']) {
            f.write_str("*.")?;
        }
        let is_page = self.0.ends_with('?') && !self.0.ends_with("/?");
        f.write_str(if is_page { &self.0[..self.0.len() - 1] } else { &self.0 })
    }
}

#[cfg(test)]
mod tests;
