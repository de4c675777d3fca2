//! `cassandra://user:password@host:port,host:port/keyspace?options`

use std::{collections::BTreeMap, fmt, str::FromStr, sync::Arc};

use hopwell_core::InvalidValue;
use hopwell_server_url::{Address, Tls};
use rustls::ClientConfig;

const DEFAULT_PORT: u16 = 9042;
const DEFAULT_KEYSPACE: &str = "hopwell";
const MAX_KEYSPACE: usize = 48;

/// It is shown without its credentials and options.
#[derive(Clone)]
pub struct CassandraUrl {
    address: Arc<Address>,
    pub(crate) keyspace: String,
    pub(crate) tls: Option<Arc<ClientConfig>>,
    /// The one to talk to. A cluster that has only one needs no name.
    pub(crate) datacenter: Option<String>,
    /// Copies in each datacenter, for a keyspace that has to be created.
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
        if let (Some(local), Some(copies)) = (&datacenter, &replication)
            && !copies.contains_key(local)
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

/// The name goes into the text of statements, where no parameter can stand for it.
fn keyspace(path: &str) -> Result<String, InvalidValue> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    match path {
        "" => Ok(DEFAULT_KEYSPACE.into()),
        _ if path.len() <= MAX_KEYSPACE && path.bytes().all(is_allowed) => Ok(path.into()),
        _ => Err(InvalidValue(format!(
            "a keyspace's name has at most {MAX_KEYSPACE} letters, digits and underscores"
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
    let mut copies = BTreeMap::new();
    for part in text.split(',') {
        let (name, count) = part.rsplit_once(':').ok_or_else(expected)?;
        let count = count.trim().parse().ok().filter(|count| *count > 0).ok_or_else(expected)?;
        if copies.insert(datacenter(name)?, count).is_some() {
            return Err(expected());
        }
    }
    Ok(copies)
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
