//! Compares the whole target with a source that goes on changing.
//!
//! No entry leaves the journal meanwhile. So a key that is not in the journal after it was read has
//! not changed since it was copied. The other keys are verified when they are copied again.

use hopwell_core::ports::Record;

use super::Transfer;
use crate::{
    Checksum, Result, Stage, TransferError,
    copyable::{Copyable, IdempotencyItem, Pages},
    retry::retry,
};

impl Transfer {
    pub(super) async fn verify(&mut self) -> Result<()> {
        self.progress.begin(Stage::Verifying, self.source.journal.estimate().await?);
        let (expected, found) = tokio::try_join!(self.expected_checksum(), self.target_checksum())?;
        if expected != found {
            self.check_no_extra_keys().await?;
            self.compare::<Record>().await?;
            // The links that differed have since changed at the source, so the next run copies
            // them.
            return Err(TransferError::Mismatch("its links".into()));
        }
        self.checksum = found;
        self.compare::<IdempotencyItem>().await
    }

    async fn expected_checksum(&self) -> Result<Checksum> {
        let (mut checksum, mut done) = (Checksum::default(), 0);
        let mut pages = Pages::of(&self.source.store);
        while let Some(records) = pages.next::<Record>().await? {
            done += records.len() as u64;
            let keys: Vec<_> = records.iter().map(Record::key).collect();
            let is_journalled = retry(|| self.source.journal.has(Record::KIND, &keys)).await?;
            let mut changed = Vec::new();
            for (record, is_journalled) in records.into_iter().zip(is_journalled) {
                if is_journalled { changed.push(record) } else { checksum.add_record(&record)? }
            }
            for copy in self.copies_of(&changed).await?.iter().flatten() {
                checksum.add_record(copy)?;
            }
            self.progress.set_done(done);
        }
        Ok(checksum)
    }

    async fn target_checksum(&self) -> Result<Checksum> {
        let (mut checksum, mut pages) = (Checksum::default(), Pages::of(&self.target.store));
        while let Some(records) = pages.next::<Record>().await? {
            records.iter().try_for_each(|record| checksum.add_record(record))?;
        }
        Ok(checksum)
    }

    /// Keys are never deleted from the source, so a key that only the target has was created there.
    async fn check_no_extra_keys(&self) -> Result<()> {
        let mut pages = Pages::of(&self.target.store);
        while let Some(copies) = pages.next::<Record>().await? {
            let keys: Vec<_> = copies.iter().map(Record::key).collect();
            if retry(|| Record::get(&self.source.store, &keys)).await?.contains(&None) {
                return Err(TransferError::InUse(self.plan.target.clone()));
            }
        }
        Ok(())
    }

    /// Compares key by key, and journals the keys that differ so that the next run repairs them.
    async fn compare<C: Copyable>(&self) -> Result<()> {
        let (journal, mut count) = (&self.source.journal, 0);
        let mut pages = Pages::of(&self.source.store);
        while let Some(items) = pages.next::<C>().await? {
            let keys = self.differing(&items).await?;
            if !keys.is_empty() {
                let is_journalled = retry(|| journal.has(C::KIND, &keys)).await?;
                count += is_journalled.iter().filter(|is_journalled| !**is_journalled).count();
                retry(|| journal.add(C::KIND, &keys)).await?;
            }
        }
        if count == 0 { Ok(()) } else { Err(TransferError::mismatch::<C>(count)) }
    }
}
