//! Resolves rows that point at another short link of this server to that link's destination.

use std::collections::{HashMap, HashSet};

use hopwell_core::{
    Campaign, Code, Destination, Effect, Entry, InvalidValue, LinkKey, LinkSettings, OwnerId,
    campaign::with_query,
};
use hopwell_exchange::Row;

use super::{
    Importer,
    placement::{Claim, Placement},
    source::Source,
};
use crate::{Result, links::aliases};

const MAX_HOPS: usize = 20;
/// These limits bound the memory used for targets. A second import finds the remaining ones in the
/// store.
const MAX_TARGETS: usize = 100_000;
const MAX_TARGET_BYTES: usize = 32 << 20;

pub(super) struct Chains<'a> {
    importer: &'a Importer,
    owner: OwnerId,
    source: Source,
    placement: Placement,
    /// Loaded on first use, because few files have chains.
    in_file: Option<Targets>,
}

/// The file's links that other rows point at, by their folded keys.
#[derive(Default)]
struct Targets {
    by_key: HashMap<LinkKey, Vec<Target>>,
    bytes: usize,
    is_truncated: bool,
}

struct Target {
    code: Code,
    ignores_case: bool,
    claim: Claim,
    hop: Hop,
}

/// The redirect that a link gives to every visitor, or the reason why it has none.
type Hop = Result<Redirect, &'static str>;

#[derive(Clone)]
struct Redirect {
    to: Destination,
    forwards_query: bool,
    overrides_query: bool,
}

impl<'a> Chains<'a> {
    pub fn new(
        importer: &'a Importer,
        owner: OwnerId,
        source: Source,
        placement: Placement,
    ) -> Self {
        Self { importer, owner, source, placement, in_file: None }
    }

    /// Returns the final destination of a visit to `start`, or `None` if `start` is not one of our
    /// short links.
    pub async fn follow(
        &mut self,
        start: &Destination,
    ) -> Result<Option<Result<Destination, InvalidValue>>> {
        let (mut reached, mut passed) = (None, HashSet::new());
        while let Some(key) = self.importer.domains.link_at(reached.as_ref().unwrap_or(start)) {
            let hop = match passed.len() < MAX_HOPS && passed.insert(key.clone()) {
                true => self.hop(&key).await?,
                false => Err("is part of a loop of short links"),
            };
            let refusal = |cause| {
                InvalidValue(format!(
                    "The destination is the short link `{}` of this server, which {cause}. Give \
                     the address behind it.",
                    key.name()
                ))
            };
            match hop.and_then(|redirect| redirect.of(reached.as_ref().unwrap_or(start))) {
                Ok(next) => reached = Some(next),
                Err(cause) => return Ok(Some(Err(refusal(cause)))),
            }
        }
        Ok(reached.map(Ok))
    }

    /// A stored link takes priority over a row of the file, because an import never overwrites.
    async fn hop(&mut self, key: &LinkKey) -> Result<Hop> {
        for key in spellings(key) {
            let store = &*self.importer.store;
            match aliases::follow(store, store.get(&key).await?).await? {
                Some(Entry::Live(link)) if link.is_binned() => return Ok(Err("is gone")),
                Some(Entry::Live(link)) if link.owner == Some(self.owner) => {
                    return Ok(Redirect::by(&link.settings, link.safety.effect() == Effect::None));
                }
                Some(Entry::Live(_)) => return Ok(Err("is not yours")),
                Some(_) => return Ok(Err("is gone")),
                None => {}
            }
            if let Some(hop) = self.in_file().await?.hop(&key) {
                return Ok(hop);
            }
        }
        Ok(Err(match self.in_file().await?.is_truncated {
            true => "is not here yet, and may be if you import the file again",
            false => "is neither here nor a good row of this file",
        }))
    }

    async fn in_file(&mut self) -> Result<&Targets> {
        let targets = match self.in_file.take() {
            Some(targets) => targets,
            None => self.read_targets().await?,
        };
        Ok(self.in_file.insert(targets))
    }

    /// The first pass finds which links are pointed at, and the second finds their destinations.
    async fn read_targets(&self) -> Result<Targets> {
        let domains = self.importer.domains.clone();
        let note_wanted = move |targets: &mut Targets, row: Row| {
            let links = row.links.iter().flatten();
            let keys = links.filter_map(|link| domains.link_at(&link.settings.destination));
            for key in keys.flat_map(|key| spellings(&key)) {
                match targets.by_key.len() < MAX_TARGETS {
                    true => _ = targets.by_key.entry(key.folded()).or_default(),
                    false => targets.is_truncated = true,
                }
            }
        };
        let mut placement = self.placement.clone();
        let note_found = move |targets: &mut Targets, row: Row| {
            for (index, link) in row.links.into_iter().flatten().enumerate() {
                let Some(code) = link.code else { continue };
                let (domain, claim) = placement.place(&link.host, index);
                let key = LinkKey { domain, code: code.folded() };
                let Some(found) = targets.by_key.get_mut(&key) else { continue };
                targets.bytes += size_of::<Target>() + link.settings.destination.as_str().len();
                if targets.bytes > MAX_TARGET_BYTES {
                    targets.is_truncated = true;
                    continue;
                }
                let hop = Redirect::by(&link.settings, link.restrictions.is_empty());
                found.push(Target { code, ignores_case: link.ignores_case, claim, hop });
            }
        };
        let wanted = self.source.fold(Targets::default(), note_wanted).await?;
        self.source.fold(wanted, note_found).await
    }
}

impl Targets {
    fn hop(&self, key: &LinkKey) -> Option<Hop> {
        let targets = self.by_key.get(&key.folded())?.iter();
        let answering = targets.filter(|target| target.ignores_case || target.code == key.code);
        let winner = answering.min_by_key(|target| (target.claim, target.code != key.code))?;
        Some(winner.hop.clone())
    }
}

impl Redirect {
    /// Only plain, active links are followed. A copied destination would bypass an expiry or a
    /// password.
    fn by(settings: &LinkSettings, is_unrestricted: bool) -> Hop {
        let forwards_query = settings.campaign.forward_query;
        let overrides_query = settings.extra.override_query;
        let plain = Campaign { forward_query: forwards_query, ..Campaign::default() };
        match () {
            () if settings.paused || settings.extra.binned_at.is_some() || !is_unrestricted => {
                Err("is not active")
            }
            () if settings.expires_at.is_some() || settings.campaign != plain => {
                Err("has a start, an expiry, a limit, a password, rules or a split")
            }
            () if settings.extra.track_conversions => Err("tracks conversions"),
            () => Ok(Self { to: settings.destination.clone(), forwards_query, overrides_query }),
        }
    }

    /// Returns the URL at which a browser ends up when it requests `address`.
    fn of(self, address: &Destination) -> Result<Destination, &'static str> {
        let address = address.as_str();
        let (address, fragment) = address.split_at(address.find('#').unwrap_or(address.len()));
        let query = address.split_once('?').filter(|_| self.forwards_query).map_or("", |it| it.1);
        let fragment = if self.to.as_str().contains('#') { "" } else { fragment };
        Destination::of_link(
            &(with_query(self.to.as_str(), query, self.overrides_query) + fragment),
        )
        .map_err(|_| "leads to an address that is not valid")
    }
}

/// Returns the keys that a redirect would try.
fn spellings(key: &LinkKey) -> impl Iterator<Item = LinkKey> + use<> {
    let bare = key.code.without_trailing_punctuation().map(|code| key.with_code(code));
    [Some(key.clone()), bare].into_iter().flatten()
}
