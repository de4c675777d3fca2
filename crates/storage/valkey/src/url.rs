//! `redis://user:password@host:port,host:port/database?cluster=true`

use std::{fmt, str::FromStr};

use hopwell_core::InvalidValue;
use hopwell_server_url::{Address, Tls};

/// A Valkey or Redis URL. `Display` and `Debug` leave out its credentials.
#[derive(Clone)]
pub struct ValkeyUrl {
    pub(crate) address: Address,
    pub(crate) tls: Option<Tls>,
    pub(crate) database: u16,
    pub(crate) is_cluster: bool,
}

impl FromStr for ValkeyUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let refuse = |reason| Err(InvalidValue::new(reason));
        let mut address: Address = text.parse()?;
        let tls = match address.scheme.as_str() {
            "redis" | "valkey" => address.take_tls(false)?,
            "rediss" | "valkeys" => address.take_tls(true)?,
            _ => return refuse("it must start with redis://, rediss://, valkey:// or valkeys://"),
        };
        tls.as_ref().map(Tls::client_config).transpose()?;
        let has_several_hosts = address.hosts.len() > 1;
        let is_cluster = address.take_switch("cluster")?.unwrap_or(has_several_hosts);
        address.no_other_options(&format!("cluster, {}", Tls::OPTIONS))?;
        if has_several_hosts && !is_cluster {
            return refuse("several hosts are a cluster; give one, or leave out cluster=false");
        }
        if address.user.is_some() && address.password.is_none() {
            return refuse("it has a user but no password; write USER:PASSWORD@ or :PASSWORD@");
        }
        let number = if address.path.is_empty() { "0" } else { &address.path };
        let Ok(database) = number.parse() else {
            return refuse("its path must be the number of a database, such as /0");
        };
        if is_cluster && database != 0 {
            return refuse("a cluster is used with database 0; leave the number out");
        }
        Ok(Self { address, tls, database, is_cluster })
    }
}

impl fmt::Display for ValkeyUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

impl fmt::Debug for ValkeyUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

#[cfg(test)]
mod tests;
