//! Parses the server URLs in settings: `scheme://user:password@host:port,host:port/path?options`.
//!
//! The `url` crate cannot parse a URL with several hosts. No error message repeats a part of the
//! text that could be a password.
//!
//! This crate is internal: its interface may change in any release.

pub mod http;
mod tls;
mod verifier;

use std::{collections::BTreeMap, fmt, str::FromStr};

use hopwell_core::InvalidValue;
use percent_encoding::percent_decode_str;
pub use tls::Tls;
pub use verifier::Check;

/// A parsed server URL. `Display` and `Debug` leave out the credentials and options.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    /// The scheme, in lower case.
    pub scheme: String,
    pub user: Option<String>,
    pub password: Option<String>,
    /// Never empty.
    pub hosts: Vec<Host>,
    /// The path, without a leading or trailing `/`.
    pub path: String,
    options: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Host {
    /// An IPv6 address has no brackets here.
    pub name: String,
    pub port: Option<u16>,
}

impl Address {
    /// Removes and returns an option, so that [`no_other_options`](Self::no_other_options) accepts
    /// it.
    pub fn take_option(&mut self, name: &str) -> Option<String> {
        self.options.remove(name)
    }

    pub fn take_switch(&mut self, name: &str) -> Result<Option<bool>, InvalidValue> {
        let switch = |text: String| match text.to_ascii_lowercase().as_str() {
            "" | "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(InvalidValue(format!("its option {name} is true or false"))),
        };
        self.take_option(name).map(switch).transpose()
    }

    /// Returns the user and password, and fails if only one of them is given.
    pub fn credentials(&self) -> Result<Option<(&str, &str)>, InvalidValue> {
        if self.user.is_some() != self.password.is_some() {
            return Err(InvalidValue::new("give a user and a password together: USER:PASSWORD@"));
        }
        Ok(self.user.as_deref().zip(self.password.as_deref()))
    }

    /// Rejects any option that was not taken. A mistyped one could otherwise silently turn TLS off.
    pub fn no_other_options(&self, known: &str) -> Result<(), InvalidValue> {
        match self.options.keys().next() {
            Some(name) => Err(InvalidValue(format!("it has no option {name:?}; it takes {known}"))),
            None => Ok(()),
        }
    }
}

impl FromStr for Address {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let (scheme, rest) = (text.trim().split_once("://"))
            .filter(|(scheme, _)| scheme.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'+'))
            .ok_or_else(|| InvalidValue::new("give a URL, with its scheme and ://"))?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        // Split at the last `@`, so that a pasted password needs escaping only for `?` and `%`.
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        let given = |text: &str| (!text.is_empty()).then(|| decode(text)).transpose();
        let options = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                return Err(malformed("an option's name"));
            }
            Ok((name.to_ascii_lowercase(), decode(value)?))
        });
        Ok(Self {
            scheme: scheme.to_ascii_lowercase(),
            user: given(user)?,
            password: given(password)?,
            hosts: hosts.split(',').map(str::parse).collect::<Result<_, _>>()?,
            path: decode(path.trim_matches('/'))?,
            options: options.collect::<Result<_, _>>()?,
        })
    }
}

impl Host {
    /// Formats the host as `host:port`, with `default` if it has no port.
    pub fn with_port(&self, default: u16) -> String {
        Self { name: self.name.clone(), port: self.port.or(Some(default)) }.to_string()
    }
}

impl FromStr for Host {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let text = text.trim();
        let (name, port) = match text.rsplit_once(':') {
            Some((name, port)) if !port.ends_with(']') => {
                (name, Some(port.parse().map_err(|_| malformed("a port"))?))
            }
            _ => (text, None),
        };
        let is_name = |b: u8| b.is_ascii_alphanumeric() || b"-._".contains(&b);
        match name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
            Some(v6) if v6.parse::<std::net::Ipv6Addr>().is_ok() => {
                Ok(Self { name: v6.into(), port })
            }
            None if !name.is_empty() && name.bytes().all(is_name) => {
                Ok(Self { name: name.into(), port })
            }
            _ => Err(malformed("a host")),
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.contains(':') {
            write!(f, "[{}]", self.name)
        } else {
            f.write_str(&self.name)
        }?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<_> = self.hosts.iter().map(Host::to_string).collect();
        let slash = if self.path.is_empty() { "" } else { "/" };
        write!(f, "{}://{}{slash}{}", self.scheme, hosts.join(","), self.path)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn decode(text: &str) -> Result<String, InvalidValue> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.map(Into::into).map_err(|_| malformed("an escape"))
}

fn malformed(part: &str) -> InvalidValue {
    InvalidValue(format!("{part} in it is malformed; in a password write ? as %3F and % as %25"))
}

#[cfg(test)]
mod tests;
