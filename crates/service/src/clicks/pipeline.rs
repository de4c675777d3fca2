//! Turns visits into clicks. The visitor's IP address is discarded here.

use std::{hash::Hasher, sync::Arc};

use compact_str::CompactString;
use hopwell_core::{
    Agent, Click, Dimension, OwnerId, Place, Traits, Visitor, ports::Places, reach,
};
use quick_cache::unsync::Cache;
use siphasher::sip::SipHasher13;

use super::{Source, Visit, referrer, utm};
use crate::visitor_keys::{self, VisitorKeys};

const CACHED_AGENTS: usize = 8_192;
const CACHED_REFERRERS: usize = 4_096;

pub(super) struct Pipeline {
    /// Hashes user agents. Its key is the same on every node.
    keyed_hasher: SipHasher13,
    visitor_keys: Arc<VisitorKeys>,
    places: Option<Arc<dyn Places>>,
    /// Keyed by the hash of the user agent, which the visitor's hash needs anyway.
    agents: Cache<u64, Agent>,
    referrers: Cache<Box<[u8]>, CompactString>,
}

impl Pipeline {
    pub fn new(
        keyed_hasher: SipHasher13,
        visitor_keys: Arc<VisitorKeys>,
        places: Option<Arc<dyn Places>>,
    ) -> Self {
        let (agents, referrers) = (Cache::new(CACHED_AGENTS), Cache::new(CACHED_REFERRERS));
        Self { keyed_hasher, visitor_keys, places, agents, referrers }
    }

    /// Each step processes all visits before the next begins, so that the CPU overlaps their cache
    /// misses.
    pub fn run(&mut self, visits: Vec<Visit>) -> impl ExactSizeIterator<Item = Click> {
        let agent_hashes =
            each(&visits, |visit| self.keyed_hasher.hash(visit.headers.user_agent()));
        let hashed = || visits.iter().zip(agent_hashes.iter().copied());
        let agents = each(hashed(), |(visit, hash)| self.classify_agent(visit, hash));
        let places = self.find_places(&visits);
        let referrers = each(&visits, |visit| self.reduce_referrer(visit));
        // The key is not kept between runs, so that no copy of it outlives its day.
        let mut last_key = None;
        let visitors = each(hashed(), |(visit, hash)| {
            let day = visitor_keys::day(visit.at);
            last_key.take_if(|(last_day, _)| *last_day != day);
            let (_, key) = *last_key.get_or_insert_with(|| (day, self.visitor_keys.of(day)));
            hash_visitor(key, visit, hash)
        });

        let found = agents.into_iter().zip(places).zip(referrers).zip(visitors);
        visits.into_iter().zip(found).map(|(visit, (((agent, place), referrer), visitor))| {
            let (mut traits, mut is_bot) =
                (traits(agent, place, referrer, visit.source), agent.is_bot);
            utm::set(&mut traits, &visit.location);
            if let Some(campaign) = visit.campaign {
                is_bot &= !campaign.is_person;
                campaign.variant.into_iter().for_each(|name| traits[Dimension::VARIANT] = name);
            }
            let visitor = if is_bot { Visitor::Bot } else { visitor };
            Click { traits, visitor, link: visit.link, at: visit.at }
        })
    }

    fn classify_agent(&mut self, visit: &Visit, agent_hash: u64) -> Agent {
        if let Some(&agent) = self.agents.get(&agent_hash) {
            return agent;
        }
        let agent = hopwell_agents::classify(&String::from_utf8_lossy(visit.headers.user_agent()));
        self.agents.insert(agent_hash, agent);
        agent
    }

    /// A proxy's country takes priority. The database adds a region and a city only if it agrees.
    fn find_places(&self, visits: &[Visit]) -> Vec<Place> {
        let mut places = match &self.places {
            Some(places) => places.locate_all(&each(visits, |visit| visit.address)),
            None => vec![Place::default(); visits.len()],
        };
        for (place, visit) in places.iter_mut().zip(visits) {
            if visit.country.is_some() && place.country != visit.country {
                *place = Place { country: visit.country, ..Place::default() };
            }
        }
        places
    }

    fn reduce_referrer(&mut self, visit: &Visit) -> CompactString {
        let origin = referrer::origin(visit.headers.referrer());
        if let Some(host) = self.referrers.get(origin) {
            return host.clone();
        }
        let host = referrer::host(origin);
        self.referrers.insert(origin.into(), host.clone());
        host
    }
}

/// Returns the values that a click will have apart from its place and its user agent.
pub(crate) fn origin_of(
    location: &str,
    variant: Option<&str>,
    referrer: &[u8],
    source: Source,
) -> Traits {
    let mut traits = Traits::default();
    traits[Dimension::REFERRER] = referrer::host(referrer::origin(referrer));
    traits[Dimension::SOURCE] = CompactString::const_new(source.name());
    traits[Dimension::VARIANT] = variant.unwrap_or(Traits::UNKNOWN).into();
    utm::set(&mut traits, location);
    traits
}

/// The hash is the same for all of one owner's links within a day, and unrelated across owners or
/// days.
fn hash_visitor(mut key: SipHasher13, visit: &Visit, agent_hash: u64) -> Visitor {
    key.write(&visit.link.owner.map_or([0; 16], OwnerId::to_bytes));
    key.write(&reach::octets(visit.address));
    key.write(&agent_hash.to_le_bytes());
    Visitor::Person(key.finish() as u32)
}

fn each<T, U>(items: impl IntoIterator<Item = T>, step: impl FnMut(T) -> U) -> Vec<U> {
    items.into_iter().map(step).collect()
}

fn traits(agent: Agent, place: Place, referrer: CompactString, source: Source) -> Traits {
    let unknown = || CompactString::const_new(Traits::UNKNOWN);
    let mut traits = Traits::default();
    traits[Dimension::COUNTRY] = place.country.map_or_else(unknown, |code| code.as_str().into());
    traits[Dimension::REGION] = place.region.unwrap_or_else(unknown);
    traits[Dimension::CITY] = place.city.unwrap_or_else(unknown);
    traits[Dimension::REFERRER] = referrer;
    traits[Dimension::DEVICE] = CompactString::const_new(agent.device.name());
    traits[Dimension::BROWSER] = CompactString::const_new(agent.browser);
    traits[Dimension::OS] = CompactString::const_new(agent.os);
    traits[Dimension::SOURCE] = CompactString::const_new(source.name());
    traits
}

#[cfg(test)]
mod tests;
