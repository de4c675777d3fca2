//! Handles a row whose link cannot be decoded. Its `spots` column still gives its id and owner.

use hopwell_core::{
    DamagedLink, Entry, Fate, LinkKey, Origin,
    ports::{StoreError, StoreResult, Write},
};
use scylla::{DeserializeRow, statement::SerialConsistency::Serial};

use super::{DerivedRows, Row, Written, follow_up, get_exactly, row::primary_key};
use crate::{
    db::{Db, LwtOutcome},
    intents::{Intent, Subject},
    lists::{self, Spot},
    search_queue,
    store::Store,
};

#[derive(DeserializeRow)]
struct DamagedRow {
    alias: Option<String>,
    origin: Option<i8>,
    writer: Option<i64>,
    stamp: Option<i64>,
    version: Option<i64>,
    spots: Option<Vec<u8>>,
}

impl DamagedRow {
    async fn read(db: &Db, key: &LinkKey) -> StoreResult<Option<Self>> {
        let cql = "SELECT alias, origin, writer, stamp, version, spots FROM $.links
                   WHERE domain = ? AND folded = ? AND code = ?";
        Ok(db.read(cql, primary_key(key)).await?.pop())
    }

    fn spots(&self) -> Vec<Spot> {
        self.spots.as_ref().and_then(|bytes| postcard::from_bytes(bytes).ok()).unwrap_or_default()
    }

    fn derived_rows(&self) -> Option<DerivedRows> {
        let (spots, version) = (self.spots(), self.version?.try_into().ok()?);
        Some(DerivedRows { id: lists::position_and_owner(&spots)?.0.id, version, spots })
    }
}

pub(super) async fn identify(db: &Db, link: DamagedLink) -> StoreResult<DamagedLink> {
    let row = DamagedRow::read(db, &link.key).await?;
    let (position, owner) = row.and_then(|it| lists::position_and_owner(&it.spots())).unzip();
    Ok(DamagedLink { id: position.map(|it| it.id), owner: owner.flatten(), ..link })
}

pub(crate) async fn bury_damaged(store: &Store, key: &LinkKey) -> StoreResult<Write> {
    let (old, entry) =
        (DamagedRow::read(&store.db, key).await?, get_exactly(&store.db, key).await?);
    let (Some(old), Some(Entry::Damaged(_))) = (old, entry) else { return Ok(Write::Conflict) };
    let intent = Intent::record(store, vec![Subject::new(key, old.derived_rows())]).await?;
    let origin = match old.origin {
        _ if old.alias.as_deref() == Some(key.code.as_str()) => Origin::Alias,
        Some(0) => Origin::Generated,
        _ => Origin::Imported,
    };
    let stamp = store.now().await?.max(old.stamp.unwrap_or(0).saturating_add(1));
    let new = Row::new(Entry::Tombstone(key.clone(), Fate::Deleted), origin, stamp);
    let cql = "UPDATE $.links SET origin = ?, writer = ?, stamp = ?, fate = ?, link = null,
                   version = null, change = null, spots = null, clicks = null, takers = null
               WHERE domain = ? AND folded = ? AND code = ? IF writer = ?";
    let (domain, folded, code) = primary_key(key);
    let (origin, fate) = (origin.to_stored() as i8, Fate::Deleted.to_stored() as i8);
    let values = (origin, new.writer, stamp, fate, domain, folded, code, old.writer);
    let is_applied = match store.db.transact(Serial, cql, values).await? {
        // Keep the intent, so that recovery finishes the write if it was applied.
        LwtOutcome::InDoubt => return Err(StoreError::unavailable("Cassandra's answer was lost")),
        outcome => outcome == LwtOutcome::Applied,
    };
    let mut written = Vec::new();
    if is_applied {
        store.feed_writer.publish(vec![new.notice()]).await?;
        written.push(Written { row: new, former: old.derived_rows() });
        follow_up(store, &written).await?;
    }
    search_queue::complete(store, intent, &written).await;
    Ok(Write::applied_if(is_applied))
}
