//! Canonicalises URLs, so that no alternative spelling can evade a blocklist.
//!
//! The rules are those of Google Safe Browsing, applied after a browser's own parsing.

use std::net::{IpAddr, Ipv4Addr};

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use url::{Host, Position, Url};

use crate::Destination;

const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%');

/// An address without its scheme, user, port and fragment. All of it is ASCII.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Canonical {
    pub host: CanonicalHost,
    /// Starts with `/`.
    pub path: String,
    pub query: Option<String>,
}

/// A name in lower case and punycode, or an IP address, in brackets if it is IPv6.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CanonicalHost {
    text: String,
    ip: Option<IpAddr>,
}

impl Canonical {
    /// `None` for an address without a host, such as `mailto:`.
    pub fn of(destination: &Destination) -> Option<Self> {
        Self::of_url(&Url::parse(destination.as_str()).ok()?)
    }

    /// Returns the canonical forms of a destination. There are two if it matters whether a server
    /// treats an encoded `..` as a step up.
    pub fn readings(destination: &Destination) -> impl Iterator<Item = Self> {
        let url = Url::parse(destination.as_str()).ok();
        let literal = url.as_ref().filter(|url| url.path().contains('%'));
        let literal = literal.and_then(|url| Self::read(url, false));
        let usual = url.as_ref().and_then(Self::of_url);
        let literal = literal.filter(|reading| Some(reading) != usual.as_ref());
        usual.into_iter().chain(literal)
    }

    pub(crate) fn of_url(url: &Url) -> Option<Self> {
        Self::read(url, true)
    }

    fn read(url: &Url, steps_up: bool) -> Option<Self> {
        let rest = unescaped(&url[Position::BeforePath..Position::AfterQuery]);
        let mut parts = rest.splitn(2, |&byte| byte == b'?');
        let escaped = |bytes: &[u8]| percent_encode(bytes, ESCAPED).to_string();
        Some(Self {
            host: CanonicalHost::of(url.host()?),
            path: escaped(&resolved(parts.next()?, steps_up)),
            query: parts.next().map(escaped),
        })
    }
}

impl CanonicalHost {
    /// The longest name that DNS allows.
    pub(crate) const MAX_NAME: usize = 253;

    pub(crate) fn of(host: Host<impl AsRef<str>>) -> Self {
        match host {
            Host::Ipv4(ip) => Self { text: ip.to_string(), ip: Some(ip.into()) },
            Host::Ipv6(ip) => match ip.segments() {
                // IPv4-mapped and NAT64 addresses lead to the IPv4 address inside them.
                [0, 0, 0, 0, 0, 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
                    Self::of(Host::<&str>::Ipv4(Ipv4Addr::from_bits(ip.to_bits() as u32)))
                }
                _ => Self { text: format!("[{ip}]"), ip: Some(ip.into()) },
            },
            // The parser keeps the capitals in the host of an app's address.
            Host::Domain(name) => Self::of_name(&name.as_ref().to_ascii_lowercase()),
        }
    }

    fn of_name(name: &str) -> Self {
        let labels = || name.split('.');
        if !labels().any(str::is_empty) {
            return Self { text: name.to_owned(), ip: None };
        }
        let text = labels().filter(|label| !label.is_empty()).collect::<Vec<_>>().join(".");
        // The spare dots may have kept it from being read as a number.
        match Host::parse(&text) {
            Ok(address @ Host::Ipv4(_)) => Self::of(address),
            _ => Self { text, ip: None },
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Removes a leading `www.`, unless only a top-level domain would remain.
    pub fn without_www(&self) -> Self {
        let bare = self.text.strip_prefix("www.").filter(|bare| bare.contains('.'));
        Self { text: bare.unwrap_or(&self.text).to_owned(), ip: self.ip }
    }

    /// The same name with `www.` added or left out, which as a rule is the same site.
    pub(crate) fn www_twin(&self) -> Option<Self> {
        let bare = self.without_www();
        let text = if bare == *self { format!("www.{}", self.text) } else { bare.text };
        (self.ip.is_none() && text.len() <= Self::MAX_NAME).then_some(Self { text, ip: None })
    }

    pub fn ip(&self) -> Option<IpAddr> {
        self.ip
    }

    /// Returns the host and then each of its parent domains: `a.example`, `example`.
    pub fn and_parents(&self) -> impl Iterator<Item = &str> {
        let names = std::iter::successors(Some(self.as_str()), |name| {
            name.split_once('.').filter(|_| self.ip.is_none()).map(|(_, parent)| parent)
        });
        // A URL can have thousands of labels, and each name may be hashed.
        names.filter(|name| name.len() <= Self::MAX_NAME)
    }
}

/// Decodes until nothing is left to decode, in one pass however deep the escapes are nested.
fn unescaped(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    for byte in text.bytes() {
        bytes.push(byte);
        while let [.., b'%', high, low] = bytes[..]
            && let (Some(high), Some(low)) = (digit(high), digit(low))
        {
            bytes.truncate(bytes.len() - 3);
            bytes.push((high * 16 + low) as u8);
        }
    }
    bytes
}

/// Resolves the dot segments and doubled slashes that decoding has uncovered.
fn resolved(path: &[u8], steps_up: bool) -> Vec<u8> {
    let (mut kept, mut is_folder) = (vec![&b""[..]], true);
    for segment in path.split(|&byte| byte == b'/') {
        is_folder = matches!(segment, b"" | b"." | b"..");
        if steps_up && segment == b".." && kept.len() > 1 {
            kept.pop();
        } else if !is_folder {
            kept.push(segment);
        }
    }
    kept.extend(is_folder.then_some(&b""[..]));
    kept.join(&b'/')
}

#[cfg(test)]
mod tests;
