//! The entries that administrators keep.

use std::sync::Arc;

use hopwell_core::{BlocklistEntry, EntryId, InvalidValue, Label, Pattern, ports::Write, time};

use super::Moderator;
use crate::{Error, Result, accounts::Caller, safety::FeedHealth};

const MAX_ENTRIES: usize = 100_000;

impl Moderator {
    /// Takes down the links that it covers. Adding a pattern again gives the entry that has it.
    pub async fn add_entry(
        self: &Arc<Self>,
        caller: &Caller,
        pattern: Pattern,
        note: Option<Label>,
    ) -> Result<BlocklistEntry> {
        let (id, added_by) = (EntryId::generate(), caller.user);
        let created_at = time::whole_seconds(self.context.now());
        let entry = BlocklistEntry { id, pattern, note, added_by, created_at };
        self.change_lists(caller, async move |this| {
            if this.screen.lists.entry_count() >= MAX_ENTRIES {
                let limit = format!("The blocklist can have {MAX_ENTRIES} entries. Use a feed.");
                return Err(InvalidValue(limit).into());
            }
            let entry = this.directory.add_entry(&entry).await?;
            this.screen.lists.add(&entry);
            tracing::info!(entry = %entry.id, by = %added_by, "added a blocklist entry");
            Ok(entry)
        })
        .await
    }

    /// Lets go of the links that only this entry held.
    pub async fn remove_entry(self: &Arc<Self>, caller: &Caller, id: EntryId) -> Result<()> {
        let by = caller.user;
        self.change_lists(caller, async move |this| {
            let removed = this.directory.remove_entry(id).await?;
            this.screen.lists.remove(id);
            if removed == Write::Conflict {
                return Err(Error::NotFound("entry"));
            }
            tracing::info!(entry = %id, %by, "removed a blocklist entry");
            Ok(())
        })
        .await
    }

    /// Newest first.
    pub async fn entries(
        &self,
        caller: &Caller,
        below: Option<EntryId>,
        limit: usize,
    ) -> Result<Vec<BlocklistEntry>> {
        caller.must_be_admin()?;
        Ok(self.directory.entries(below, limit).await?)
    }

    pub fn feeds(&self, caller: &Caller) -> Result<Vec<FeedHealth>> {
        caller.must_be_admin()?;
        Ok(self.screen.lists.feed_health())
    }
}
