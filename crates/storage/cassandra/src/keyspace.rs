//! Creates the keyspace, on Cassandra or on ScyllaDB.

use std::collections::BTreeMap;

use hopwell_core::ports::StoreResult;

use crate::db::Db;

/// Checked before creating, so that a role with an existing keyspace needs no right to create one.
pub(crate) async fn exists(db: &Db) -> StoreResult<bool> {
    let keyspace = "SELECT keyspace_name FROM system_schema.keyspaces WHERE keyspace_name = ?";
    Ok(!db.read::<(String,)>(keyspace, (&db.keyspace,)).await?.is_empty())
}

pub(crate) async fn create(db: &Db, replication: &BTreeMap<String, usize>) -> StoreResult<()> {
    db.define(&statement(&db.keyspace, replication, knows_tablets(db).await?)).await
}

pub(crate) fn has_tablets(db: &Db) -> bool {
    let cluster = db.session.get_cluster_state();
    cluster.get_keyspace(&db.keyspace).is_some_and(|keyspace| keyspace.tablet_based)
}

/// Whether the server supports tablets. Other servers reject the option that turns them off.
async fn knows_tablets(db: &Db) -> StoreResult<bool> {
    let column = "SELECT column_name FROM system_schema.columns
                  WHERE keyspace_name = 'system_schema' AND table_name = 'scylla_keyspaces'
                  AND column_name = 'initial_tablets'";
    Ok(!db.read::<(String,)>(column, ()).await?.is_empty())
}

/// Turns tablets off. ScyllaDB enables them by default, and up to 2025.3 they rule out lightweight
/// transactions.
fn statement(name: &str, replication: &BTreeMap<String, usize>, knows_tablets: bool) -> String {
    let replication =
        replication.iter().map(|(name, n)| format!(", '{}': {n}", name.replace('\'', "''")));
    format!(
        "CREATE KEYSPACE IF NOT EXISTS \"{name}\" \
         WITH replication = {{'class': 'NetworkTopologyStrategy'{}}}{}",
        replication.collect::<String>(),
        if knows_tablets { " AND tablets = {'enabled': false}" } else { "" }
    )
}

#[cfg(test)]
mod tests;
