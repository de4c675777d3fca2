//! `etcd://user:password@host:port,host:port/prefix`

use std::str::FromStr;

use hopwell_core::InvalidValue;
use hopwell_server_url::{Address, Host, Tls};
use reqwest::Url;

const DEFAULT_PORT: u16 = 2379;
const DEFAULT_PREFIX: &str = "hopwell";

/// An etcd URL. It has no `Display` or `Debug`, so it cannot reach a log.
pub struct EtcdUrl {
    pub(super) address: Address,
    pub(super) tls: Option<Tls>,
    /// Never empty.
    pub(super) members: Vec<Url>,
    pub(super) key: String,
}

impl FromStr for EtcdUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let mut address: Address = text.parse()?;
        if address.scheme != "etcd" {
            return Err(InvalidValue::new("it must start with etcd://; for TLS add ?tls=true"));
        }
        let tls = address.take_tls(false)?;
        tls.as_ref().map(Tls::client_config).transpose()?;
        address.no_other_options(Tls::OPTIONS)?;
        address.credentials()?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        let member = |host: &Host| format!("{scheme}://{}", host.with_port(DEFAULT_PORT)).parse();
        let members = address.hosts.iter().map(member).collect::<Result<_, _>>();
        let members = members.map_err(|_| InvalidValue::new("a host in it is malformed"))?;
        let prefix = if address.path.is_empty() { DEFAULT_PREFIX } else { &address.path };
        let key = format!("/{prefix}/high-water-mark");
        Ok(Self { address, tls, members, key })
    }
}

#[cfg(test)]
mod tests;
