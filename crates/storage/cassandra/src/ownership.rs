//! Ties a keyspace to one deployment. A node that used the wrong keyspace, or an empty one, would
//! report every link as unknown and every alias as free.

use hopwell_core::ports::{Directory, StoreResult};

use crate::{
    Cassandra,
    schema::{agree_on, fact},
};

/// The name of both a row in `facts` and a secret in the directory.
const DEPLOYMENT: &str = "deployment";

impl Cassandra {
    pub async fn belongs_to(&self, directory: &dyn Directory) -> StoreResult<bool> {
        Ok(fact(&self.0.db, DEPLOYMENT).await? == Some(identity(directory).await?))
    }

    /// Claims the keyspace for this deployment. Returns false if it belongs to another.
    pub async fn claim_for(&self, directory: &dyn Directory) -> StoreResult<bool> {
        let ours = identity(directory).await?;
        Ok(agree_on(&self.0.db, DEPLOYMENT, ours).await? == ours)
    }
}

async fn identity(directory: &dyn Directory) -> StoreResult<i64> {
    let random = directory.secret(DEPLOYMENT, fastrand::i128(..).to_le_bytes()).await?;
    Ok(i128::from_le_bytes(random) as i64)
}
