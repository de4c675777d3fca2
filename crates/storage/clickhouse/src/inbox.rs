//! The table in which batches wait to be counted.

use clickhouse::Row;
use hopwell_core::{
    BatchId, Click, Dimension, Traits, Visitor,
    tally::{Minute, minute},
};
use serde::Serialize;

use crate::{
    db::{Db, Result},
    ids,
};

/// A batch's key in the tables: the minute in which it was made, and its id.
pub(crate) type BatchKey = (Minute, u128);

pub(crate) fn batch_key(made: Minute, id: BatchId) -> BatchKey {
    (made, u128::from_be_bytes(id.to_bytes()))
}

#[derive(Row, Serialize)]
pub(crate) struct InboxRow<'a> {
    made: Minute,
    id: u128,
    claimant: u64,
    size: u32,
    link: Vec<u128>,
    domain: Vec<&'a str>,
    code: Vec<&'a str>,
    owner: Vec<u128>,
    minute: Vec<Minute>,
    is_bot: Vec<bool>,
    visitor: Vec<u32>,
    ordinal: Vec<u64>,
    /// One array for each dimension, in the order of their numbers.
    traits: Vec<Vec<&'a str>>,
    #[serde(skip)]
    clicks: &'a [Click],
}

impl<'a> InboxRow<'a> {
    pub fn new((made, id): BatchKey, clicks: &'a [Click], dimensions: &[Dimension]) -> Self {
        fn column<'a, T>(clicks: &'a [Click], of: impl Fn(&'a Click) -> T) -> Vec<T> {
            clicks.iter().map(of).collect()
        }
        let hash = |click: &Click| if let Visitor::Person(hash) = click.visitor { hash } else { 0 };
        Self {
            made,
            id,
            claimant: 0,
            size: clicks.len() as u32,
            link: column(clicks, |click| ids::of_link(click.link.id)),
            domain: column(clicks, |click| click.link.key.domain.as_stored()),
            code: column(clicks, |click| click.link.key.code.as_str()),
            owner: column(clicks, |click| ids::of_owner(click.link.owner)),
            minute: column(clicks, |click| minute(click.at)),
            is_bot: column(clicks, |click| click.visitor == Visitor::Bot),
            visitor: column(clicks, hash),
            ordinal: vec![0; clicks.len()],
            traits: dimensions
                .iter()
                .map(|&of| column(clicks, |click| &*click.traits[of]))
                .collect(),
            clicks,
        }
    }

    /// Reserves the row for the writer `claimant`, so that rows left by a killed copy are never
    /// counted.
    pub fn of_copy(self, claimant: u64, ordinal: Vec<u64>) -> Self {
        Self { claimant, ordinal, ..self }
    }

    /// Returns the values that visitors can invent, each with its click.
    pub fn open_values(&mut self) -> impl Iterator<Item = (&'a Click, &mut &'a str)> {
        let (clicks, columns) = (self.clicks, (0..).zip(&mut self.traits));
        let open = columns.filter(|(number, _)| Dimension::is_open(*number));
        let values = open.flat_map(move |(_, values)| clicks.iter().zip(values));
        values.filter(|(_, value)| **value != Traits::UNKNOWN)
    }
}

pub(crate) async fn put(db: &Db, inbox_rows: Vec<InboxRow<'_>>) -> Result<Vec<BatchKey>> {
    let (mut insert, mut keys) = (db.begin_insert::<InboxRow>("inbox").await?, Vec::new());
    for inbox_row in inbox_rows {
        insert.write(&inbox_row).await?;
        keys.push((inbox_row.made, inbox_row.id));
    }
    Ok(insert.end().await.map(|()| keys)?)
}

/// Returns the recent batches that have not been counted, oldest first, with their sizes. The
/// writer of an older batch has given up, and will send it again.
pub(crate) async fn waiting(db: &Db, writer: u64) -> Result<Vec<(Minute, u128, u32)>> {
    let sql = "WITH recent AS (
                   SELECT made, id, size, arrived FROM inbox
                   WHERE arrived > now() - 180 AND claimant IN (0, {writer:UInt64}))
               SELECT made, id, any(size) FROM recent
               WHERE (made, id) NOT IN (
                   SELECT made, id FROM batches WHERE (made, id) IN (SELECT made, id FROM recent))
               GROUP BY made, id ORDER BY min(arrived), made, id";
    Ok(db.query(sql).param("writer", writer).fetch_all().await?)
}

/// Drops the inbox's old partitions. Call it only while no step is open, or one has just been
/// planned.
pub(crate) async fn drop_old(db: &Db) -> Result<()> {
    let present: u32 =
        db.query("SELECT toUInt32(intDiv(toUInt32(now()), 600))").fetch_one().await?;
    db.drop_partitions_below("inbox", present - 1).await
}
