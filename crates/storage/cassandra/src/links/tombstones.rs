//! Exports and imports the tombstones of deleted links.

use hopwell_core::{
    Entry, Origin, Tombstone,
    ports::{Scanned, StoreResult},
};
use scylla::{statement::SerialConsistency::Serial, value::MaybeUnset};

use super::{Row, Written, follow_up, key_from};
use crate::{
    db::{Db, LwtOutcome},
    intents::{Intent, Subject},
    limits::run_concurrently,
    store::Store,
};

const PUT: &str = "UPDATE $.links SET alias = ?, origin = ?, writer = ?, stamp = ?, fate = ?
    WHERE domain = ? AND folded = ? AND code = ? IF origin = null";
const PUT_ALIAS: &str = "UPDATE $.links SET alias = ?, origin = ?, writer = ?, stamp = ?, fate = ?
    WHERE domain = ? AND folded = ? AND code = ? IF origin = null AND alias = null";

pub(crate) async fn scan(
    db: &Db,
    from: Option<&[u8]>,
    limit: usize,
) -> StoreResult<Scanned<Tombstone>> {
    type Columns = (String, Option<String>, Option<i8>, Option<i8>);
    let cql = "SELECT domain, code, origin, fate FROM $.links";
    let Scanned { items, next } = db.scan::<Columns>(cql, from, limit).await?;
    let items = items.into_iter().filter_map(|(domain, code, origin, fate)| {
        let (origin, fate) = (origin.map(|origin| origin as u8), fate? as u8);
        Some(Tombstone::from_stored(key_from(&domain, &code?), origin, Some(fate)))
    });
    Ok(Scanned { items: items.collect(), next })
}

/// Returns how many were stored. No two tombstones may differ by letter case alone.
pub(crate) async fn put(store: &Store, tombstones: &[Tombstone]) -> StoreResult<u64> {
    let subjects = tombstones.iter().map(|one| Subject::new(&one.key, None)).collect();
    let intent = Intent::record(store, subjects).await?;
    let stored =
        run_concurrently(tombstones.iter().map(|one| attempt(store, one)).collect()).await?;
    let written: Vec<_> =
        stored.into_iter().flatten().map(|row| Written { row, former: None }).collect();
    follow_up(store, &written).await?;
    store.feed_writer.publish(written.iter().map(|one| one.row.notice()).collect()).await?;
    intent.complete(&store.db).await;
    Ok(written.len() as u64)
}

async fn attempt(store: &Store, tombstone: &Tombstone) -> StoreResult<Option<Row>> {
    let &Tombstone { ref key, origin, fate } = tombstone;
    let row = Row::new(Entry::Tombstone(key.clone(), fate), origin, store.now().await?);
    let (domain, folded, code) = row.primary_key();
    let (cql, alias) = match origin {
        Origin::Alias => (PUT_ALIAS, MaybeUnset::Set(code)),
        _ => (PUT, MaybeUnset::Unset),
    };
    let (origin, fate) = (origin.to_stored() as i8, fate.to_stored() as i8);
    let values = (alias, origin, row.writer, row.stamp, fate, domain, folded, code);
    let _lock = store.locks.lock(key.folded()).await;
    let is_stored = match store.db.transact(Serial, cql, values).await? {
        LwtOutcome::InDoubt => {
            let found = Row::read_serially(&store.db, Serial, key).await?;
            found.is_some_and(|found| found.writer == row.writer)
        }
        outcome => outcome == LwtOutcome::Applied,
    };
    Ok(is_stored.then_some(row))
}
