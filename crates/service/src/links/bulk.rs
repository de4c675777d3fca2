//! One action on many links: on chosen ones, or on all that match a filter.

use futures_util::{StreamExt, stream};
use hopwell_core::{InvalidValue, Link, LinkKey, OwnerId};
use jiff::Timestamp;

use super::{Links, ListRequest, Order, Precondition};
use crate::{
    Error, Result,
    accounts::{Action, Caller},
};

pub const MAX_BULK_LINKS: usize = 100;
const MAX_MATCHING_LINKS: usize = 50_000;
const LISTED_AT_ONCE: usize = 1_000;
/// Enough for the store to commit them together.
const MAX_CHANGED_AT_ONCE: usize = 64;
/// Each change holds several copies of its link in memory, and a link can be large.
const MAX_BYTES_IN_FLIGHT: usize = 1 << 20;
const ASSUMED_BYTES: usize = MAX_BYTES_IN_FLIGHT / 4;
const MAX_FAILURES: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BulkAction {
    Pause,
    Resume,
    Archive,
    Unarchive,
    AddTags(Vec<String>),
    RemoveTags(Vec<String>),
    RenameTag {
        old: String,
        new: String,
    },
    MoveTo(OwnerId),
    /// The time is the same for all links, so that the action can be undone as one.
    Bin(Timestamp),
    Restore,
    Delete,
}

#[derive(Debug, Default)]
pub struct BulkOutcome {
    pub changed: u64,
    /// The links that were as the action would have left them.
    pub unchanged: u64,
    pub failures: Vec<(LinkKey, Error)>,
    /// The links that were not tried, because too many had failed.
    pub skipped: u64,
}

/// The keys of some links, and the size of the largest link.
pub(super) struct Keys(Vec<LinkKey>, usize);

impl Links {
    /// A failure does not stop the other links.
    pub async fn apply_to_all(
        &self,
        caller: &Caller,
        keys: Vec<LinkKey>,
        action: &BulkAction,
    ) -> Result<BulkOutcome> {
        if keys.len() > MAX_BULK_LINKS {
            let limit = format!("Choose at most {MAX_BULK_LINKS} links at once.");
            return Err(InvalidValue(limit).into());
        }
        Ok(self.apply_to_keys(caller, Keys(keys, ASSUMED_BYTES), action).await)
    }

    /// Applies the action to every page of a list. The links are all listed first, so a list that is
    /// too long is refused before anything changes.
    pub async fn apply_to_matching(
        &self,
        caller: &Caller,
        request: ListRequest,
        action: &BulkAction,
    ) -> Result<BulkOutcome> {
        let keys = self.matching(caller, request, MAX_MATCHING_LINKS, |_| true).await?;
        Ok(self.apply_to_keys(caller, keys, action).await)
    }

    /// Applies the action to a tag's links, even in the bin, and returns how many changed. The action
    /// must take the tag off. If it fails midway, a repeat changes the rest.
    pub(crate) async fn apply_to_tag(
        &self,
        caller: &Caller,
        owner: OwnerId,
        tag: &str,
        action: &BulkAction,
    ) -> Result<u64> {
        let request = ListRequest::of_tag(owner, tag);
        let mut changed = 0;
        for request in [request.clone(), request.in_bin()] {
            let keys = self.matching(caller, request, usize::MAX, |_| true).await?;
            let outcome = self.apply_to_keys(caller, keys, action).await;
            changed += outcome.changed;
            let mut errors = outcome.failures.into_iter().map(|(_, error)| error);
            errors.find(|error| !matches!(error, Error::Gone(_))).map_or(Ok(()), Err)?;
        }
        Ok(changed)
    }

    pub(super) async fn matching(
        &self,
        caller: &Caller,
        request: ListRequest,
        max: usize,
        is_wanted: impl Fn(&Link) -> bool,
    ) -> Result<Keys> {
        caller.may(Action::Edit, caller.may_list(request.owners)?.workspace())?;
        drop(self.accounts.begin_write(caller).await?);
        let mut request =
            ListRequest { order: Order::Newest, after: None, limit: LISTED_AT_ONCE, ..request };
        let (mut keys, mut largest) = (Vec::new(), 1);
        loop {
            let page = self.list(caller, request.clone()).await?;
            for view in page.links.into_iter().filter(|view| is_wanted(&view.link)) {
                largest = largest.max(view.link.settings.bytes());
                keys.push(view.link.key);
            }
            if keys.len() > max {
                let limit = format!(
                    "One action can change {max} links. Narrow the list with a filter first."
                );
                return Err(InvalidValue(limit).into());
            }
            request.after = page.next;
            if request.after.is_none() {
                return Ok(Keys(keys, largest));
            }
        }
    }

    pub(super) async fn apply_to_keys(
        &self,
        caller: &Caller,
        Keys(keys, largest): Keys,
        action: &BulkAction,
    ) -> BulkOutcome {
        let at_once = MAX_BYTES_IN_FLIGHT.div_ceil(largest).min(MAX_CHANGED_AT_ONCE);
        let mut outcome = BulkOutcome::default();
        for some in keys.chunks(LISTED_AT_ONCE / 4) {
            if outcome.failures.len() >= MAX_FAILURES {
                outcome.skipped += some.len() as u64;
                continue;
            }
            let changes = Vec::from_iter(some.iter().map(|key| self.apply(caller, key, action)));
            let results: Vec<_> = stream::iter(changes).buffered(at_once).collect().await;
            for (key, result) in some.iter().zip(results) {
                match result {
                    Ok(true) => outcome.changed += 1,
                    Ok(false) => outcome.unchanged += 1,
                    Err(error) => outcome.failures.push((key.clone(), error)),
                }
            }
        }
        outcome
    }

    /// Returns whether the link changed.
    async fn apply(&self, caller: &Caller, key: &LinkKey, action: &BulkAction) -> Result<bool> {
        let any = &Precondition::AnyVersion;
        let removed = match *action {
            BulkAction::Delete => self.delete(caller, key, any).await.map(|()| true),
            BulkAction::Bin(at) => self.set_binned(caller, key, Some(at), any).await.map(|it| it.1),
            BulkAction::Restore => return Ok(self.set_binned(caller, key, None, any).await?.1),
            _ => return self.revise_by(caller, key, action).await,
        };
        if matches!(removed, Err(Error::Gone(_))) { Ok(false) } else { removed }
    }

    async fn revise_by(&self, caller: &Caller, key: &LinkKey, action: &BulkAction) -> Result<bool> {
        let revise = async |caller: Caller, old: Link| {
            let (caller, mut settings) = (&caller, old.settings.clone());
            match action {
                &BulkAction::MoveTo(to) => {
                    let moves = self.approve_move(caller, &old, Some(to)).await?.is_some();
                    return Ok(self
                        .revise(caller, old, |link| link.move_to(to))
                        .await?
                        .map(|_| moves));
                }
                BulkAction::RemoveTags(tags) => settings.tags = settings.tags.without(tags),
                BulkAction::RenameTag { old, new } => {
                    settings.tags = settings.tags.renamed(old, new)?
                }
                _ if old.is_binned() => return Err(Error::InBin),
                BulkAction::AddTags(tags) => settings.tags = settings.tags.with(tags)?,
                BulkAction::Pause | BulkAction::Resume => {
                    settings.paused = *action == BulkAction::Pause
                }
                _ => settings.extra.archived = *action == BulkAction::Archive,
            }
            self.rate_limits.charge_edit(caller, &old.settings, &settings).await?;
            let changes = settings != old.settings;
            Ok(self.revise(caller, old, |link| link.settings = settings).await?.map(|_| changes))
        };
        self.change_even_in_bin(caller, key, &Precondition::AnyVersion, revise).await
    }
}
