//! Comparing all of the target with a source that goes on changing.
//!
//! Nothing leaves the journal meanwhile. A key that is not in it after it has been read has
//! therefore not changed since it was copied, and one that is will be read back when it is copied.

use hopwell_core::ports::Record;

use super::Mover;
use crate::{
    Checksum, MoveError, Result, Stage,
    copyable::{Copyable, Pages, Receipt},
    retry::retry,
};

impl Mover {
    pub(super) async fn verify(&mut self) -> Result<()> {
        self.progress.begin(Stage::Verifying, self.source.journal.estimate().await?);
        let (expected, found) = tokio::try_join!(self.expected_checksum(), self.found_checksum())?;
        if expected != found {
            self.must_hold_no_other_key().await?;
            self.compare::<Record>().await?;
            // What differed has changed at the source since, and the next run copies it.
            return Err(MoveError::Differs("its links".into()));
        }
        self.checksum = found;
        self.compare::<Receipt>().await
    }

    async fn expected_checksum(&self) -> Result<Checksum> {
        let (mut checksum, mut done) = (Checksum::default(), 0);
        let mut pages = Pages::of(&self.source.store);
        while let Some(records) = pages.next::<Record>().await? {
            done += records.len() as u64;
            let names: Vec<_> = records.iter().map(Record::name).collect();
            let is_noted = retry(|| self.source.journal.has(Record::KIND, &names)).await?;
            let mut changed = Vec::new();
            for (record, is_noted) in records.into_iter().zip(is_noted) {
                if is_noted { changed.push(record) } else { checksum.add_record(&record)? }
            }
            for copy in self.copies_of(&changed).await?.iter().flatten() {
                checksum.add_record(copy)?;
            }
            self.progress.reach(done);
        }
        Ok(checksum)
    }

    async fn found_checksum(&self) -> Result<Checksum> {
        let (mut checksum, mut pages) = (Checksum::default(), Pages::of(&self.target.store));
        while let Some(records) = pages.next::<Record>().await? {
            records.iter().try_for_each(|record| checksum.add_record(record))?;
        }
        Ok(checksum)
    }

    /// A key never leaves the source, so one that only the target has was made there.
    async fn must_hold_no_other_key(&self) -> Result<()> {
        let mut pages = Pages::of(&self.target.store);
        while let Some(copies) = pages.next::<Record>().await? {
            let names: Vec<_> = copies.iter().map(Record::name).collect();
            if retry(|| Record::get(&self.source.store, &names)).await?.contains(&None) {
                return Err(self.in_use());
            }
        }
        Ok(())
    }

    /// Goes key by key, and notes those that differ for the next run.
    async fn compare<C: Copyable>(&self) -> Result<()> {
        let (journal, mut count) = (&self.source.journal, 0);
        let mut pages = Pages::of(&self.source.store);
        while let Some(items) = pages.next::<C>().await? {
            let names = self.differing(&items).await?;
            if !names.is_empty() {
                let is_noted = retry(|| journal.has(C::KIND, &names)).await?;
                count += is_noted.iter().filter(|is_noted| !**is_noted).count();
                retry(|| journal.add(C::KIND, &names)).await?;
            }
        }
        if count == 0 { Ok(()) } else { Err(MoveError::differs::<C>(count)) }
    }
}
