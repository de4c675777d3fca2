//! The codes of deleted links, which an administrator's import keeps taken.

use hopwell_core::{Entry, Origin, Tombstone};

use super::batch::{Run, taken};
use crate::Result;

impl Run<'_> {
    pub(super) async fn retire(&mut self, rows: Vec<(u64, Tombstone)>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let keys = rows.iter().map(|(_, tombstone)| tombstone.key.clone()).collect();
        let occupants = self.importer.store.get_all(keys).await?;
        let mut free = Vec::new();
        for ((row, tombstone), occupant) in rows.into_iter().zip(occupants) {
            match occupant {
                None => free.push(tombstone),
                // An alias holds the other letter cases, and would answer for this one too.
                Some(other) if *other.key() != tombstone.key => {
                    free.push(Tombstone { origin: Origin::Imported, ..tombstone });
                }
                Some(Entry::Tombstone(..)) => self.counts.retired += 1,
                Some(_) => self.problems.push((row, taken(&tombstone.key.code))),
            }
        }
        self.counts.retired += match self.is_dry {
            true => free.len() as u64,
            false => self.importer.writer.put_tombstones(free).await?,
        };
        Ok(())
    }
}
