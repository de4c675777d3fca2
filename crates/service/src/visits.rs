//! Applies a link's campaign controls to a visit. Plain links never reach this module.

mod go_links;
mod passwords;

use std::{hash::Hasher, net::IpAddr, sync::Arc, time::Duration};

use compact_str::{CompactString, format_compact};
use go_links::GoLinks;
use hopwell_core::{
    Agent, Campaign, Country, Destination, LinkKey, Password, RedirectStatus, Restriction,
    Submission,
    campaign::{ClickLimit, Profile, preferred_language, with_query},
    ports::{LinkStore, Places, Revision, StoreError, StoreResult},
    reach,
};
pub(crate) use passwords::Passwords;
use tokio::time::timeout;

use crate::{
    Context, Result, Wiring,
    accounts::Accounts,
    clicks::Source,
    conversions::ClickTokens,
    resolve::{Controlled, Redirect, Resolver, Reuse},
    safety::Blocklists,
    visitor_keys::{self, VisitorKeys},
    watchdog::Diversions,
};

const MAX_WAIT_FOR_CLICK: Duration = Duration::from_secs(5);
/// With four windows, a form counts as a repeat for 30 to 40 seconds.
const WINDOW_SECONDS: i64 = 10;
const MAX_VARIANT_BYTES: usize = 200;

pub struct Visits {
    context: Arc<Context>,
    store: Arc<dyn LinkStore>,
    places: Option<Arc<dyn Places>>,
    visitor_keys: Arc<VisitorKeys>,
    resolver: Arc<Resolver>,
    passwords: Passwords,
    click_tokens: Arc<ClickTokens>,
    go_links: GoLinks,
    diversions: Arc<Diversions>,
}

/// This type has no `Debug`, so that the address cannot reach a log.
pub struct VisitRequest<'a> {
    pub address: IpAddr,
    /// The address that rate limits apply to.
    pub limited_as: IpAddr,
    /// The country that a trusted proxy reported.
    pub country: Option<Country>,
    pub user_agent: &'a str,
    pub accept_language: &'a str,
    pub query: &'a str,
    pub referrer: &'a [u8],
    pub source: Source,
    pub intent: &'a Intent,
}

pub enum Intent {
    /// A `HEAD` or a prefetch.
    Prefetch,
    Follow,
    /// The visitor submitted the interstitial page's form, and so counts as a person.
    Submit(Box<Form>),
}

pub struct Form {
    pub password: Password,
    /// Unique to each view of the page, to distinguish people who share an IP address.
    pub id: String,
    /// Our pages' forms have none.
    pub has_other_fields: bool,
}

pub enum Admission {
    Through {
        redirect: Redirect,
        /// The destination's name in statistics, if the link has several destinations.
        variant: Option<CompactString>,
        /// The same form was just submitted and counted.
        is_repeat: bool,
    },
    /// Only a person may use up a limited click, so the visitor must press a button first.
    NeedsButton {
        is_bot: bool,
    },
    NeedsPassword {
        is_bot: bool,
    },
    WrongPassword,
    UsedUp,
    /// The visitor is a bot that draws link previews, and the link has a social card.
    Card,
    /// The visitor's extra path gives no address that a link could have.
    NoSuchPath,
    /// The visitor's extra path gives an address that is on a blocklist.
    Withheld(Restriction),
}

impl Visits {
    pub(crate) fn new(
        wiring: &Wiring,
        accounts: &Accounts,
        resolver: &Arc<Resolver>,
        blocklists: &Arc<Blocklists>,
    ) -> Self {
        Self {
            context: wiring.context.clone(),
            store: wiring.ports.links.clone(),
            places: wiring.config.places.clone(),
            visitor_keys: wiring.visitor_keys.clone(),
            resolver: resolver.clone(),
            click_tokens: wiring.click_tokens.clone(),
            go_links: GoLinks::new(wiring, blocklists),
            diversions: wiring.diversions.clone(),
            passwords: Passwords::new(wiring, accounts.hasher.with_separate_queue()),
        }
    }

    pub async fn admit(&self, link: &Controlled, request: &VisitRequest<'_>) -> Result<Admission> {
        let (Controlled { redirect, campaign, .. }, address) = (link, request.limited_as);
        // A card must not lend credit to a link that visitors are warned about.
        if link.extra.card.is_some()
            && link.warning.is_none()
            && link.extra_path.is_none()
            && !matches!(request.intent, Intent::Submit(_))
            && hopwell_agents::is_link_preview(request.user_agent)
        {
            return Ok(Admission::Card);
        }
        let agent = hopwell_agents::classify(request.user_agent);
        match (request.intent, &campaign.password) {
            (Intent::Submit(form), Some(stored)) => {
                if !self.passwords.check(redirect.link.id, stored, &form.password, address).await? {
                    return Ok(Admission::WrongPassword);
                }
            }
            (Intent::Submit(_), None) => {}
            (_, Some(_)) => return Ok(Admission::NeedsPassword { is_bot: agent.is_bot }),
            (Intent::Follow, None) if hopwell_agents::shows_the_page(&agent) => {}
            (_, None) if campaign.max_clicks.is_none() => {}
            (_, None) => return Ok(Admission::NeedsButton { is_bot: agent.is_bot }),
        }
        let admission = self.allow(link, request, agent, false).await?;
        if let (Admission::Through { .. }, Some(limit)) = (&admission, campaign.max_clicks)
            && !self.take_click(&redirect.link.key, limit, self.submission(link, request)).await?
        {
            return self.admit_repeat(link, request).await;
        }
        Ok(admission)
    }

    /// Admits only a repeat of a form that has just used a click. Its password was checked the
    /// first time.
    pub async fn admit_repeat(
        &self,
        link: &Controlled,
        request: &VisitRequest<'_>,
    ) -> Result<Admission> {
        let Some(submission) = self.submission(link, request) else { return Ok(Admission::UsedUp) };
        let is_repeat = self.store.has_taken_click(&link.redirect.link.key, submission);
        if !timeout(MAX_WAIT_FOR_CLICK, is_repeat).await.map_err(StoreError::unavailable)?? {
            return Ok(Admission::UsedUp);
        }
        self.allow(link, request, hopwell_agents::classify(request.user_agent), true).await
    }

    /// Uses the day's visitor key, because the result is stored and is derived from the IP address.
    fn submission(&self, link: &Controlled, request: &VisitRequest) -> Option<Submission> {
        let Intent::Submit(form) = request.intent else { return None };
        let Controlled { redirect, campaign, .. } = link;
        let mut hasher = self.visitor_keys.of(visitor_keys::day(redirect.at));
        hasher.write(&redirect.link.id.to_bytes());
        hasher.write(&reach::octets(request.address));
        let stored = campaign.password.as_ref().map_or("", |hash| &hash.0);
        for text in [request.user_agent, &form.id, form.password.reveal(), stored] {
            hasher.write(&(text.len() as u64).to_le_bytes());
            hasher.write(text.as_bytes());
        }
        let window = redirect.at.as_second() / WINDOW_SECONDS;
        let mark = |earlier| {
            let mut hasher = hasher;
            hasher.write(&(window - earlier as i64).to_le_bytes());
            hasher.finish().to_le_bytes()
        };
        Some(Submission { marks: std::array::from_fn(mark) })
    }

    async fn allow(
        &self,
        link: &Controlled,
        request: &VisitRequest<'_>,
        agent: Agent,
        is_repeat: bool,
    ) -> Result<Admission> {
        let Controlled { redirect, campaign, extra, extra_path, .. } = link;
        let (mut redirect, mut variant) = (redirect.clone(), None);
        let template = extra.path_template.as_ref().filter(|_| extra_path.is_some());
        if campaign.has_variants() && template.is_none() {
            let language = preferred_language(request.accept_language);
            let visitor = Profile { country: self.country(campaign, request), agent, language };
            // A device keeps its /64 while the rest of an IPv6 address changes daily.
            let who = format!("split {} {}", redirect.link.id, request.user_agent);
            let lot = self.context.pseudonym(reach::subscriber(request.address), &who);
            let chosen = campaign.destination_for(&visitor, lot).map(Destination::as_str);
            redirect.location = chosen.map_or(redirect.location, Arc::from);
            variant = Some(variant_name(&self.context, &redirect.location));
        }
        if let Some(path) = extra_path {
            let appended = || Some(path.appended_to(&redirect.location));
            let Some(location) = template.map_or_else(appended, |it| it.filled(path)) else {
                return Ok(Admission::NoSuchPath);
            };
            redirect.location = location.into();
        } else if let Some(fallback) = extra.fallback_for_broken()
            && self.diversions.covers(redirect.link.id, &redirect.location)
        {
            redirect.location = fallback.as_str().into();
            (redirect.status, redirect.reuse) = (redirect.status.temporary(), Reuse::Never);
        }
        if campaign.forward_query {
            redirect.location =
                with_query(&redirect.location, request.query, extra.override_query).into();
        }
        if extra_path.is_some()
            && let Some(refusal) = self.go_links.refusal(link, &redirect.location).await?
        {
            return Ok(refusal);
        }
        let is_person = match request.intent {
            Intent::Prefetch => false,
            Intent::Follow => !agent.is_bot,
            Intent::Submit(_) => true,
        };
        // An address such as `tel:` has nobody to give a token to.
        let has_host = redirect.location.split_once(':').is_some_and(|it| it.1.starts_with("//"));
        if extra.track_conversions && is_person && has_host {
            redirect.location =
                self.click_tokens.added_to(&redirect, variant.as_deref(), request).into();
        }
        if campaign.has_variants() || campaign.is_gated() || extra.track_conversions {
            (redirect.status, redirect.reuse) = (redirect.status.temporary(), Reuse::Never);
        }
        if matches!(request.intent, Intent::Submit(_)) {
            (redirect.status, redirect.reuse) = (RedirectStatus::SEE_OTHER, Reuse::Never);
        }
        Ok(Admission::Through { redirect, variant, is_repeat })
    }

    fn country(&self, campaign: &Campaign, request: &VisitRequest) -> Option<Country> {
        let matters = campaign.rules.as_slice().iter().any(|rule| !rule.country.is_empty());
        let places = self.places.as_ref().filter(|_| matters);
        request.country.or_else(|| places?.locate(request.address).country)
    }

    /// The click is stored before the visitor gets a response, so that a crash cannot grant it
    /// twice.
    async fn take_click(
        &self,
        key: &LinkKey,
        limit: ClickLimit,
        by: Option<Submission>,
    ) -> StoreResult<bool> {
        let (store, resolver) = (self.store.clone(), self.resolver.clone());
        let key = key.clone();
        let task = self.context.background.to_completion(async move {
            let taken = store.take_click(&key, limit.get(), by).await;
            match taken {
                Ok(Some(taken)) if taken < limit.get() => {}
                // The limit is reached, so reload the link, and the cache can then report it as
                // used up.
                Ok(_) => resolver.changed(&key, Revision::FIRST),
                Err(_) => resolver.maybe_changed(&key, Revision::FIRST),
            }
            Ok(taken?.is_some())
        });
        let answer = timeout(MAX_WAIT_FOR_CLICK, task).await;
        answer.map_err(StoreError::unavailable)?.map_err(StoreError::unavailable)?
    }
}

/// A variant is named by its destination, because its position can change with an edit.
pub(crate) fn variant_name(context: &Context, location: &str) -> CompactString {
    match location.get(..MAX_VARIANT_BYTES).filter(|start| *start != location) {
        Some(start) => format_compact!("{start}…{:04x}", context.hash(location) as u16),
        None => location.into(),
    }
}
