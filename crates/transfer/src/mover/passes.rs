//! Copying every key once, and then those that have changed.

use hopwell_core::ports::Record;

use super::Mover;
use crate::{
    MoveError, Result,
    copyable::{Copyable, PAGE},
    journal::{Name, Scan},
    retry::retry,
};

impl Mover {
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
            let (following, _) = tokio::try_join!(read_ahead, self.deliver(&page.items))?;
            copied += page.items.len() as u64;
            self.plan.scans[kind] = Scan { next: page.next, copied, is_done: following.is_none() };
            let plan = self.plan.to_stored();
            retry(|| self.source.journal.save(&plan)).await?;
            self.progress.reach(copied);
            let Some(following) = following else { return Ok(()) };
            page = following;
        }
    }

    /// Goes through the journal once, and says how many keys that was. A note is read before its
    /// key, so a change that this misses has a note that outlives it.
    pub(super) async fn catch_up<C: Copyable>(&mut self) -> Result<usize> {
        let journal = &self.source.journal;
        let (mut after, mut done) = (Name::default(), 0);
        loop {
            let notes = retry(|| journal.notes(C::KIND, &after, PAGE)).await?;
            let Some(last) = notes.last() else { return Ok(done) };
            let names: Vec<_> = notes.iter().map(|note| note.name.clone()).collect();
            let items = retry(|| C::get(&self.source.store, &names)).await?;
            let items: Vec<_> = items.into_iter().flatten().collect();
            let replaced = self.deliver(&items).await?;
            let count = self.differing(&items).await?.len();
            if count > 0 {
                return Err(MoveError::differs::<C>(count));
            }
            for (item, old) in items.iter().zip(&replaced) {
                item.account(old.as_ref(), &mut self.checksum)?;
            }
            retry(|| journal.clear(C::KIND, &notes)).await?;
            done += notes.len();
            self.progress.reach(done as u64);
            if notes.len() < PAGE {
                return Ok(done);
            }
            after = last.name.clone();
        }
    }

    /// Gives what each has replaced.
    async fn deliver<C: Copyable>(&self, items: &[C]) -> Result<Vec<Option<C>>> {
        let old = self.copies_of(items).await?;
        retry(|| C::put(&self.target.store, items, &old)).await?;
        Ok(old)
    }

    /// The names of those that the target does not hold as they are.
    pub(super) async fn differing<C: Copyable>(&self, items: &[C]) -> Result<Vec<Name>> {
        let pairs = items.iter().zip(self.copies_of(items).await?);
        let unequal = pairs.filter(|(item, copy)| copy.as_ref() != Some(item));
        Ok(unequal.filter(|(item, _)| !item.may_be_missed()).map(|(item, _)| item.name()).collect())
    }

    /// What the target holds under their keys, unless some of it did not come from the source.
    pub(super) async fn copies_of<C: Copyable>(&self, items: &[C]) -> Result<Vec<Option<C>>> {
        let names: Vec<_> = items.iter().map(C::name).collect();
        let copies = retry(|| C::get(&self.target.store, &names)).await?;
        let mut pairs = items.iter().zip(&copies);
        match pairs.any(|(item, copy)| copy.as_ref().is_some_and(|copy| copy.is_ahead_of(item))) {
            true => Err(self.in_use()),
            false => Ok(copies),
        }
    }
}
