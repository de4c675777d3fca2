//! Parses an `s3://` URL.

mod client;

use std::{str::FromStr, time::Duration};

use hopwell_core::InvalidValue;
use hopwell_server_url::{Address, Tls};
use object_store::path::Path;

const OPTIONS: &str = "endpoint, region, role, timeout, tls_ca";

#[derive(Clone)]
pub(crate) struct Bucket {
    pub name: String,
    pub prefix: Path,
    pub access: Access,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Access {
    /// The access key's id and secret.
    key: Option<(String, String)>,
    /// Whether to get credentials from the platform, such as the instance's IAM role.
    by_role: bool,
    endpoint: Option<String>,
    region: Option<String>,
    /// The trusted CA certificates, in PEM.
    authorities: Option<String>,
    timeout: Option<Duration>,
}

impl FromStr for Bucket {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let mut address: Address = text.parse()?;
        let name = match &address.hosts[..] {
            [host] if host.port.is_none() && !host.name.contains(':') => host.name.clone(),
            _ => {
                let form = "s3://[KEY:SECRET@]BUCKET/PREFIX, and name a server with ?endpoint=";
                return Err(InvalidValue(format!("write {form}")));
            }
        };
        let prefix = Path::parse(&address.path).map_err(|_| {
            InvalidValue::new("its prefix has an empty segment, . or .., or a control character")
        })?;
        let access = Access::take(&mut address)?;
        address.no_other_options(OPTIONS)?;
        Ok(Self { name, prefix, access })
    }
}

impl Access {
    fn take(address: &mut Address) -> Result<Self, InvalidValue> {
        let key = match (address.user.take(), address.password.take()) {
            (Some(id), Some(secret)) => Some((token("its key", id)?, secret)),
            (None, None) => None,
            _ => return Err(InvalidValue::new("give KEY:SECRET@; in a prefix write @ as %40")),
        };
        let tls = Tls::from_files(address.take_option("tls_ca"), None, None)?;
        tls.roots()?;
        let access = Self {
            key,
            by_role: address.take_switch("role")?.unwrap_or(false),
            endpoint: address.take_option("endpoint").map(endpoint).transpose()?,
            region: address.take_option("region").map(region).transpose()?,
            authorities: tls.authorities,
            timeout: address.take_option("timeout").map(timeout).transpose()?,
        };
        if access.by_role && access.key.is_some() {
            return Err(InvalidValue::new("give a key or the option role, and not both"));
        }
        Ok(access)
    }
}

fn endpoint(text: String) -> Result<String, InvalidValue> {
    let is_plain = |address: &Address| {
        matches!(address.scheme.as_str(), "http" | "https")
            && address.hosts.len() == 1
            && !text.contains(['@', '?', '#'])
            && address.path.bytes().all(|byte| byte.is_ascii_graphic())
    };
    let address = text.parse().ok().filter(is_plain);
    let refusal = || InvalidValue::new("an endpoint is https://HOST[:PORT] or http://HOST[:PORT]");
    address.map(|address| address.to_string()).ok_or_else(refusal)
}

/// Validates a region, which becomes part of a host name.
fn region(text: String) -> Result<String, InvalidValue> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    match !text.is_empty() && text.bytes().all(is_plain) {
        true => Ok(text),
        false => Err(InvalidValue::new("a region is a name such as eu-west-1")),
    }
}

/// Validates a value that is sent in a header.
fn token(what: &str, text: String) -> Result<String, InvalidValue> {
    match text.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => Ok(text),
        false => Err(InvalidValue(format!("{what} has a space, or a character beyond ASCII"))),
    }
}

fn timeout(text: String) -> Result<Duration, InvalidValue> {
    let allowed = Duration::from_millis(1)..=Duration::from_secs(3_600);
    let timeout = humantime::parse_duration(&text).ok().filter(|time| allowed.contains(time));
    timeout.ok_or_else(|| InvalidValue::new("its timeout is a duration such as 60s, up to 1h"))
}

#[cfg(test)]
mod tests;
