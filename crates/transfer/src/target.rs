//! The store that a deployment is moving to.

use std::{fmt, str::FromStr, sync::Arc};

use hopwell_cassandra::{Cassandra, CassandraUrl};
use hopwell_core::{
    InvalidValue, NodeId,
    ports::{Directory, Record, StoreError},
};
use hopwell_postgres::Postgres;
use hopwell_postgres::clicks::PostgresClicks;
use hopwell_postgres::pool::{Pool, PostgresUrl};

use crate::{
    MoveError, Result, Source,
    copyable::{Pages, Store},
    directory_and_clicks::DirectoryAndClicks,
    postgres::arrival,
    retry::retry,
};

/// It is shown without its credentials and options.
#[derive(Debug, Clone)]
pub enum TargetUrl {
    Postgres(PostgresUrl),
    Cassandra(CassandraUrl),
}

impl FromStr for TargetUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        match text.to_ascii_lowercase() {
            lower if lower.starts_with("postgres") => text.parse().map(Self::Postgres),
            lower if lower.starts_with("cassandra") => text.parse().map(Self::Cassandra),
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
    pub rest: Option<DirectoryAndClicks>,
    /// With the directory whose links it takes.
    keyspace: Option<(Cassandra, Arc<dyn Directory>)>,
}

pub(crate) enum Holding {
    Nothing,
    /// Cassandra bears no mark of a copy, since PostgreSQL stays and has the state of the move.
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
                let rest = DirectoryAndClicks {
                    from,
                    to: Pool::primary(url, 1)?,
                    to_clicks,
                    name: url.to_string(),
                };
                let store = Store { links: postgres.links(), records: postgres.records() };
                Ok(Self { store, rest: Some(rest), keyspace: None })
            }
            (TargetUrl::Cassandra(url), None) => {
                let cassandra = Cassandra::connect(url).await.map_err(|e| failure(&e))?;
                let store = Store { links: cassandra.links(), records: cassandra.records() };
                Ok(Self {
                    store,
                    rest: None,
                    keyspace: Some(cassandra).zip(source.directory.clone()),
                })
            }
            (TargetUrl::Postgres(_), None) => Err(MoveError::NoSuchRoute(
                "the settings name PostgreSQL already; from there only the links move, to Cassandra",
            )),
            (TargetUrl::Cassandra(_), Some(_)) => Err(MoveError::NoSuchRoute(
                "links move to Cassandra from PostgreSQL; copy this deployment there first",
            )),
        }
    }

    pub async fn holding(&self) -> Result<Holding> {
        if let Some(rest) = &self.rest {
            return Ok(arrival::holding(&rest.to).await?);
        }
        let mut pages = Pages::of(&self.store);
        while let Some(records) = pages.next::<Record>().await? {
            if !records.is_empty() {
                return Ok(Holding::Links);
            }
        }
        Ok(Holding::Nothing)
    }

    /// Keeps servers and other copies away.
    pub async fn claim(&self, id: NodeId) -> Result<()> {
        if let Some(rest) = &self.rest {
            arrival::claim(&rest.to, id).await?;
        }
        if let Some((cassandra, directory)) = &self.keyspace
            && !cassandra.claim_for(&**directory).await?
        {
            return Err(MoveError::Occupied("the keyspace".into()));
        }
        self.must_be_held_for(id).await
    }

    pub async fn must_be_held_for(&self, ours: NodeId) -> Result<()> {
        let Some(rest) = &self.rest else { return Ok(()) };
        match retry(|| arrival::holding(&rest.to)).await? {
            Holding::Copy { id, is_in_use: false } if id == ours => Ok(()),
            Holding::Copy { id, .. } if id == ours => Err(MoveError::InUse(rest.name.clone())),
            _ => Err(MoveError::Occupied(rest.name.clone())),
        }
    }

    /// Lets servers start.
    pub async fn release(&self, id: NodeId) -> Result<()> {
        let Some(rest) = &self.rest else { return Ok(()) };
        match retry(|| arrival::release(&rest.to, id)).await? {
            true => Ok(()),
            false => Err(MoveError::Lost(rest.name.clone())),
        }
    }
}
