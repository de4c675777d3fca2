//! Temporary databases and schemas for tests.

use std::{
    hash::{BuildHasher, RandomState},
    thread,
    time::Duration,
};

use hopwell_core::ports::{StoreError, StoreResult};

use crate::pool::{Pool, PostgresUrl};

/// Dropping this drops the database or the schema.
pub struct Scratch {
    server: PostgresUrl,
    name: String,
    kind: Kind,
    text: String,
    url: PostgresUrl,
}

#[derive(Clone, Copy)]
enum Kind {
    Database,
    Schema,
}

impl Scratch {
    /// Creates an empty database on the server that this URL names.
    pub async fn on(server: &str) -> StoreResult<Self> {
        Self::with(server, "").await
    }

    /// Creates an empty database with these options for `CREATE DATABASE`.
    pub async fn with(server: &str, options: &str) -> StoreResult<Self> {
        Self::create(server, Kind::Database, options).await
    }

    /// Creates only a schema, which can be dropped without waiting for a checkpoint. Schemas of one
    /// database share their advisory locks.
    pub async fn schema_on(server: &str) -> StoreResult<Self> {
        Self::create(server, Kind::Schema, "").await
    }

    async fn create(server: &str, kind: Kind, options: &str) -> StoreResult<Self> {
        let name = format!("scratch_{:016x}", RandomState::new().hash_one(std::process::id()));
        let parse = |text: &str| text.parse::<PostgresUrl>().map_err(StoreError::unavailable);
        let text = kind.url(server, &name);
        let (server, url) = (parse(server)?, parse(&text)?);
        let sql = match kind {
            Kind::Database => format!("CREATE DATABASE {name} {options}"),
            Kind::Schema => format!("CREATE SCHEMA {name}"),
        };
        administer(&server, &sql).await?;
        Ok(Self { server, name, kind, text, url })
    }

    pub fn url(&self) -> &PostgresUrl {
        &self.url
    }

    /// Returns the URL with its password, as a setting takes it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns this database's URL at another address, such as a replica, a relay or a TLS port.
    pub fn text_on(&self, server: &str) -> String {
        self.kind.url(server, &self.name)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let sql = match self.kind {
            Kind::Database => format!("DROP DATABASE {} WITH (FORCE)", self.name),
            // A transaction that is left open would hold up the drop.
            Kind::Schema => format!(
                "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_class ON relation = oid
                 WHERE relnamespace = '{0}'::regnamespace AND pid <> pg_backend_pid()
                   AND pid IN (SELECT pid FROM pg_stat_activity WHERE usename = current_user);
                 DROP SCHEMA {0} CASCADE",
                self.name
            ),
        };
        let drop_database = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.map_err(StoreError::unavailable)?.block_on(administer(&self.server, &sql))
        };
        // Use another thread, since a runtime cannot be started inside another.
        if let Ok(Err(error)) = thread::scope(|scope| scope.spawn(drop_database).join()) {
            tracing::warn!(%error, self.name, "a scratch database is left behind");
        }
    }
}

async fn administer(server: &PostgresUrl, sql: &str) -> StoreResult<()> {
    Pool::primary(server, 1)?.with_deadline(Duration::from_secs(120)).get().await?.batch(sql).await
}

impl Kind {
    fn url(self, server: &str, name: &str) -> String {
        let (base, options) = server.split_at(server.find('?').unwrap_or(server.len()));
        let hosts = base.rfind('@').or_else(|| base.find("//").map(|at| at + 2)).unwrap_or(0);
        let path = base[hosts..].find('/').map_or(base.len(), |slash| hosts + slash);
        let and = if options.is_empty() { '?' } else { '&' };
        match self {
            Self::Database => format!("{}/{name}{options}", &base[..path]),
            Self::Schema => format!("{server}{and}options=-csearch_path%3D{name}"),
        }
    }
}
