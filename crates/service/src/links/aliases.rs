//! Further aliases. Each is an entry that points to its link, and answers while the link lists it.
//!
//! The entry is written first. A crash before the link's edit leaves a name that answers 410, and that
//! only this link can take.

use hopwell_core::{
    Alias, Code, Entry, Fate, FurtherAlias, InvalidValue, Link, LinkKey, Origin,
    ports::{LinkStore, StoreResult, Write},
};

use super::{LinkView, Links, Precondition, go_links::GoLinksOfOthers, validation, writer::Writer};
use crate::{
    Error, Result,
    accounts::{Author, Caller},
    resolve::Resolver,
};

impl Links {
    pub async fn add_alias(
        &self,
        caller: &Caller,
        key: &LinkKey,
        alias: &Alias,
    ) -> Result<LinkView> {
        let add = async |caller: Caller, old: Link| {
            let (max, listed) = (FurtherAlias::MAX_PER_LINK, &old.settings.extra.aliases);
            if listed.contains(alias.code()) {
                return Ok(Some(old));
            }
            if listed.len() >= max {
                return Err(InvalidValue(format!("A link can have {max} further aliases.")).into());
            }
            validation::check_domain(&self.domains, &old.key.domain)?;
            validation::check_reservation(&self.domains, &old.key.domain, old.owner)?;
            let key = old.key.with_code(alias.code().clone());
            validation::refuse_loops(&self.domains, &key, old.settings.destinations())?;
            self.rate_limits.charge_creates(&Author::User(caller.clone()), 1).await?;
            GoLinksOfOthers::new(&*self.store, Some(&caller)).must_not_cover(&key).await?;
            let claims = Claims {
                store: &*self.store,
                resolver: &self.resolver,
                writer: Some(&self.writer),
            };
            let code = claims.claim(&old.key, alias.code()).await?;
            let code = code.filter(|code| !listed.contains(code)).ok_or(Error::AliasTaken)?;
            self.change_aliases(&caller, old, |aliases| aliases.push(code)).await
        };
        Ok(self
            .view_with_clicks(self.change(caller, key, &Precondition::AnyVersion, add).await?)
            .await)
    }

    /// The alias then answers as a deleted link does, until it is added to this link again.
    pub async fn remove_alias(&self, caller: &Caller, key: &LinkKey, alias: &Code) -> Result<()> {
        let remove = async |caller: Caller, old: Link| {
            let aliases = &old.settings.extra.aliases;
            let index = aliases.iter().position(|code| code.folded() == alias.folded());
            let index = index.ok_or(Error::NotFound("further alias"))?;
            self.change_aliases(&caller, old, |aliases| drop(aliases.remove(index))).await
        };
        self.change(caller, key, &Precondition::AnyVersion, remove).await.map(drop)
    }

    async fn change_aliases(
        &self,
        caller: &Caller,
        old: Link,
        change: impl FnOnce(&mut Vec<Code>),
    ) -> Result<Option<Link>> {
        let mut settings = old.settings.clone();
        change(&mut settings.extra.aliases);
        self.rate_limits.charge_edit(caller, &old.settings, &settings).await?;
        Ok(self.revise(caller, old, |link| link.settings = settings).await?)
    }

    /// Reads an entry without checking permissions, and follows a further alias.
    pub(crate) async fn entry_behind(&self, key: &LinkKey) -> StoreResult<Option<Entry>> {
        follow(&*self.store, self.store.get(key).await?).await
    }
}

/// Replaces a further alias with its link, or with a tombstone if it no longer answers.
pub(super) async fn follow(
    store: &dyn LinkStore,
    entry: Option<Entry>,
) -> StoreResult<Option<Entry>> {
    let Some(Entry::Alias(alias, of)) = entry else { return Ok(entry) };
    Ok(Some(match store.get(&alias.with_code(of)).await? {
        Some(Entry::Live(link)) if link.settings.extra.aliases.contains(&alias.code) => {
            Entry::Live(link)
        }
        Some(entry @ (Entry::Tombstone(..) | Entry::Damaged(_))) => entry,
        _ => Entry::Tombstone(alias, Fate::Deleted),
    }))
}

/// Somebody who deletes a further alias may not mean to delete the link with all of its clicks.
pub(super) fn must_be_own_code(named: &LinkKey, link: &LinkKey) -> Result<()> {
    if named.folded() == link.folded() {
        return Ok(());
    }
    let (alias, own) = (&named.code, &link.code);
    Err(InvalidValue(format!(
        "`{alias}` is a further alias of the link `{own}`. Remove the alias from that link, or \
         delete the link by its own code."
    ))
    .into())
}

pub(super) struct Claims<'a> {
    pub store: &'a dyn LinkStore,
    pub resolver: &'a Resolver,
    /// `None` in a dry run.
    pub writer: Option<&'a Writer>,
}

impl Claims<'_> {
    /// Takes a name for a link. Returns the name as it is stored, or `None` if it is another's.
    pub async fn claim(&self, link: &LinkKey, alias: &Code) -> StoreResult<Option<Code>> {
        let key = link.with_code(alias.clone());
        let is_allowed =
            !self.resolver.may_be_minted_elsewhere(&key) && key.folded() != link.folded();
        let further = FurtherAlias { key, origin: Origin::Alias, of: link.code.clone() };
        if let Some(writer) = self.writer.filter(|_| is_allowed)
            && writer.put_alias(further.clone()).await? == Write::Applied
        {
            return Ok(Some(alias.clone()));
        }
        Ok(match self.store.get(&further.key).await? {
            Some(Entry::Alias(stored, of)) if of == link.code => Some(stored.code),
            None if is_allowed && self.writer.is_none() => Some(alias.clone()),
            _ => None,
        })
    }
}
