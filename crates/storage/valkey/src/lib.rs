//! Hopwell's shared cache on Valkey or Redis.
//!
//! This crate is internal: its interface may change in any release.

mod buckets;
mod connection;
mod entries;
mod failure;
mod manager;
mod script;
mod url;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    InvalidValue,
    ports::{Bucket, Draw, SharedCache, Shortage, StoreResult, Write},
};
use jiff::Timestamp;
pub use url::ValkeyUrl;

use crate::{connection::Connector, manager::ConnectionManager};

/// A client of one server or a cluster. Every call is cancellation-safe.
#[derive(Clone)]
pub struct Valkey(Arc<ConnectionManager>);

impl Valkey {
    /// Creates a client, which connects on first use and reconnects as needed.
    pub fn new(url: &ValkeyUrl) -> Result<Self, InvalidValue> {
        Ok(Self(ConnectionManager::new(Connector::new(url)?)))
    }
}

#[async_trait]
impl SharedCache for Valkey {
    async fn get(&self, name: &str) -> StoreResult<Option<Vec<u8>>> {
        entries::get(&self.0, name).await
    }

    async fn set_if_newer(
        &self,
        name: &str,
        rank: u64,
        value: &[u8],
        lifetime: Duration,
    ) -> StoreResult<Write> {
        entries::set_if_newer(&self.0, name, rank, value, lifetime).await
    }

    async fn draw(
        &self,
        buckets: &[Bucket],
        draw: Draw,
        now: Timestamp,
    ) -> StoreResult<Result<(), Shortage>> {
        buckets::draw(&self.0, buckets, draw, now).await
    }
}
