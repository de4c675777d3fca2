//! Makes connections, to whichever of a URL's hosts suits.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use deadpool::managed::{Manager, Metrics, RecycleError, RecycleResult};
use deadpool_postgres::ClientWrapper;
use futures_util::{StreamExt, stream::FuturesUnordered};
use hopwell_core::ports::{StoreError, StoreResult};
use tokio::time::{sleep, timeout};
use tokio_postgres::{Client, Config, config::TargetSessionAttrs};

use crate::pool::{PostgresUrl, error::why_not_connected, pooler};

/// How long the host that answered last has before the others are tried too.
const HEAD_START: Duration = Duration::from_millis(250);
/// So that a change in DNS is followed even if the old server stays up.
const LIFETIME: Duration = Duration::from_secs(30 * 60);

/// Whatever the server's defaults, a commit is flushed before it is acknowledged, and each
/// statement sees what was committed before it, as a check made under a lock must. A stricter
/// `synchronous_commit` is kept.
const SESSION: &str = "
    SET default_transaction_isolation = 'read committed';
    SET jit = off;
    SET client_min_messages = warning;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";

pub(crate) struct Connector {
    pub url: PostgresUrl,
    servers: Vec<Config>,
    last_good: AtomicUsize,
    session: String,
}

impl Connector {
    pub fn new(url: &PostgresUrl, wanted: TargetSessionAttrs) -> Self {
        let mut servers = url.0.servers.clone();
        for server in &mut servers {
            server.target_session_attrs(wanted);
        }
        Self { url: url.clone(), servers, last_good: AtomicUsize::new(0), session: SESSION.into() }
    }

    pub fn with_settings(&self, settings: &str) -> Self {
        Self {
            url: self.url.clone(),
            servers: self.servers.clone(),
            last_good: AtomicUsize::new(0),
            session: format!("{}; {settings}", self.session),
        }
    }

    async fn connect(&self, host: usize) -> Result<ClientWrapper, String> {
        let connecting = async {
            let client = self.open(host).await?;
            // This comes first, so that our settings never reach a session that is shared.
            let check = || self.check_sessions(host, &client);
            self.url.0.keeps_sessions[host].get_or_try_init(check).await?;
            client.batch_execute(&self.session).await.map_err(why_not_connected)?;
            Ok(client)
        };
        // The driver's own timeout leaves out the look-up, TLS and the login.
        timeout(self.url.0.connect_timeout, connecting).await.map_err(|_| "no answer in time")?
    }

    async fn open(&self, host: usize) -> Result<ClientWrapper, String> {
        let connected = self.servers[host].connect(self.url.0.tls.clone()).await;
        let (client, socket) = connected.map_err(why_not_connected)?;
        let driver = tokio::spawn(async move {
            if let Err(error) = socket.await {
                tracing::debug!(%error, "a connection to PostgreSQL ended");
            }
        });
        Ok(ClientWrapper::new(client, driver))
    }

    async fn check_sessions(&self, host: usize, client: &Client) -> Result<(), String> {
        let other = self.open(host).await?;
        match pooler::shares_sessions([client, &other]).await.map_err(why_not_connected)? {
            true => Err(pooler::REFUSAL.into()),
            false => Ok(()),
        }
    }
}

impl Manager for Connector {
    type Type = ClientWrapper;
    type Error = StoreError;

    /// Hosts are tried side by side, since a silent one would use up every caller's patience.
    async fn create(&self) -> StoreResult<ClientWrapper> {
        let last_good = self.last_good.load(Relaxed);
        let attempt = |index: usize| async move {
            if index != last_good {
                sleep(HEAD_START).await;
            }
            (index, self.connect(index).await)
        };
        let mut attempts: FuturesUnordered<_> = (0..self.servers.len()).map(attempt).collect();
        let mut failures = Vec::new();
        while let Some((index, outcome)) = attempts.next().await {
            match outcome {
                Ok(client) => {
                    self.last_good.store(index, Relaxed);
                    return Ok(client);
                }
                Err(why) if self.servers.len() == 1 => failures.push(why),
                // By number, since callers of the API see this.
                Err(why) => failures.push(format!("host {}: {why}", index + 1)),
            }
        }
        failures.sort();
        Err(StoreError::Unavailable(format!("cannot use PostgreSQL: {}", failures.join("; "))))
    }

    async fn recycle(&self, client: &mut ClientWrapper, of: &Metrics) -> RecycleResult<StoreError> {
        match client.is_closed() || of.age() > LIFETIME {
            true => Err(RecycleError::message("closed or old")),
            false => Ok(()),
        }
    }
}
