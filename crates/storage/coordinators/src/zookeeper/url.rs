//! `zookeeper://user:password@host:port,host:port/path`

use std::str::FromStr;

use hopwell_core::InvalidValue;
use hopwell_server_url::{Address, Tls};

const DEFAULT_PATH: &str = "hopwell";

/// A ZooKeeper URL. It has no `Display` or `Debug`, so it cannot reach a log.
pub struct ZooKeeperUrl {
    pub(super) address: Address,
    pub(super) tls: Option<Tls>,
    /// The node under which the mark is kept. Its ACL decides who may delete the mark.
    pub(super) parent: String,
}

impl FromStr for ZooKeeperUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let refuse = |reason| Err(InvalidValue::new(reason));
        let mut address: Address = text.parse()?;
        if address.scheme != "zookeeper" {
            return refuse("it must start with zookeeper://; for TLS add ?tls=true");
        }
        let tls = address.take_tls(false)?;
        tls.as_ref().map(Tls::client_config).transpose()?;
        address.no_other_options(Tls::OPTIONS)?;
        address.credentials()?;
        if address.user.as_ref().is_some_and(|user| user.contains(':')) {
            return refuse("a ZooKeeper user's name cannot have a colon");
        }
        let path = if address.path.is_empty() { DEFAULT_PATH } else { &address.path };
        if !path.split('/').all(is_node_name) {
            return refuse("a part of its path is empty, . or .., or has a forbidden character");
        }
        if path.split('/').next() == Some("zookeeper") {
            return refuse("/zookeeper is the server's own; give another path");
        }
        let parent = format!("/{path}");
        Ok(Self { address, tls, parent })
    }
}

fn is_node_name(name: &str) -> bool {
    let is_forbidden =
        |c: char| c.is_control() || matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{fff0}'..);
    !matches!(name, "" | "." | "..") && !name.contains(is_forbidden)
}

#[cfg(test)]
mod tests;
