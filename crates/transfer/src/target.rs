//! The store that a transfer writes to.

use std::{fmt, str::FromStr, sync::Arc};

use hopwell_cassandra::{Cassandra, CassandraUrl};
use hopwell_core::{
    InvalidValue, NodeId,
    ports::{Directory, Record, StoreError},
};
use hopwell_postgres::{
    Postgres,
    clicks::PostgresClicks,
    pool::{Pool, PostgresUrl},
};

use crate::{
    Result, Source, TransferError,
    copyable::{Pages, Store},
    directory_and_clicks::DirectoryAndClicks,
    postgres::marker,
    retry::retry,
};

/// A target's URL, which displays without its credentials and options.
#[derive(Debug, Clone)]
pub enum TargetUrl {
    Postgres(PostgresUrl),
    Cassandra(CassandraUrl),
}

impl FromStr for TargetUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        match text.to_ascii_lowercase().split_once("://") {
            Some(("postgres" | "postgresql", _)) => text.parse().map(Self::Postgres),
            Some(("cassandra", _)) => text.parse().map(Self::Cassandra),
            _ => {
                Err(InvalidValue::new("it starts with postgres://, cassandra:// or clickhouse://"))
            }
        }
    }
}

impl fmt::Display for TargetUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Postgres(url) => url.fmt(f),
            Self::Cassandra(url) => url.fmt(f),
        }
    }
}

pub(crate) struct Target {
    pub store: Store,
    /// `None` for Cassandra, which takes only the links.
    pub database: Option<DirectoryAndClicks>,
    /// A Cassandra target, with the directory of the deployment that claims it.
    keyspace: Option<(Cassandra, Arc<dyn Directory>)>,
}

pub(crate) enum Contents {
    Nothing,
    /// A keyspace with links. It has no marker, since PostgreSQL keeps the transfer's state.
    Links,
    Copy {
        id: NodeId,
        is_in_use: bool,
    },
    Deployment,
}

impl Target {
    pub async fn connect(url: &TargetUrl, source: &Source) -> Result<Self> {
        let failure = |cause: &dyn fmt::Display| {
            StoreError::Unavailable(format!("cannot use {url}: {cause}"))
        };
        match (url, source.data_dir.clone()) {
            (TargetUrl::Postgres(url), Some(from)) => {
                let postgres = Postgres::connect(url, &[]).await.map_err(|e| failure(&e))?;
                let to_clicks = PostgresClicks::connect(url).await.map_err(|e| failure(&e))?;
                let (to, url) = (Pool::primary(url, 1)?, url.to_string());
                let database = Some(DirectoryAndClicks { from, to, to_clicks, url });
                let store = Store { links: postgres.links(), records: postgres.records() };
                Ok(Self { store, database, keyspace: None })
            }
            (TargetUrl::Cassandra(url), None) => {
                let cassandra = Cassandra::connect(url).await.map_err(|e| failure(&e))?;
                let store = Store { links: cassandra.links(), records: cassandra.records() };
                let keyspace = Some(cassandra).zip(source.directory.clone());
                Ok(Self { store, database: None, keyspace })
            }
            (TargetUrl::Postgres(_), None) => Err(TransferError::Unsupported(
                "the settings name PostgreSQL already; from there only the links move, to Cassandra",
            )),
            (TargetUrl::Cassandra(_), Some(_)) => Err(TransferError::Unsupported(
                "links move to Cassandra from PostgreSQL; copy this deployment there first",
            )),
        }
    }

    pub async fn contents(&self) -> Result<Contents> {
        if let Some(database) = &self.database {
            return Ok(marker::contents(&database.to).await?);
        }
        let mut pages = Pages::of(&self.store);
        while let Some(records) = pages.next::<Record>().await? {
            if !records.is_empty() {
                return Ok(Contents::Links);
            }
        }
        Ok(Contents::Nothing)
    }

    /// Marks the target as this transfer's, which keeps servers and other transfers away.
    pub async fn claim(&self, id: NodeId) -> Result<()> {
        if let Some(database) = &self.database {
            marker::claim(&database.to, id).await?;
        }
        if let Some((cassandra, directory)) = &self.keyspace
            && !cassandra.claim_for(&**directory).await?
        {
            return Err(TransferError::Occupied("the keyspace".into()));
        }
        self.check_claim(id).await
    }

    pub async fn check_claim(&self, ours: NodeId) -> Result<()> {
        let Some(database) = &self.database else { return Ok(()) };
        let url = database.url.clone();
        match retry(|| marker::contents(&database.to)).await? {
            Contents::Copy { id, is_in_use: false } if id == ours => Ok(()),
            Contents::Copy { id, .. } if id == ours => Err(TransferError::InUse(url)),
            _ => Err(TransferError::Occupied(url)),
        }
    }

    /// Lets servers start on the target.
    pub async fn release(&self, id: NodeId) -> Result<()> {
        let Some(database) = &self.database else { return Ok(()) };
        match retry(|| marker::release(&database.to, id)).await? {
            true => Ok(()),
            false => Err(TransferError::CopyMissing(database.url.clone())),
        }
    }
}
