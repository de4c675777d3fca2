//! Hopwell's shared cache on Valkey or Redis.
//!
//! This crate is internal: its interface may change in any release.

mod buckets;
mod connection;
mod entries;
mod failure;
mod line;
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

use crate::{connection::Connector, line::Line};

/// One server, or a cluster. Any call may be dropped at any point.
#[derive(Clone)]
pub struct Valkey(Arc<Line>);

impl Valkey {
    /// It connects on first use, and again whenever it must.
    pub fn new(url: &ValkeyUrl) -> Result<Self, InvalidValue> {
        Ok(Self(Line::new(Connector::new(url)?)))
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
