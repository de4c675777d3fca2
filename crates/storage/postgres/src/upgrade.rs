//! Keeps this version from running beside the first release.
//!
//! The first release drops unknown link fields when it writes. It refuses migrated tables, but only
//! when it starts, so the migration must also wait until its nodes have stopped.

use std::time::{Duration, SystemTime};

use hopwell_core::ports::{StoreError, StoreResult};

use crate::pool::{Columns, Pool};

/// A running node renews its row in `nodes` every second.
const WAIT_FOR_HEARTBEAT: Duration = Duration::from_secs(3);

const LAST_HEARTBEAT: &str = "
    SELECT max(lapses_at) FROM nodes, hopwell_versions
    WHERE lapses_at > now() AND part = 'main' AND version = 1";

/// Fails if the tables are in the first release's format and a node is running on them.
pub(crate) async fn refuse_if_first_release_is_running(pool: &Pool) -> StoreResult<()> {
    let has_tables = "SELECT count(*) = 2 FROM pg_tables
                      WHERE schemaname = current_schema() AND tablename IN ('nodes', 'hopwell_versions')";
    if !pool.query_one(has_tables, &[]).await?.at::<bool>(0)? {
        return Ok(());
    }
    let Some(first) = last_heartbeat(pool).await? else { return Ok(()) };
    // A node that was killed leaves its row behind, so only a renewal shows that one is running.
    tokio::time::sleep(WAIT_FOR_HEARTBEAT).await;
    if last_heartbeat(pool).await? > Some(first) {
        return Err(StoreError::unavailable(
            "Hopwell 0.1.0 is still running on this database, and cannot run beside this version; \
             stop all nodes and workers, upgrade them, and start them again",
        ));
    }
    Ok(())
}

async fn last_heartbeat(pool: &Pool) -> StoreResult<Option<SystemTime>> {
    pool.query_one(LAST_HEARTBEAT, &[]).await?.at(0)
}
