//! The row in `move_arrival` that records which transfer a target belongs to.

use hopwell_core::{
    NodeId,
    ports::{StoreError, StoreResult},
};
use hopwell_postgres::pool::{Columns, Pool};

use crate::target::Contents;

/// A server writes a secret as it starts, and takes a lease soon after. A copy brings no leases.
const HAS_DATA: &str =
    "SELECT EXISTS (TABLE secrets) OR EXISTS (TABLE users) OR EXISTS (TABLE links)";
const HAS_LEASES: &str = "SELECT EXISTS (TABLE leases)";

pub(crate) async fn contents(database: &Pool) -> StoreResult<Contents> {
    let marker = super::query_if_migrated(database, "SELECT id, is_finished FROM move_arrival");
    let Some(marker) = marker.await? else {
        let has_data = database.query_one(HAS_DATA, &[]).await?.at(0)?;
        return Ok(if has_data { Contents::Deployment } else { Contents::Nothing });
    };
    let id = marker.at::<&[u8]>(0)?.try_into().map(NodeId::from_bytes);
    Ok(Contents::Copy {
        id: id.map_err(|_| StoreError::Damaged("a copy's id has the wrong length".into()))?,
        is_in_use: marker.at(1)? || database.query_one(HAS_LEASES, &[]).await?.at(0)?,
    })
}

/// Marks the database, unless it already has a marker or data.
pub(crate) async fn claim(database: &Pool, id: NodeId) -> StoreResult<()> {
    super::migrate(database).await?;
    let sql = format!(
        "INSERT INTO move_arrival SELECT 1, $1, FALSE WHERE NOT ({HAS_DATA}) ON CONFLICT DO NOTHING"
    );
    database.execute(&sql, &[&id.to_bytes().as_slice()]).await.map(drop)
}

/// Lets servers start. Returns `false` if the database does not hold this copy.
pub(crate) async fn release(database: &Pool, id: NodeId) -> StoreResult<bool> {
    let sql = "UPDATE move_arrival SET is_finished = TRUE WHERE id = $1";
    Ok(database.execute(sql, &[&id.to_bytes().as_slice()]).await? == 1)
}
