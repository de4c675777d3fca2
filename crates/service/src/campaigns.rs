//! Campaigns: one destination, and one link with UTM parameters for each channel.
//!
//! A campaign's links are the links that have its name as a tag.

mod channels;

use std::{cmp::Reverse, collections::HashSet, sync::Arc};

pub use channels::Channel;
use hopwell_core::{
    Alias, Destination, Domain, InvalidValue, Label, LinkKey, OwnerId, Patch, Tags, Utm, time,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Action, Caller},
    links::{KeyedLocks, LinkView, Links, ListRequest, NewLink},
    presets::{Kind, Presets},
};

pub const MAX_CHANNELS: usize = 50;
/// A tag's further links are in its report, but not in its table or its ZIP file.
pub const MAX_CAMPAIGN_LINKS: usize = 200;
/// Suggestions for UTM values come from this many of the newest links.
const LINKS_FOR_SUGGESTIONS: usize = 1_000;
const MAX_SUGGESTIONS: usize = 50;

pub(crate) const CAMPAIGN: Kind<Campaign> = Kind::new("campaign", 5_000);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Campaign {
    pub name: String,
    pub long_url: Destination,
    pub created_at: Timestamp,
    /// It outlasts a renaming, so that web analytics keeps seeing one campaign.
    pub utm_campaign: String,
    /// Empty for generated codes.
    pub alias_prefix: String,
}

/// When channels are added, what is left unset here is taken from the campaign and its first link.
pub struct NewCampaign {
    pub name: Label,
    pub destination: Destination,
    pub channels: Vec<Channel>,
    pub domain: Option<Domain>,
    /// Each link's alias is this and its channel's name. If it is empty, codes are generated.
    pub alias_prefix: Option<String>,
    /// Further settings for every link, such as an expiry and a fallback.
    pub options: Patch,
}

impl Campaign {
    /// Tells the campaign's own links from others that were given its tag.
    pub fn has_made(&self, view: &LinkView) -> bool {
        Utm::of(view.link.settings.destination.as_str()).campaign() == self.utm_campaign
    }
}

/// What the links that one request makes have in common.
struct Shared<'a> {
    name: &'a str,
    domain: Domain,
    alias_prefix: &'a str,
    options: Patch,
}

pub struct Campaigns {
    context: Arc<Context>,
    links: Arc<Links>,
    presets: Arc<Presets>,
    locks: KeyedLocks,
}

impl Campaigns {
    pub(crate) fn new(wiring: &Wiring, links: &Arc<Links>, presets: &Arc<Presets>) -> Self {
        let (context, locks) = (wiring.context.clone(), KeyedLocks::default());
        Self { context, links: links.clone(), presets: presets.clone(), locks }
    }

    /// Returns the link of each channel. A channel that has its link already keeps it, so a repeat
    /// completes a campaign that failed midway, or adds channels to it.
    pub async fn create(
        &self,
        caller: &Caller,
        owner: OwnerId,
        new: &NewCampaign,
    ) -> Result<(Campaign, Vec<LinkView>)> {
        self.presets.may_change(caller, owner).await?;
        if !(1..=MAX_CHANNELS).contains(&new.channels.len()) {
            return Err(InvalidValue(format!("Choose from 1 to {MAX_CHANNELS} channels.")).into());
        }
        let name = new.name.as_str();
        let _guard = self.locks.lock((owner, Tags::fold(name))).await?;
        let (existing, _) = self.links_of(caller, owner, name).await?;
        let campaign = self.campaign_for(owner, new, &existing).await?;
        let (mut domain, mut options) = (new.domain.clone(), new.options.clone());
        if let Some(LinkView { link, .. }) = existing.iter().find(|view| campaign.has_made(view)) {
            domain.get_or_insert_with(|| link.key.domain.clone());
            options.expires_at.get_or_insert(link.settings.expires_at);
            options.fallback_url.get_or_insert_with(|| link.settings.extra.fallback_url.clone());
        }
        let shared = Shared {
            name: &campaign.name,
            domain: domain.unwrap_or(Domain::DEFAULT),
            alias_prefix: &campaign.alias_prefix,
            options,
        };
        let (mut views, mut missing, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for channel in &new.channels {
            let utm = channel.utm_for(&campaign.utm_campaign);
            let to = Destination::parse(&utm.added_to(new.destination.as_str()))?;
            if !seen.insert(to.as_str().to_owned()) {
                continue;
            }
            let is_same = |view: &&LinkView| {
                view.link.settings.destination == to && view.link.key.domain == shared.domain
            };
            match existing.iter().find(is_same) {
                Some(view) => views.push(Some(view.clone())),
                None => {
                    views.push(None);
                    missing.push(Ok(self.draft(caller, owner, &shared, channel, to).await?));
                }
            }
        }
        self.presets.put(&CAMPAIGN, owner, name, &campaign).await?;
        let made = self
            .links
            .create_batch(caller, missing, None)
            .await
            .unwrap_or_else(|error| vec![Err(error)]);
        let is_refused = |result: &Result<_>| !matches!(result, Ok(_) | Err(Error::Store(_)));
        if existing.is_empty() && made.iter().all(is_refused) {
            self.presets.remove(&CAMPAIGN, owner, name).await?;
        }
        let mut made = made.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
        Ok((campaign, views.into_iter().filter_map(|view| view.or_else(|| made.next())).collect()))
    }

    /// A campaign that has no links left starts afresh.
    async fn campaign_for(
        &self,
        owner: OwnerId,
        new: &NewCampaign,
        links: &[LinkView],
    ) -> Result<Campaign> {
        let (name, long_url) = (new.name.as_str(), new.destination.clone());
        let stored = self.presets.get(&CAMPAIGN, owner, name).await?;
        let Some(old) = stored.filter(|_| !links.is_empty()) else {
            return Ok(Campaign {
                name: name.to_owned(),
                long_url,
                created_at: time::whole_microseconds(self.context.now()),
                utm_campaign: channels::slug_of(name),
                alias_prefix: new.alias_prefix.clone().unwrap_or_default(),
            });
        };
        let mut known =
            links.iter().map(|view| &view.link.settings.destination).chain([&old.long_url]);
        if !known.any(|url| Utm::page_of(url.as_str()) == Utm::page_of(long_url.as_str())) {
            let (name, url) = (&old.name, old.long_url.as_str());
            let refusal = format!(
                "The campaign \"{name}\" leads to {url}. Use that destination to add channels to it, or choose another name."
            );
            return Err(InvalidValue(refusal).into());
        }
        Ok(Campaign {
            long_url,
            alias_prefix: new.alias_prefix.clone().unwrap_or(old.alias_prefix),
            ..old
        })
    }

    /// Checks the alias now, so that a taken one stops the campaign before any link is made.
    async fn draft(
        &self,
        caller: &Caller,
        owner: OwnerId,
        shared: &Shared<'_>,
        channel: &Channel,
        to: Destination,
    ) -> Result<NewLink> {
        let (name, label) = (shared.name, channel.name.as_str());
        let alias = Some(shared.alias_prefix).filter(|prefix| !prefix.is_empty()).map(|prefix| {
            let separator = if prefix.ends_with(['-', '_', '/', '.']) { "" } else { "-" };
            Alias::parse(&format!("{prefix}{separator}{}", Utm::slug(label)))
        });
        let alias = alias.transpose()?;
        if let Some(code) = alias.as_ref().map(Alias::code) {
            let key = LinkKey { domain: shared.domain.clone(), code: code.clone() };
            if !self.links.is_free(caller, owner, &key).await? {
                return Err(Error::ChannelAliasTaken(key.name().to_string()));
            }
        }
        let (title, tags) = (Label::title(&format!("{name} · {label}"))?, Tags::parse(&[name])?);
        let options = Patch { title: Some(title), tags: Some(tags), ..shared.options.clone() };
        Ok(NewLink::new(shared.domain.clone(), alias, to, options).in_workspace(owner))
    }

    /// Returns the campaigns, newest first.
    pub async fn list(&self, caller: &Caller, owner: OwnerId) -> Result<Vec<Campaign>> {
        caller.may(Action::View, owner)?;
        let mut campaigns = Vec::from_iter(self.presets.all(&CAMPAIGN, owner).await?.into_values());
        campaigns.sort_by_cached_key(|one| (Reverse(one.created_at), one.name.clone()));
        Ok(campaigns)
    }

    pub async fn get(&self, caller: &Caller, owner: OwnerId, name: &str) -> Result<Campaign> {
        caller.may(Action::View, owner)?;
        self.presets.get(&CAMPAIGN, owner, name).await?.ok_or(Error::NotFound("campaign"))
    }

    /// Returns the newest links of a campaign or any other tag, oldest first, and whether it has more.
    pub async fn links_of(
        &self,
        caller: &Caller,
        owner: OwnerId,
        tag: &str,
    ) -> Result<(Vec<LinkView>, bool)> {
        let request = ListRequest { limit: MAX_CAMPAIGN_LINKS, ..ListRequest::of_tag(owner, tag) };
        let page = self.links.list(caller, request).await?;
        Ok((page.links.into_iter().rev().collect(), page.next.is_some()))
    }

    /// Returns the usual channels, and then the workspace's UTM templates. A template replaces the
    /// usual channel of the same name.
    pub async fn channels(&self, caller: &Caller, owner: OwnerId) -> Result<Vec<Channel>> {
        let templates = self.presets.utm_templates(caller, owner).await?;
        let mut channels = Channel::usual();
        channels.retain(|usual| {
            templates.iter().all(|template| !usual.is_named(template.name.as_str()))
        });
        channels.extend(templates.into_iter().map(|it| Channel { name: it.name, utm: it.utm }));
        Ok(channels)
    }

    /// Returns the values that the workspace has used for each UTM parameter, latest first.
    pub async fn utm_suggestions(
        &self,
        caller: &Caller,
        owner: OwnerId,
    ) -> Result<[Vec<String>; 5]> {
        let request = ListRequest {
            owners: Some(owner.into()),
            limit: LINKS_FOR_SUGGESTIONS,
            ..ListRequest::default()
        };
        let links = self.links.list(caller, request).await?.links;
        let used = links.iter().map(|view| Utm::of(view.link.settings.destination.as_str()));
        let offered = self.channels(caller, owner).await?.into_iter().map(|channel| channel.utm);
        let mut suggestions: [Vec<String>; 5] = Default::default();
        for Utm(values) in used.filter_map(|utm| Utm::parse(utm.0).ok()).chain(offered) {
            for (known, value) in suggestions.iter_mut().zip(values) {
                if !value.is_empty() && known.len() < MAX_SUGGESTIONS && !known.contains(&value) {
                    known.push(value);
                }
            }
        }
        Ok(suggestions)
    }
}
