//! Opens a session, and creates or migrates its keyspace.

use std::{collections::BTreeMap, time::Duration};

use hopwell_core::ports::StoreError;
use scylla::{
    client::{
        execution_profile::ExecutionProfile, session::Session, session_builder::SessionBuilder,
    },
    policies::load_balancing::DefaultPolicy,
    statement::Consistency,
};

use crate::{CassandraUrl, db::Db, schema};

const REQUEST_DEADLINE: Duration = Duration::from_secs(5);
const START_DEADLINE: Duration = Duration::from_secs(120);
/// A silent connection is replaced after two of these intervals.
const KEEPALIVE: Duration = Duration::from_secs(10);
const DEFAULT_REPLICAS: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("cannot connect to Cassandra: {0}")]
    Unreachable(String),
    #[error("Cassandra refused the user and password in the URL, or wants them and got none")]
    SignIn,
    #[error("Cassandra has several datacenters ({0}): name the local one with ?datacenter=")]
    WhichDatacenter(String),
    #[error("Cassandra has no datacenter {name}, only {known}")]
    NoSuchDatacenter { name: String, known: String },
    #[error(
        "the keyspace has schema version {found}, and this Hopwell knows only up to {known}: \
         run a newer one"
    )]
    NewerSchema { found: i64, known: i64 },
    #[error("cannot set up the keyspace: {0}")]
    SetUp(#[from] StoreError),
    #[error(
        "cannot set up the keyspace: {0}; it has tablets, which up to ScyllaDB 2025.3 rule out \
         lightweight transactions: name a new one, or create it with tablets = {{'enabled': false}}"
    )]
    Tablets(StoreError),
}

pub(crate) async fn open(url: &CassandraUrl) -> Result<Db, ConnectError> {
    let opening = tokio::time::timeout(START_DEADLINE, async {
        let session = start_session(url).await?;
        let nodes = nodes_by_datacenter(&session);
        check_datacenters(url, &nodes)?;
        let by_default = || nodes.into_iter().map(|(name, n)| (name, n.min(DEFAULT_REPLICAS)));
        let replication = url.replication.clone().unwrap_or_else(|| by_default().collect());
        let db = Db::new(session, &url.keyspace);
        schema::migrate(&db, &replication).await?;
        Ok(db)
    });
    opening.await.map_err(|_| ConnectError::Unreachable("it took too long".into()))?
}

async fn start_session(url: &CassandraUrl) -> Result<Session, ConnectError> {
    let mut routing = DefaultPolicy::builder().token_aware(true).permit_dc_failover(false);
    if let Some(local) = &url.datacenter {
        routing = routing.prefer_datacenter(local.clone());
    }
    // The driver's default retry policy repeats a statement that may have run only if it is
    // idempotent.
    let profile = ExecutionProfile::builder()
        .consistency(Consistency::LocalQuorum)
        .serial_consistency(None)
        .request_timeout(Some(REQUEST_DEADLINE))
        .load_balancing_policy(routing.build());
    let mut builder = SessionBuilder::new()
        .known_nodes(url.hosts())
        .tls_context(url.tls.clone())
        .default_execution_profile_handle(profile.build().into_handle())
        .keepalive_interval(KEEPALIVE)
        .keepalive_timeout(KEEPALIVE)
        .keyspaces_to_fetch([&url.keyspace])
        // Routing by token needs only the keyspace's replication, and the tables' names.
        .fetch_full_schema_metadata(false)
        .refresh_metadata_on_auto_schema_agreement(false);
    if let Some((user, password)) = url.credentials() {
        builder = builder.user(user, password);
    }
    builder.build().await.map_err(|error| match error.to_string() {
        // Match on the text, because the driver's nested errors do not all expose their source.
        cause if cause.to_lowercase().contains("authenticat") => ConnectError::SignIn,
        cause => ConnectError::Unreachable(cause),
    })
}

fn nodes_by_datacenter(session: &Session) -> BTreeMap<String, usize> {
    let mut nodes = BTreeMap::new();
    let cluster = session.get_cluster_state();
    for name in cluster.get_nodes_info().iter().filter_map(|node| node.datacenter.clone()) {
        *nodes.entry(name).or_default() += 1;
    }
    nodes
}

fn check_datacenters(
    url: &CassandraUrl,
    nodes: &BTreeMap<String, usize>,
) -> Result<(), ConnectError> {
    let known = nodes.keys().cloned().collect::<Vec<_>>().join(", ");
    let mut named = url.datacenter.iter().chain(url.replication.iter().flat_map(BTreeMap::keys));
    match named.find(|name| !nodes.contains_key(*name)) {
        Some(name) => Err(ConnectError::NoSuchDatacenter { name: name.clone(), known }),
        None if url.datacenter.is_none() && nodes.len() > 1 => {
            Err(ConnectError::WhichDatacenter(known))
        }
        None => Ok(()),
    }
}
