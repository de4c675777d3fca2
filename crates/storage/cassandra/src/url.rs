//! `cassandra://user:password@host:port,host:port/keyspace?options`

use std::{collections::BTreeMap, fmt, str::FromStr, sync::Arc};

use hopwell_core::InvalidValue;
use hopwell_server_url::{Address, Tls};
use rustls::ClientConfig;

const DEFAULT_PORT: u16 = 9042;
const DEFAULT_KEYSPACE: &str = "hopwell";
const MAX_KEYSPACE_LENGTH: usize = 48;

/// A Cassandra URL. `Display` and `Debug` leave out its credentials and options.
#[derive(Clone)]
pub struct CassandraUrl {
    address: Arc<Address>,
    pub(crate) keyspace: String,
    pub(crate) tls: Option<Arc<ClientConfig>>,
    /// The local datacenter. It is optional if the cluster has only one.
    pub(crate) datacenter: Option<String>,
    /// The replication factor in each datacenter, used if the keyspace has to be created.
    pub(crate) replication: Option<BTreeMap<String, usize>>,
}

impl CassandraUrl {
    pub(crate) fn hosts(&self) -> impl Iterator<Item = String> {
        self.address.hosts.iter().map(|host| host.with_port(DEFAULT_PORT))
    }

    pub(crate) fn credentials(&self) -> Option<(&str, &str)> {
        self.address.user.as_deref().zip(self.address.password.as_deref())
    }
}

impl FromStr for CassandraUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let mut address: Address = text.parse()?;
        if address.scheme != "cassandra" {
            return Err(InvalidValue::new("give a URL that starts with cassandra://"));
        }
        address.credentials()?;
        let tls = address.take_tls(false)?.map(|tls| tls.client_config()).transpose()?;
        let datacenter = address.take_option("datacenter").map(|name| datacenter(&name));
        let datacenter = datacenter.transpose()?;
        let replication = address.take_option("replication").map(|text| replication(&text));
        let replication = replication.transpose()?;
        address.no_other_options(&format!("datacenter, replication, {}", Tls::OPTIONS))?;
        if let (Some(local), Some(replication)) = (&datacenter, &replication)
            && !replication.contains_key(local)
        {
            return Err(InvalidValue(format!("its replication keeps no copy in {local}")));
        }
        let keyspace = keyspace(&address.path)?;
        Ok(Self {
            address: address.into(),
            keyspace,
            tls: tls.map(Arc::new),
            datacenter,
            replication,
        })
    }
}

/// Validates a keyspace's name, which is put into the text of statements and cannot be a parameter.
fn keyspace(path: &str) -> Result<String, InvalidValue> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    match path {
        "" => Ok(DEFAULT_KEYSPACE.into()),
        _ if path.len() <= MAX_KEYSPACE_LENGTH && path.bytes().all(is_allowed) => Ok(path.into()),
        _ => Err(InvalidValue(format!(
            "a keyspace's name has at most {MAX_KEYSPACE_LENGTH} letters, digits and underscores"
        ))),
    }
}

fn datacenter(name: &str) -> Result<String, InvalidValue> {
    match name.trim() {
        "" => Err(InvalidValue::new("a datacenter in it has no name")),
        name => Ok(name.into()),
    }
}

fn replication(text: &str) -> Result<BTreeMap<String, usize>, InvalidValue> {
    let expected = || {
        InvalidValue::new("its replication names each datacenter once with its copies: dc1:3,dc2:3")
    };
    let mut replication = BTreeMap::new();
    for part in text.split(',') {
        let (name, count) = part.rsplit_once(':').ok_or_else(expected)?;
        let count = count.trim().parse().ok().filter(|count| *count > 0).ok_or_else(expected)?;
        if replication.insert(datacenter(name)?, count).is_some() {
            return Err(expected());
        }
    }
    Ok(replication)
}

impl fmt::Display for CassandraUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.address, f)
    }
}

impl fmt::Debug for CassandraUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests;
