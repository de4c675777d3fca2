//! A code below a go-link, such as `docs/pay` below `docs`, takes some of that link's visits. So only
//! those who may edit the go-link can have one.

use std::collections::HashMap;

use hopwell_core::{
    Entry, ExtraPath, LinkKey,
    ports::{LinkStore, StoreResult},
};

use super::aliases::follow;
use crate::{
    Error, Result,
    accounts::{Action, Caller},
};

/// Remembers what it has read, because the codes of an import often start alike.
pub(super) struct GoLinksOfOthers<'a> {
    store: &'a dyn LinkStore,
    caller: Option<&'a Caller>,
    /// For each go-link, whether the caller may edit it. Other keys have `None`.
    known: HashMap<LinkKey, Option<bool>>,
}

impl<'a> GoLinksOfOthers<'a> {
    /// `None` stands for an anonymous user.
    pub fn new(store: &'a dyn LinkStore, caller: Option<&'a Caller>) -> Self {
        Self { store, caller, known: HashMap::new() }
    }

    pub async fn must_not_cover(&mut self, key: &LinkKey) -> Result<()> {
        self.refusal(key).await?.map_or(Ok(()), Err)
    }

    pub async fn refusal(&mut self, key: &LinkKey) -> StoreResult<Option<Error>> {
        let is_admin = self.caller.is_some_and(|caller| caller.must_be_admin().is_ok());
        if is_admin || !key.code.as_str().contains('/') {
            return Ok(None);
        }
        let path = key.code.in_path().to_string();
        for code in Vec::from_iter(ExtraPath::splits(&path).map(|(code, _)| code)) {
            // Only the longest go-link gets the visits.
            if let Some(may_edit) = self.may_edit(key.with_code(code.clone())).await? {
                return Ok((!may_edit).then(|| Error::BelowGoLink(code.to_string())));
            }
        }
        Ok(None)
    }

    async fn may_edit(&mut self, key: LinkKey) -> StoreResult<Option<bool>> {
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let link =
            follow(self.store, self.store.get(&key).await?).await?.and_then(Entry::into_link);
        let may_edit = link.filter(|link| link.settings.extra.takes_paths()).map(|link| {
            self.caller.is_some_and(|caller| caller.may(Action::Edit, link.owner).is_ok())
        });
        self.known.insert(key, may_edit);
        Ok(may_edit)
    }
}
