//! The rules for a link's settings that depend on the time or on this server's domains.

use std::{collections::HashSet, iter};

use hopwell_core::{
    Destination, Domain, InvalidDestination, InvalidValue, LinkKey, LinkSettings, OwnerId,
};
use jiff::Timestamp;

use crate::{Denial, Error, InvalidSetting, Result, domains::DomainTable};

/// Checks only what differs from `old`, so that an edit is not refused for something it left alone.
pub(super) fn check_settings(
    domains: &DomainTable,
    key: Option<&LinkKey>,
    new: &LinkSettings,
    old: Option<&LinkSettings>,
    now: Timestamp,
) -> Result<()> {
    let is_new = |url: &&Destination| old.is_none_or(|old| old.destinations().all(|d| d != *url));
    let check = |url: &Destination| {
        refuse_own_links(domains, iter::once(url))?;
        let Some(key) = key else { return Ok(()) };
        let mut codes = iter::once(&key.code).chain(&new.extra.aliases);
        codes.try_for_each(|code| {
            refuse_loops(domains, &key.with_code(code.clone()), iter::once(url))
        })
    };
    for url in new.destinations().filter(is_new) {
        match check(url) {
            Err(Error::Destination(cause)) => return Err(Error::in_link(new, url, cause)),
            checked => checked?,
        }
    }
    refuse_new_unknown_codes(new, old)?;
    let Some(expiry) = new.expires_at else { return Ok(()) };
    let period = |settings: &LinkSettings| (settings.campaign.starts_at, settings.expires_at);
    if old.is_some_and(|old| period(old) == period(new)) {
        Ok(())
    } else if new.campaign.starts_at.is_some_and(|start| start >= expiry) {
        Err(InvalidSetting::StartNotBeforeExpiry.into())
    } else if expiry <= now && old.is_none_or(|old| old.expires_at != new.expires_at) {
        Err(InvalidSetting::ExpiryInPast.into())
    } else {
        Ok(())
    }
}

pub(super) fn refuse_own_links<'a>(
    domains: &DomainTable,
    mut urls: impl Iterator<Item = &'a Destination>,
) -> Result<()> {
    match urls.any(|url| domains.link_at(url).is_some()) {
        true => Err(InvalidDestination::OwnShortLink.into()),
        false => Ok(()),
    }
}

pub(super) fn refuse_loops<'a>(
    domains: &DomainTable,
    key: &LinkKey,
    mut urls: impl Iterator<Item = &'a Destination>,
) -> Result<()> {
    match urls.any(|url| domains.public_url.is_same_link_but_for_www(key, url)) {
        true => Err(InvalidDestination::Loop.into()),
        false => Ok(()),
    }
}

pub(super) fn check_domain(domains: &DomainTable, domain: &Domain) -> Result<()> {
    let refusal = || InvalidValue(format!("The domain {domain} is retired, and takes no links."));
    if domains.takes_links(domain) { Ok(()) } else { Err(refusal().into()) }
}

pub(super) fn check_reservation(
    domains: &DomainTable,
    domain: &Domain,
    owner: Option<OwnerId>,
) -> Result<()> {
    let is_open = domains.get(domain).is_none_or(|settings| settings.is_open_to(owner));
    if is_open { Ok(()) } else { Err(Denial::ReservedDomain.into()) }
}

fn refuse_new_unknown_codes(new: &LinkSettings, old: Option<&LinkSettings>) -> Result<()> {
    let stored = old.iter().flat_map(|old| old.campaign.rules.unknown_codes());
    let stored: HashSet<_> = stored.map(|one| (one.code, one.is_country)).collect();
    let mut unknown = new.campaign.rules.unknown_codes();
    match unknown.find(|one| !stored.contains(&(one.code, one.is_country))) {
        Some(unknown) => Err(InvalidSetting::UnknownCodeInRule(unknown.message()).into()),
        None => Ok(()),
    }
}
