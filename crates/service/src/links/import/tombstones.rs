//! Imports the codes of deleted links as tombstones, so that they are never issued again.

use hopwell_core::{Entry, Origin, Tombstone};

use super::batch::{ImportRun, taken};
use crate::Result;

impl ImportRun<'_> {
    pub(super) async fn store_tombstones(&mut self, rows: Vec<(u64, Tombstone)>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let keys = rows.iter().map(|(_, tombstone)| tombstone.key.clone()).collect();
        let existing_entries = self.importer.store.get_all(keys).await?;
        let mut free = Vec::new();
        for ((row, tombstone), existing) in rows.into_iter().zip(existing_entries) {
            match existing {
                None => free.push(tombstone),
                // An alias in another letter case exists. Without an exact tombstone, it would
                // answer for this code too.
                Some(other) if *other.key() != tombstone.key => {
                    free.push(Tombstone { origin: Origin::Imported, ..tombstone });
                }
                Some(Entry::Tombstone(..) | Entry::Alias(..)) => self.counts.retired += 1,
                Some(_) => self.problems.push((row, taken(&tombstone.key.code))),
            }
        }
        self.counts.retired += match self.is_dry_run {
            true => free.len() as u64,
            false => self.importer.writer.put_tombstones(free).await?,
        };
        Ok(())
    }
}
