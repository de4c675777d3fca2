//! The bin. A link in it answers as a deleted one does, and is erased after 30 days.

use std::time::Duration;

use hopwell_core::{AuditAction, Link, LinkKey, time};
use jiff::Timestamp;

use super::{
    BulkAction, BulkOutcome, LinkView, Links, ListRequest, Precondition, aliases::must_be_own_code,
};
use crate::{
    Error, Result,
    accounts::{Action, Caller},
    audit::LinkEvent,
};

pub const BIN_RETENTION: Duration = Duration::from_secs(30 * 86_400);

impl Links {
    pub async fn move_to_bin(
        &self,
        caller: &Caller,
        key: &LinkKey,
        precondition: &Precondition,
    ) -> Result<()> {
        match self.set_binned(caller, key, Some(self.context.now()), precondition).await? {
            (_, true) => Ok(()),
            (_, false) => Err(Error::InBin),
        }
    }

    /// Returns `None` for a link that is not in the bin.
    pub async fn get_from_bin(&self, caller: &Caller, key: &LinkKey) -> Result<Option<Link>> {
        Ok(Some(self.read_even_in_bin(caller, Action::View, key).await?).filter(Link::is_binned))
    }

    /// Restoring a link that is not in the bin changes nothing.
    pub async fn restore(&self, caller: &Caller, key: &LinkKey) -> Result<LinkView> {
        let (link, _) = self.set_binned(caller, key, None, &Precondition::AnyVersion).await?;
        Ok(self.view_with_clicks(link).await)
    }

    /// Restores the links of a list that one [`BulkAction::Bin`] has moved to the bin.
    pub async fn undo_bin(
        &self,
        caller: &Caller,
        request: ListRequest,
        at: Timestamp,
    ) -> Result<BulkOutcome> {
        let at = Some(time::whole_microseconds(at));
        let is_wanted = |link: &Link| link.settings.extra.binned_at == at;
        let keys = self.matching(caller, request.in_bin(), usize::MAX, is_wanted).await?;
        Ok(self.apply_to_keys(caller, keys, &BulkAction::Restore).await)
    }

    /// Returns the link, and whether it went into or out of the bin.
    pub(super) async fn set_binned(
        &self,
        caller: &Caller,
        key: &LinkKey,
        at: Option<Timestamp>,
        precondition: &Precondition,
    ) -> Result<(Link, bool)> {
        let write = async |caller: Caller, old: Link| {
            if at.is_some() {
                must_be_own_code(key, &old.key)?;
            }
            if old.is_binned() == at.is_some() {
                self.writer.confirm(&old).await?;
                return Ok(Some((old, false)));
            }
            self.rate_limits.charge_changes(&caller, 1).await?;
            let mut link = old.clone();
            link.settings.extra.binned_at = at.map(time::whole_microseconds);
            let now = time::whole_seconds(self.context.now());
            let (link, change) = old.followed_by(link, Some(caller.user), now);
            let action =
                if at.is_some() { AuditAction::LinkBinned } else { AuditAction::LinkRestored };
            let event = self.audit.event(&caller, action, link.key.name()).within(link.owner);
            let write = (LinkEvent::of_change(event, &link), self.writer.update(&link, change));
            let is_applied = self.link_audit.write_all(vec![write]).await? > 0;
            Ok(is_applied.then_some((link, true)))
        };
        self.change_even_in_bin(caller, key, precondition, write).await
    }
}
