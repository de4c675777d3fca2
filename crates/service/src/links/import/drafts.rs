//! From a batch of rows to links that have passed their checks.

use hopwell_core::{
    Alias, Arrival, Code, Destination, Domain, Fate, Import, InvalidValue, Link, LinkId, LinkKey,
    Origin, RetiredCode, Tombstone, ports::IdempotencyKey, time,
};
use hopwell_exchange::{MOST_ROWS, Row};
use jiff::Timestamp;
use tokio::task::yield_now;

use super::{ImportRequest, ROWS_BETWEEN_YIELDS, codeless::Occurrences, outcome::Remarks};
use crate::{
    Result,
    accounts::{Caller, Writing},
    links::{Author, Links},
    safety::Trust,
};

/// Each is a write that takedowns wait for, and a few already make a score.
const MOST_STRIKES: u64 = 10;

pub(super) struct Drafter<'a> {
    links: &'a Links,
    caller: Caller,
    request: &'a ImportRequest,
    pub remarks: Remarks,
    occurrences: Occurrences,
    drafted: u64,
    refused: u64,
}

/// The numbers are those of rows.
pub(super) struct Drafts {
    pub rows: u64,
    pub coded: Vec<(u64, Link)>,
    pub codeless: Vec<(IdempotencyKey, Link)>,
    pub retired: Vec<(u64, Tombstone)>,
    pub problems: Vec<(u64, String)>,
    /// Each costs a token, so that the lists cannot be probed for nothing.
    pub refused: u64,
    /// From before the checks until the links are stored, so that a takedown waits for them.
    pub writing: Writing,
}

impl<'a> Drafter<'a> {
    pub fn new(links: &'a Links, caller: Caller, request: &'a ImportRequest) -> Self {
        let (remarks, occurrences, drafted, refused) = Default::default();
        Self { links, caller, request, remarks, occurrences, drafted, refused }
    }

    pub async fn drafts(&mut self, rows: Vec<Row>) -> Result<Drafts> {
        let writing = self.links.accounts.begin_write(&self.caller).await?;
        let screen = &self.links.screen;
        screen.lists.loaded().await?;
        let trust = screen.scores.trust(&self.caller).await?;
        let now = time::whole_seconds(self.links.node.clock.now());
        let (mut coded, mut codeless, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        let (count, refused_before) = (rows.len() as u64, self.refused);
        let mut retired = Vec::new();
        for (Row { number, links, meant, retired: code }, index) in rows.into_iter().zip(1..) {
            match code.map(|code| self.tombstone(code)) {
                Some(Ok(tombstone)) => retired.push((number, tombstone)),
                Some(Err(cause)) => problems.push((number, cause.to_string())),
                None => {}
            }
            if let Some((domain, destination)) = meant {
                let domain = self.domain_for(domain);
                self.next_occurrence(&domain, &destination);
            }
            let arrivals = links.unwrap_or_else(|InvalidValue(cause)| {
                problems.push((number, cause));
                Vec::new()
            });
            for mut arrival in arrivals {
                arrival.domain = self.domain_for(arrival.domain);
                let key = (arrival.code.is_none())
                    .then(|| self.next_occurrence(&arrival.domain, &arrival.settings.destination));
                match (self.draft(number, arrival, trust, now).await, key) {
                    (Ok(link), None) => coded.push((number, link)),
                    (Ok(link), Some(key)) => codeless.push((key, link)),
                    (Err(cause), _) => problems.push((number, cause.to_string())),
                }
            }
            if index % ROWS_BETWEEN_YIELDS == 0 {
                yield_now().await;
            }
        }
        let refused = self.refused - refused_before;
        Ok(Drafts { rows: count, coded, codeless, retired, problems, refused, writing })
    }

    fn next_occurrence(&mut self, domain: &Domain, to: &Destination) -> IdempotencyKey {
        self.occurrences.next(&self.links.node, self.caller.user, domain, to)
    }

    async fn draft(
        &mut self,
        row: u64,
        arrival: Arrival,
        trust: Trust,
        now: Timestamp,
    ) -> Result<Link> {
        let (links, author) = (self.links, Author::User(self.caller));
        self.drafted += 1;
        if self.drafted > MOST_ROWS {
            let advice = format!("One import makes {MOST_ROWS} links. Import the rest apart.");
            return Err(InvalidValue(advice).into());
        }
        links.check_domain(&arrival.domain)?;
        if let Some(code) = &arrival.code {
            self.check_code(code)?;
            self.check_other_regions(LinkKey {
                domain: arrival.domain.clone(),
                code: code.clone(),
            })
            .await?;
        }
        links.refuse_own_links(arrival.settings.destinations())?;
        links.screen.check_policy(&author, &arrival.settings)?;
        let safety = links.screen.screen_in_bulk(&arrival.settings, trust);
        self.refused += u64::from(safety.is_err());
        if safety.is_err() && !self.request.dry_run && self.refused <= MOST_STRIKES {
            links.screen.note_refusal(&author, &arrival.settings).await;
        }
        let mut safety = safety?;
        arrival.restrictions.iter().for_each(|restriction| safety.impose(restriction.clone()));
        self.remarks.restricted += u64::from(!arrival.restrictions.is_empty());
        self.remarks.sample(row, &arrival);
        let Arrival { code, domain, is_alias, settings, created_at, clicks, clicks_taken, .. } =
            arrival;
        self.remarks.without_code += u64::from(code.is_none());
        self.remarks.paused += u64::from(settings.paused && !settings.campaign.needs_password());
        self.remarks.without_password += u64::from(settings.campaign.needs_password());
        self.remarks.expired += u64::from(settings.expires_at.is_some_and(|at| at <= now));
        Ok(Link {
            id: LinkId::generate(),
            origin: code.as_ref().map_or(Origin::Imported, |code| origin_of(code, is_alias)),
            key: LinkKey { domain, code: code.unwrap_or(Code::from_stored("")) },
            version: 1,
            created_at: created_at.map_or(now, time::whole_seconds),
            owner: Some(self.caller.user),
            settings,
            safety,
            clicks_taken,
            import: Some(Import { at: now, clicks }),
        })
    }

    fn tombstone(&mut self, retired: RetiredCode) -> Result<Tombstone> {
        if self.caller.must_be_admin().is_err() {
            let refusal = "Only an administrator can import the code of a deleted link.";
            return Err(InvalidValue::new(refusal).into());
        }
        let RetiredCode { code, domain, is_alias } = retired;
        let domain = self.domain_for(domain);
        self.links.check_domain(&domain)?;
        let origin = origin_of(&code, is_alias);
        Ok(Tombstone { key: LinkKey { domain, code }, origin, fate: Fate::Deleted })
    }

    fn domain_for(&mut self, own: Domain) -> Domain {
        match &self.request.domain {
            Some(chosen) => chosen.clone(),
            None if own == Domain::DEFAULT || self.links.node.sites.has(&own) => own,
            None => {
                self.remarks.came_from(own);
                Domain::DEFAULT
            }
        }
    }

    async fn check_other_regions(&self, key: LinkKey) -> Result<()> {
        let Links { resolver, node, .. } = self.links;
        if resolver.may_be_minted_elsewhere(&key) && node.ports.links.get(&key).await?.is_none() {
            let refusal = format!("Another region may be about to generate `{}`.", key.code);
            return Err(InvalidValue(refusal).into());
        }
        Ok(())
    }

    /// Such a code would take over another link's preview, or its form in a chat.
    fn check_code(&self, code: &Code) -> Result<()> {
        if self.caller.must_be_admin().is_ok()
            || code.without_trailing_punctuation().or(code.previewed()).is_none()
        {
            return Ok(());
        }
        let refusal =
            format!("Only an administrator can import `{code}`, which ends in punctuation.");
        Err(InvalidValue(refusal).into())
    }
}

/// A file's word that a code is an alias counts only if the code could be one here.
fn origin_of(code: &Code, is_alias: bool) -> Origin {
    if is_alias && Alias::parse(code.as_str()).is_ok() { Origin::Alias } else { Origin::Imported }
}
