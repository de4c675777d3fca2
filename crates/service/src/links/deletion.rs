//! Deleting links. Each deletion goes into the audit log.

use hopwell_core::{
    AuditAction, DamagedLink, Fate, Link, LinkFilter, LinkId, LinkKey, OwnerId, ports::StoreResult,
};

use super::{
    Links, Precondition, aliases::must_be_own_code, edit::too_many_conflicts, moves::LINKS_AT_ONCE,
};
use crate::{
    Error, Result,
    accounts::Caller,
    audit::{Actor, LinkEvent},
};

impl Links {
    /// Erases a link at once, also from the bin.
    pub async fn delete(
        &self,
        caller: &Caller,
        key: &LinkKey,
        precondition: &Precondition,
    ) -> Result<()> {
        let bury = async |caller: Caller, link: Link| {
            must_be_own_code(key, &link.key)?;
            Ok((self.bury_all((&caller).into(), vec![link], Fate::Deleted).await? > 0)
                .then_some(()))
        };
        match self.change_even_in_bin(caller, key, precondition, bury).await {
            Err(Error::Damaged(link)) => {
                must_be_own_code(key, &link.key)?;
                self.delete_damaged(caller, link).await
            }
            outcome => outcome,
        }
    }

    /// Deletes all of a workspace's links, without checking permissions.
    pub(crate) async fn delete_all(&self, by: &Caller, workspace: OwnerId) -> StoreResult<()> {
        // Always read the first page, so that a link that lost a race with an edit is tried again.
        loop {
            let page =
                self.page(workspace.into(), LinkFilter::default(), None, LINKS_AT_ONCE).await?;
            if page.links.is_empty() {
                return Ok(());
            }
            self.bury_all(by.into(), page.links, Fate::Deleted).await?;
        }
    }

    /// Replaces links with tombstones, and returns how many. A link that has changed since it was
    /// read is spared.
    pub(super) async fn bury_all(
        &self,
        by: Actor,
        links: Vec<Link>,
        fate: Fate,
    ) -> StoreResult<usize> {
        let writes = links.into_iter().map(|link| {
            (
                self.deletion(by, fate, &link.key, Some(link.id), link.owner),
                self.writer.bury(link, fate),
            )
        });
        self.link_audit.write_all(writes.collect()).await
    }

    async fn delete_damaged(&self, caller: &Caller, link: DamagedLink) -> Result<()> {
        let event = self.deletion(caller.into(), Fate::Deleted, &link.key, link.id, link.owner);
        match self.link_audit.write_all(vec![(event, self.writer.bury_damaged(link))]).await? {
            0 => Err(too_many_conflicts().into()),
            _ => Ok(()),
        }
    }

    fn deletion(
        &self,
        by: Actor,
        fate: Fate,
        key: &LinkKey,
        id: Option<LinkId>,
        owner: Option<OwnerId>,
    ) -> LinkEvent {
        let action = match fate {
            Fate::Deleted => AuditAction::LinkDeleted,
            Fate::Expired => AuditAction::LinkErased,
        };
        LinkEvent::of_deletion(self.audit.event(by, action, key.name()).within(owner), key, id)
    }
}
