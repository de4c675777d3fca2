//! Colouring, renaming, merging and removing a workspace's tags.

use std::{collections::HashMap, sync::Arc};

use hopwell_core::{
    self as core, InvalidValue, OwnerId, TagColor,
    ports::{Shares, Write},
};

use crate::{
    Error, Result, Wiring,
    accounts::{Action, Caller},
    campaigns::{CAMPAIGN, Campaign},
    links::{BulkAction, Links, ListRequest},
    presets::{Kind, Presets},
};

const TAG_COLOR: Kind<String> = Kind::new("tag colour", 5_000);

pub struct Tags {
    links: Arc<Links>,
    presets: Arc<Presets>,
    shares: Arc<dyn Shares>,
}

/// The colours that a workspace has chosen for its tags.
#[derive(Default, Clone)]
pub struct TagColors(HashMap<String, String>);

impl TagColors {
    pub fn of(&self, tag: &str) -> TagColor {
        let chosen = self.0.get(core::Tags::fold(tag).as_str());
        chosen.and_then(|name| name.parse().ok()).unwrap_or_else(|| TagColor::default_for(tag))
    }
}

pub struct EditedTag {
    pub name: String,
    pub color: TagColor,
    /// How many links were changed.
    pub changed: u64,
    /// Whether other links had the new name already.
    pub is_merged: bool,
}

impl Tags {
    pub(crate) fn new(wiring: &Wiring, links: &Arc<Links>, presets: &Arc<Presets>) -> Self {
        Self {
            links: links.clone(),
            presets: presets.clone(),
            shares: wiring.ports.directory.clone(),
        }
    }

    pub async fn colors(&self, caller: &Caller, owner: OwnerId) -> Result<TagColors> {
        caller.may(Action::View, owner)?;
        self.presets.all(&TAG_COLOR, owner).await.map(TagColors)
    }

    /// Giving a tag the name of another merges the two, which keeps the other's colour. If renaming
    /// fails midway, a repeat completes it.
    pub async fn edit(
        &self,
        caller: &Caller,
        owner: OwnerId,
        tag: &str,
        name: Option<&str>,
        color: Option<TagColor>,
    ) -> Result<EditedTag> {
        self.presets.may_change(caller, owner).await?;
        let new = name.map(|name| core::Tags::parse(&[name])).transpose()?;
        let new = new.map(|new| {
            new.as_slice().first().cloned().ok_or(InvalidValue::new("A tag needs a name."))
        });
        let (new, old) = (
            new.transpose()?,
            self.spelling(caller, owner, tag).await?.ok_or(Error::NotFound("tag"))?,
        );
        let (is_renamed, new) = (new.is_some(), new.unwrap_or(old.clone()));
        let is_other_tag = core::Tags::fold(&new) != core::Tags::fold(&old);
        let is_merged = is_other_tag && self.spelling(caller, owner, &new).await?.is_some();
        let colors = self.colors(caller, owner).await?;
        let color = color.unwrap_or(colors.of(if is_merged { &new } else { &old }));
        if color != colors.of(&new) {
            self.presets.put(&TAG_COLOR, owner, &new, &color.name().to_owned()).await?;
        }
        if !is_renamed {
            return Ok(EditedTag { name: new, color, changed: 0, is_merged });
        }
        if let Some(campaign) = self.presets.get(&CAMPAIGN, owner, &old).await?
            && (!is_other_tag || self.presets.get(&CAMPAIGN, owner, &new).await?.is_none())
        {
            self.presets
                .put(&CAMPAIGN, owner, &new, &Campaign { name: new.clone(), ..campaign })
                .await?;
        }
        // The name may still be shared from a tag whose links are gone.
        if is_other_tag && !is_merged {
            _ = self.shares.rename_shared_tag(owner, &new, None).await?;
        }
        let rename = BulkAction::RenameTag { old: old.clone(), new: new.clone() };
        let changed = self.links.apply_to_tag(caller, owner, &old, &rename).await?;
        // After a merge, a shared report would show links that were never shared.
        _ = self.shares.rename_shared_tag(owner, &old, Some(&*new).filter(|_| !is_merged)).await?;
        if is_other_tag {
            self.forget(owner, &old).await?;
        }
        Ok(EditedTag { name: new, color, changed, is_merged })
    }

    /// Takes the tag off every link, and returns how many had it. The links stay.
    pub async fn remove(&self, caller: &Caller, owner: OwnerId, tag: &str) -> Result<u64> {
        self.presets.may_change(caller, owner).await?;
        let was_shared = self.shares.rename_shared_tag(owner, tag, None).await? == Write::Applied;
        let changed = self
            .links
            .apply_to_tag(caller, owner, tag, &BulkAction::RemoveTags(vec![tag.to_owned()]))
            .await?;
        let was_known = self.forget(owner, tag).await?;
        if was_known || was_shared || changed > 0 {
            Ok(changed)
        } else {
            Err(Error::NotFound("tag"))
        }
    }

    /// Returns the tag as its newest link spells it, or `None` if no link has it.
    pub async fn spelling(
        &self,
        caller: &Caller,
        owner: OwnerId,
        tag: &str,
    ) -> Result<Option<String>> {
        let page = self.links.list(caller, ListRequest::of_tag(owner, tag)).await?;
        let newest = page.links.first().map(|view| &view.link.settings.tags);
        Ok(newest.and_then(|tags| tags.spelling_of(&core::Tags::fold(tag))).map(str::to_owned))
    }

    async fn forget(&self, owner: OwnerId, tag: &str) -> Result<bool> {
        Ok(self.presets.remove(&TAG_COLOR, owner, tag).await?
            | self.presets.remove(&CAMPAIGN, owner, tag).await?)
    }
}
