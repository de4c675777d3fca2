//! etcd, through the JSON gateway of its v3 API.

mod failure;
mod gateway;
mod key;
mod url;

pub(crate) use key::Key;
pub(crate) use url::EtcdUrl;
