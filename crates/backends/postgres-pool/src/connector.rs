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
use tokio_postgres::{Config, config::TargetSessionAttrs};

use crate::{PostgresUrl, error::why_not_connected};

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

    async fn connect(&self, server: &Config) -> Result<ClientWrapper, String> {
        let connecting = async {
            let (client, socket) = server.connect(self.url.0.tls.clone()).await?;
            let driver = tokio::spawn(async move {
                if let Err(error) = socket.await {
                    tracing::debug!(%error, "a connection to PostgreSQL ended");
                }
            });
            let client = ClientWrapper::new(client, driver);
            client.batch_execute(&self.session).await.map(|()| client)
        };
        // The driver's own timeout leaves out the look-up, TLS and the login.
        let connected = timeout(self.url.0.connect_timeout, connecting).await;
        connected.map_err(|_| "no answer in time")?.map_err(why_not_connected)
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
            (index, self.connect(&self.servers[index]).await)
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
