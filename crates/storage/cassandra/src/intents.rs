//! Write-ahead intents. An intent records that some keys are about to be written, and is deleted
//! once the lists, the change feed and the search queue are up to date.
//!
//! Each second has its own partitions, which [`Recovery`] reads twice and never again. No read
//! therefore has to skip this queue's accumulated tombstones.

mod recovery;

use hopwell_core::{LinkKey, ports::StoreResult};
pub(crate) use recovery::{Recovery, begin_at};
use serde::{Deserialize, Serialize};

use crate::{
    clock::SECOND,
    db::{Db, damaged},
    links::DerivedRows,
    store::Store,
};

const SHARDS: i8 = 4;
const LIFETIME_SECONDS: i32 = 30 * 86_400;

#[must_use]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Intent {
    second: i64,
    shard: i8,
    id: i64,
}

/// A key that is about to be written. This is a stored format.
#[derive(Serialize, Deserialize)]
pub(crate) struct Subject {
    domain: String,
    code: String,
    former: Option<DerivedRows>,
}

impl Subject {
    pub fn new(key: &LinkKey, former: Option<DerivedRows>) -> Self {
        Self { domain: key.domain.as_stored().into(), code: key.code.to_string(), former }
    }
}

impl Intent {
    pub async fn record(store: &Store, subjects: Vec<Subject>) -> StoreResult<Self> {
        let second = store.now().await? / SECOND;
        let (shard, id) = (fastrand::i8(0..SHARDS), fastrand::i64(..));
        let subjects = postcard::to_stdvec(&subjects).map_err(|_| damaged("an intent"))?;
        let cql = "UPDATE $.intents USING TIMESTAMP ? AND TTL ? SET subjects = ?
                   WHERE second = ? AND shard = ? AND id = ?";
        let values = (second * SECOND, LIFETIME_SECONDS, subjects, second, shard, id);
        store.db.write(cql, values).await?;
        Ok(Self { second, shard, id })
    }

    pub async fn complete(self, db: &Db) {
        if let Err(error) = self.delete(db).await {
            tracing::debug!(%error, "a write that is complete will be looked at again");
        }
    }

    async fn delete(&self, db: &Db) -> StoreResult<()> {
        let cql =
            "DELETE FROM $.intents USING TIMESTAMP ? WHERE second = ? AND shard = ? AND id = ?";
        db.write(cql, (self.second * SECOND + 1, self.second, self.shard, self.id)).await
    }
}
