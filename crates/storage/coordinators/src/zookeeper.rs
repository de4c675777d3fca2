//! ZooKeeper, through its own protocol.

mod connector;
mod failure;
mod url;
mod znode;

pub(crate) use url::ZooKeeperUrl;
pub(crate) use znode::Znode;
