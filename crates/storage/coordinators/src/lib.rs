//! Hopwell's id coordinator on etcd or ZooKeeper, by compare-and-swap on one stored value.
//!
//! This crate is internal: its interface may change in any release.

mod claims;
mod etcd;
mod mark;
mod zookeeper;

use std::{str::FromStr, sync::Arc};

use claims::Coordinator;
use hopwell_core::{InvalidValue, ports::IdCoordinator};

pub struct CoordinatorUrl(Engine);

enum Engine {
    Etcd(etcd::EtcdUrl),
    ZooKeeper(zookeeper::ZooKeeperUrl),
}

impl FromStr for CoordinatorUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        Ok(Self(match text.to_ascii_lowercase() {
            lower if lower.starts_with("etcd") => Engine::Etcd(text.parse()?),
            lower if lower.starts_with("zookeeper") => Engine::ZooKeeper(text.parse()?),
            _ => return Err(InvalidValue::new("give etcd://HOST:PORT or zookeeper://HOST:PORT")),
        }))
    }
}

impl CoordinatorUrl {
    /// Creates a coordinator, which connects on first use and reconnects as needed.
    pub fn open(&self) -> Result<Arc<dyn IdCoordinator>, InvalidValue> {
        Ok(match &self.0 {
            Engine::Etcd(url) => Arc::new(Coordinator::on(etcd::Key::new(url)?)),
            Engine::ZooKeeper(url) => Arc::new(Coordinator::on(zookeeper::Znode::new(url)?)),
        })
    }
}
