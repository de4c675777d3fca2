//! Which deployment a keyspace serves. With another's, or an empty one in place of its own, a node
//! would take every link for unknown and every alias for free.

use hopwell_core::ports::{Directory, StoreResult};

use crate::{
    Cassandra,
    schema::{agree_on, fact},
};

/// The name of a fact here, and of a secret in the directory.
const DEPLOYMENT: &str = "deployment";

impl Cassandra {
    pub async fn belongs_to(&self, directory: &dyn Directory) -> StoreResult<bool> {
        Ok(fact(&self.0.db, DEPLOYMENT).await? == Some(identity(directory).await?))
    }

    /// Says whether it is now this deployment's, which it is unless it was another's.
    pub async fn claim_for(&self, directory: &dyn Directory) -> StoreResult<bool> {
        let ours = identity(directory).await?;
        Ok(agree_on(&self.0.db, DEPLOYMENT, ours).await? == ours)
    }
}

async fn identity(directory: &dyn Directory) -> StoreResult<i64> {
    let random = directory.secret(DEPLOYMENT, fastrand::i128(..).to_le_bytes()).await?;
    Ok(i128::from_le_bytes(random) as i64)
}
