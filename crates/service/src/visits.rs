//! Letting a visitor through a link that has campaign controls. A plain link never comes here.

mod passwords;

use std::{net::IpAddr, sync::Arc, time::Duration};

use compact_str::{CompactString, format_compact};
use hopwell_core::{
    Agent, Campaign, Country, Destination, LinkKey, Password, RedirectStatus,
    campaign::{ClickLimit, Profile, preferred_language, with_query},
    ports::{Revision, StoreError, StoreResult},
    reach,
};
use passwords::Passwords;
use tokio::time::timeout;

use crate::{
    Node, Result,
    accounts::Accounts,
    resolve::{Controlled, Redirect, Resolver, Reuse},
};

const LONGEST_WAIT_FOR_CLICK: Duration = Duration::from_secs(5);
const LONGEST_VARIANT: usize = 200;

pub struct Visits {
    node: Arc<Node>,
    resolver: Arc<Resolver>,
    passwords: Passwords,
}

/// It has no `Debug`, so that the address cannot slip into a log.
pub struct Approach<'a> {
    pub address: IpAddr,
    /// What a trusted proxy says.
    pub country: Option<Country>,
    pub user_agent: &'a str,
    pub accept_language: &'a str,
    pub query: &'a str,
    pub manner: &'a Manner,
}

pub enum Manner {
    /// A `HEAD` or a prefetch.
    Glance,
    Follow,
    /// With the form of the page that was shown first, and so taken for a person.
    Submit(Password),
}

pub enum Admission {
    Through {
        redirect: Redirect,
        /// What reports call the destination, if the link has several.
        variant: Option<CompactString>,
    },
    /// Only a person may use up a click, and this may not be one.
    NeedsButton {
        is_bot: bool,
    },
    NeedsPassword {
        is_bot: bool,
    },
    WrongPassword,
    UsedUp,
}

impl Visits {
    pub(crate) fn new(node: &Arc<Node>, accounts: &Accounts, resolver: &Arc<Resolver>) -> Self {
        let passwords = Passwords::new(node, accounts.hasher.with_own_queue());
        Self { node: node.clone(), resolver: resolver.clone(), passwords }
    }

    pub async fn admit(&self, link: &Controlled, approach: &Approach<'_>) -> Result<Admission> {
        let (Controlled { redirect, campaign, .. }, address) = (link, approach.address);
        let agent = hopwell_agents::classify(approach.user_agent);
        match (approach.manner, &campaign.password) {
            (Manner::Submit(typed), Some(stored)) => {
                if !self.passwords.opens(redirect.link.id, stored, typed, address).await? {
                    return Ok(Admission::WrongPassword);
                }
            }
            (Manner::Submit(_), None) => {}
            (_, Some(_)) => return Ok(Admission::NeedsPassword { is_bot: agent.is_bot }),
            (Manner::Follow, None) if hopwell_agents::shows_the_page(&agent) => {}
            (_, None) if campaign.max_clicks.is_none() => {}
            (_, None) => return Ok(Admission::NeedsButton { is_bot: agent.is_bot }),
        }
        if let Some(limit) = campaign.max_clicks
            && !self.take_click(&redirect.link.key, limit).await?
        {
            return Ok(Admission::UsedUp);
        }
        Ok(self.send_on(redirect.clone(), campaign, approach, agent))
    }

    fn send_on(
        &self,
        mut redirect: Redirect,
        campaign: &Campaign,
        approach: &Approach,
        agent: Agent,
    ) -> Admission {
        let mut variant = None;
        if campaign.has_variants() {
            let language = preferred_language(approach.accept_language);
            let visitor = Profile { country: self.country(campaign, approach), agent, language };
            // A device keeps its /64 while the rest of an IPv6 address changes daily.
            let who = format!("split {} {}", redirect.link.id, approach.user_agent);
            let lot = self.node.pseudonym(reach::subscriber(approach.address), &who);
            let chosen = campaign.destination_for(&visitor, lot).map(Destination::as_str);
            redirect.location = chosen.map_or(redirect.location, Arc::from);
            variant = Some(self.variant_name(&redirect.location));
        }
        if campaign.forward_query {
            redirect.location = with_query(&redirect.location, approach.query).into();
        }
        if campaign.has_variants() || campaign.is_gated() {
            (redirect.status, redirect.reuse) = (redirect.status.temporary(), Reuse::Never);
        }
        if matches!(approach.manner, Manner::Submit(_)) {
            (redirect.status, redirect.reuse) = (RedirectStatus::SEE_OTHER, Reuse::Never);
        }
        Admission::Through { redirect, variant }
    }

    fn country(&self, campaign: &Campaign, approach: &Approach) -> Option<Country> {
        let matters = campaign.rules.as_slice().iter().any(|rule| !rule.country.is_empty());
        let places = self.node.config.places.as_ref().filter(|_| matters);
        approach.country.or_else(|| places?.locate(approach.address).country)
    }

    /// The destination, since a position would name another one after an edit.
    fn variant_name(&self, location: &str) -> CompactString {
        match location.get(..LONGEST_VARIANT).filter(|start| *start != location) {
            Some(start) => format_compact!("{start}…{:04x}", self.node.hash(location) as u16),
            None => location.into(),
        }
    }

    /// The click is durable before the visitor learns anything, so a crash cannot give one twice.
    async fn take_click(&self, key: &LinkKey, limit: ClickLimit) -> StoreResult<bool> {
        let (store, resolver) = (self.node.ports.links.clone(), self.resolver.clone());
        let key = key.clone();
        let task = self.node.background.to_completion(async move {
            let taken = store.take_click(&key, limit.get()).await;
            match taken {
                Ok(Some(taken)) if taken < limit.get() => {}
                // From here on the cache can say that the link is used up.
                Ok(_) => resolver.changed(&key, Revision::FIRST),
                Err(_) => resolver.maybe_changed(&key, Revision::FIRST),
            }
            Ok(taken?.is_some())
        });
        let answer = timeout(LONGEST_WAIT_FOR_CLICK, task).await;
        answer.map_err(StoreError::unavailable)?.map_err(StoreError::unavailable)?
    }
}
