//! The blocklist entries that administrators manage.

use std::sync::Arc;

use hopwell_core::{BlocklistEntry, EntryId, InvalidValue, Label, Pattern, ports::Write, time};

use super::Moderator;
use crate::{Error, Result, accounts::Caller, safety::ThreatFeedHealth};

const MAX_ENTRIES: usize = 100_000;

impl Moderator {
    /// Adds an entry and blocks the links that it matches. If the pattern exists, returns the
    /// existing entry.
    pub async fn add_entry(
        self: &Arc<Self>,
        caller: &Caller,
        pattern: Pattern,
        note: Option<Label>,
    ) -> Result<BlocklistEntry> {
        let (id, added_by) = (EntryId::generate(), caller.user);
        let created_at = time::whole_seconds(self.context.now());
        let entry = BlocklistEntry { id, pattern, note, added_by, created_at };
        self.change_blocklists(caller, async move |this| {
            if this.screener.blocklists.entry_count() >= MAX_ENTRIES {
                let limit = format!("The blocklist can have {MAX_ENTRIES} entries. Use a feed.");
                return Err(InvalidValue(limit).into());
            }
            let entry = this.directory.add_entry(&entry).await?;
            this.screener.blocklists.add(&entry);
            tracing::info!(entry = %entry.id, by = %added_by, "added a blocklist entry");
            Ok(entry)
        })
        .await
    }

    /// Removes an entry, and unblocks the links that no other entry matches.
    pub async fn remove_entry(self: &Arc<Self>, caller: &Caller, id: EntryId) -> Result<()> {
        let by = caller.user;
        self.change_blocklists(caller, async move |this| {
            let removed = this.directory.remove_entry(id).await?;
            this.screener.blocklists.remove(id);
            if removed == Write::Conflict {
                return Err(Error::NotFound("entry"));
            }
            tracing::info!(entry = %id, %by, "removed a blocklist entry");
            Ok(())
        })
        .await
    }

    /// Returns entries, newest first.
    pub async fn entries(
        &self,
        caller: &Caller,
        below: Option<EntryId>,
        limit: usize,
    ) -> Result<Vec<BlocklistEntry>> {
        caller.must_be_admin()?;
        Ok(self.directory.entries(below, limit).await?)
    }

    pub fn threat_feeds(&self, caller: &Caller) -> Result<Vec<ThreatFeedHealth>> {
        caller.must_be_admin()?;
        Ok(self.screener.blocklists.feed_health())
    }
}
