//! Links and their changes as rows.

use std::{borrow::Cow, collections::BTreeMap};

use crate::pool::{Columns, Row, damaged};
use hopwell_core::{
    Change, DamagedLink, Entry, FieldChange, Link, LinkId, OwnerId, UserId, ports::StoreResult,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The columns that [`entry`] reads, which a query gives first.
macro_rules! entry_columns {
    () => {
        "domain, code, fate, clicks_taken, body, id, owner"
    };
}
pub(super) use entry_columns;

/// The index of the first column after an entry's.
pub(super) const AFTER_ENTRY: usize = 7;

pub(crate) fn entry(row: &Row) -> StoreResult<Entry> {
    let key = row.link_key(0)?;
    let read = || match row.at::<Option<i16>>(2)? {
        None => Link::from_stored(key.clone(), row.at(4)?, row.number(3)?).map(Entry::Live),
        Some(fate) => Entry::without_link(key.clone(), small(fate), row.at(4)?),
    };
    Ok(read().unwrap_or_else(|_| {
        let owner = row.bytes(6).ok().map(OwnerId::from_bytes);
        Entry::Damaged(DamagedLink { key, id: row.bytes(5).ok().map(LinkId::from_bytes), owner })
    }))
}

/// Converts to `u8`. A number out of range becomes 255, which is no valid origin or fate.
pub(super) fn small(number: i16) -> u8 {
    number.try_into().unwrap_or(u8::MAX)
}

pub(crate) fn owner_column(owner: Option<OwnerId>) -> Vec<u8> {
    owner.map(|id| id.to_bytes().to_vec()).unwrap_or_default()
}

pub(super) fn tag_columns(link: &Link) -> impl Iterator<Item = Vec<u8>> {
    link.indexed_tags().map(|tag| tag.as_bytes().to_vec())
}

/// Its JSON is a stored format.
#[derive(Serialize, Deserialize)]
struct StoredChange<'a> {
    at: Timestamp,
    by: Option<UserId>,
    reason: Option<Cow<'a, str>>,
    fields: Cow<'a, BTreeMap<String, FieldChange>>,
}

pub(super) fn change_column(change: &Change) -> StoreResult<String> {
    let (reason, fields) = (change.reason.as_deref().map(Cow::from), Cow::Borrowed(&change.fields));
    serde_json::to_string(&StoredChange { at: change.at, by: change.by, reason, fields })
        .map_err(|_| damaged("a change cannot be written down"))
}

/// Reads a history entry from the columns `version` and `change`.
pub(super) fn change(row: &Row) -> StoreResult<Change> {
    let StoredChange { at, by, reason, fields } = serde_json::from_str(row.at(1)?)
        .map_err(|_| damaged("a change is in an unknown format"))?;
    let (reason, fields) = (reason.map(Cow::into_owned), fields.into_owned());
    Ok(Change { version: row.number(0)?, at, by, reason, fields })
}
