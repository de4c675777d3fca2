//! Copies every key once, and then the keys that have changed.

use hopwell_core::ports::Record;

use super::Transfer;
use crate::{
    Result, TransferError,
    copyable::{Copyable, PAGE},
    journal::{Key, Scan},
    retry::retry,
};

impl Transfer {
    pub(super) async fn scan<C: Copyable>(&mut self) -> Result<()> {
        let kind = usize::from(C::KIND);
        let Scan { next, copied, is_done: false } = &self.plan.scans[kind] else { return Ok(()) };
        let is_links = C::KIND == Record::KIND;
        let total = if is_links { self.source.journal.estimate().await? } else { None };
        self.progress.begin(C::STAGE, total);
        let mut copied = *copied;
        let mut page = retry(|| C::scan(&self.source.store, next.as_deref())).await?;
        loop {
            let read_ahead = async {
                let Some(next) = page.next.as_deref() else { return Ok(None) };
                Ok(Some(retry(|| C::scan(&self.source.store, Some(next))).await?))
            };
            let (following, _) = tokio::try_join!(read_ahead, self.write_to_target(&page.items))?;
            copied += page.items.len() as u64;
            self.plan.scans[kind] = Scan { next: page.next, copied, is_done: following.is_none() };
            let plan = self.plan.to_stored();
            retry(|| self.source.journal.save(&plan)).await?;
            self.progress.set_done(copied);
            let Some(following) = following else { return Ok(()) };
            page = following;
        }
    }

    /// Copies the journal's keys once, and returns their number. Each entry is read before its
    /// item, so a change that this pass misses leaves its entry in the journal.
    pub(super) async fn catch_up<C: Copyable>(&mut self) -> Result<usize> {
        let journal = &self.source.journal;
        let (mut after, mut done) = (Key::default(), 0);
        loop {
            let entries = retry(|| journal.entries(C::KIND, &after, PAGE)).await?;
            let Some(last) = entries.last() else { return Ok(done) };
            let keys: Vec<_> = entries.iter().map(|entry| entry.key.clone()).collect();
            let items = retry(|| C::get(&self.source.store, &keys)).await?;
            let items: Vec<_> = items.into_iter().flatten().collect();
            let replaced = self.write_to_target(&items).await?;
            let count = self.differing(&items).await?.len();
            if count > 0 {
                return Err(TransferError::mismatch::<C>(count));
            }
            for (item, old) in items.iter().zip(&replaced) {
                item.update_checksum(old.as_ref(), &mut self.checksum)?;
            }
            retry(|| journal.clear(C::KIND, &entries)).await?;
            done += entries.len();
            self.progress.set_done(done as u64);
            if entries.len() < PAGE {
                return Ok(done);
            }
            after = last.key.clone();
        }
    }

    /// Writes the items, and returns the copies that they replaced.
    async fn write_to_target<C: Copyable>(&self, items: &[C]) -> Result<Vec<Option<C>>> {
        let old = self.copies_of(items).await?;
        retry(|| C::put(&self.target.store, items, &old)).await?;
        Ok(old)
    }

    /// Returns the keys of the items that are missing or different in the target.
    pub(super) async fn differing<C: Copyable>(&self, items: &[C]) -> Result<Vec<Key>> {
        let pairs = items.iter().zip(self.copies_of(items).await?);
        let unequal = pairs.filter(|(item, copy)| copy.as_ref() != Some(item));
        Ok(unequal.filter(|(item, _)| !item.expires_soon()).map(|(item, _)| item.key()).collect())
    }

    /// Returns the target's copies of the items. Fails if any is newer than its original.
    pub(super) async fn copies_of<C: Copyable>(&self, items: &[C]) -> Result<Vec<Option<C>>> {
        let keys: Vec<_> = items.iter().map(C::key).collect();
        let copies = retry(|| C::get(&self.target.store, &keys)).await?;
        let mut pairs = items.iter().zip(&copies);
        match pairs.any(|(item, copy)| copy.as_ref().is_some_and(|copy| copy.is_ahead_of(item))) {
            true => Err(TransferError::InUse(self.plan.target.clone())),
            false => Ok(copies),
        }
    }
}
