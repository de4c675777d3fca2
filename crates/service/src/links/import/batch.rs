//! From a batch of rows to stored links.

use std::{collections::HashMap, sync::Arc};

use hopwell_core::{
    Arrival, Code, Domain, Entry, Fate, Import, InvalidValue, Link, LinkId, LinkKey, LinkRef,
    Origin, ports::Yield, time,
};
use hopwell_exchange::Row;
use jiff::Timestamp;
use tokio::task::yield_now;

use super::{ImportOutcome, ImportRequest, outcome::Remarks};
use crate::{
    Error, Result,
    accounts::Caller,
    links::{Author, Links},
    safety::Trust,
};

/// Redirects share this thread.
const ROWS_BETWEEN_YIELDS: u64 = 32;

/// One import, from batch to batch.
pub(super) struct Run<'a> {
    pub links: &'a Links,
    pub caller: Caller,
    pub request: ImportRequest,
    pub outcome: ImportOutcome,
    remarks: Remarks,
    /// By keyed hashes: how often each destination has come without a code, and in a dry run where
    /// each code would lead.
    pub seen: HashMap<u64, u32>,
    /// These two are of the present batch.
    problems: Vec<(u64, String)>,
    totals: Vec<(LinkRef, u64)>,
}

/// A link that has passed its checks, and its row's number.
type Draft = (u64, Link);

impl<'a> Run<'a> {
    pub fn new(
        links: &'a Links,
        caller: Caller,
        request: ImportRequest,
        columns: Vec<(String, Option<&'static str>)>,
    ) -> Self {
        let outcome = ImportOutcome { columns, ..ImportOutcome::default() };
        let (remarks, seen, problems, totals) = Default::default();
        Self { links, caller, request, outcome, remarks, seen, problems, totals }
    }

    /// Gives the click totals that analytics is still to be told.
    pub async fn settle(&mut self, rows: Vec<Row>) -> Result<Vec<(LinkRef, u64)>> {
        let _writing = self.links.accounts.begin_write(&self.caller).await?;
        let (coded, codeless) = self.drafts(rows).await?;
        let created_before = self.outcome.created;
        if self.request.dry_run {
            self.rehearse(coded).await?;
        } else {
            self.store(coded).await?;
        }
        self.settle_codeless(codeless).await?;
        if !self.request.dry_run {
            self.links.charge_import(&self.caller, self.outcome.created - created_before).await?;
        }
        self.outcome.add_problems(std::mem::take(&mut self.problems));
        Ok(std::mem::take(&mut self.totals))
    }

    pub fn finish(self) -> ImportOutcome {
        let notes = self.remarks.in_words(&self.links.node.config.public_url);
        ImportOutcome { notes, ..self.outcome }
    }

    /// Those with a code, and those without.
    async fn drafts(&mut self, rows: Vec<Row>) -> Result<(Vec<Draft>, Vec<Link>)> {
        let screen = &self.links.screen;
        screen.lists.loaded().await?;
        let trust = screen.scores.trust(&self.caller).await?;
        let now = time::whole_seconds(self.links.node.clock.now());
        let (mut coded, mut codeless) = (Vec::with_capacity(rows.len()), Vec::new());
        for (Row { number, links }, index) in rows.into_iter().zip(1..) {
            let arrivals = links.unwrap_or_else(|InvalidValue(cause)| {
                self.problems.push((number, cause));
                Vec::new()
            });
            for arrival in arrivals {
                let has_code = arrival.code.is_some();
                match self.draft(number, arrival, trust, now).await {
                    Ok(link) if has_code => coded.push((number, link)),
                    Ok(link) => codeless.push(link),
                    Err(cause) => self.problems.push((number, cause.to_string())),
                }
            }
            if index % ROWS_BETWEEN_YIELDS == 0 {
                yield_now().await;
            }
        }
        Ok((coded, codeless))
    }

    async fn draft(
        &mut self,
        row: u64,
        mut arrival: Arrival,
        trust: Trust,
        now: Timestamp,
    ) -> Result<Link> {
        let (links, author) = (self.links, Author::User(self.caller));
        arrival.domain = self.domain_for(arrival.domain);
        links.check_domain(&arrival.domain)?;
        arrival.code.iter().try_for_each(|code| self.check_code(code))?;
        links.refuse_own_links(arrival.settings.destinations())?;
        links.screen.check_policy(&author, &arrival.settings)?;
        let safety = links.screen.screen_in_bulk(&arrival.settings, trust);
        if safety.is_err() && !self.request.dry_run {
            links.screen.note_refusal(&author, &arrival.settings).await;
        }
        let safety = safety?;
        self.outcome.sample(row, &arrival);
        let Arrival { code, domain, is_alias, settings, created_at, clicks, clicks_taken } =
            arrival;
        self.remarks.without_code += u64::from(code.is_none());
        self.remarks.paused += u64::from(settings.paused);
        self.remarks.expired += u64::from(settings.expires_at.is_some_and(|at| at <= now));
        Ok(Link {
            id: LinkId::generate(),
            origin: if is_alias && code.is_some() { Origin::Alias } else { Origin::Imported },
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

    /// Such a code would take over another link's preview, or its form in a chat.
    fn check_code(&self, code: &Code) -> Result<()> {
        if self.is_by_admin() || code.without_trailing_punctuation().or(code.previewed()).is_none()
        {
            return Ok(());
        }
        let refusal =
            format!("Only an administrator can import `{code}`, which ends in punctuation.");
        Err(InvalidValue(refusal).into())
    }

    async fn store(&mut self, drafts: Vec<Draft>) -> Result<()> {
        let mut shadows = Vec::new();
        for ((row, link), occupant) in self.put(drafts, Yield::ToAnySpelling).await? {
            match self.may_shadow(&link, &occupant) {
                true => shadows.push((row, Link { origin: Origin::Imported, ..link })),
                false => self.judge(row, &link, occupant),
            }
        }
        for ((row, link), occupant) in self.put(shadows, Yield::ToExactSpelling).await? {
            self.judge(row, &link, occupant);
        }
        Ok(())
    }

    /// Counts those that it stores, and gives the others with what is in their way.
    pub async fn put<T>(
        &mut self,
        drafts: Vec<(T, Link)>,
        rule: Yield,
    ) -> Result<Vec<((T, Link), Entry)>> {
        if drafts.is_empty() {
            return Ok(Vec::new());
        }
        let (rows, links): (Vec<_>, Vec<_>) = drafts.into_iter().unzip();
        let links = Arc::<[Link]>::from(links);
        let occupants = self.links.writer.put_all(&links, rule).await?;
        let mut kept_out = Vec::new();
        for ((row, link), occupant) in rows.into_iter().zip(&*links).zip(occupants) {
            match occupant {
                Some(occupant) => kept_out.push(((row, link.clone()), occupant)),
                None => {
                    self.outcome.created += 1;
                    self.note_total(link);
                }
            }
        }
        Ok(kept_out)
    }

    async fn rehearse(&mut self, drafts: Vec<Draft>) -> Result<()> {
        let node = &self.links.node;
        let keys = drafts.iter().map(|(_, link)| link.key.clone()).collect();
        let occupants = node.ports.links.get_all(keys).await?;
        for (((row, link), occupant), index) in drafts.into_iter().zip(occupants).zip(1..) {
            if index % ROWS_BETWEEN_YIELDS == 0 {
                yield_now().await;
            }
            if let Some(occupant) = occupant.filter(|one| !self.may_shadow(&link, one)) {
                self.judge(row, &link, occupant);
                continue;
            }
            let key = node.hash(&format!("code {} {}", link.key.domain, link.key.code));
            let destination = node.hash(link.settings.destination.as_str()) as u32;
            match self.seen.get(&key) {
                Some(&earlier) if earlier == destination => self.outcome.unchanged += 1,
                Some(_) => self.problems.push((row, taken(&link.key.code))),
                None => {
                    self.seen.insert(key, destination);
                    self.outcome.created += 1;
                }
            }
        }
        Ok(())
    }

    /// Whether a row whose code is taken is that link again.
    fn judge(&mut self, row: u64, link: &Link, occupant: Entry) {
        let code = &link.key.code;
        let problem = match occupant {
            Entry::Live(old)
                if old.settings.destination == link.settings.destination
                    && self.caller.must_own(old.owner).is_ok() =>
            {
                return self.found_again(&old);
            }
            Entry::Tombstone(key, Fate::Expired)
                if key == link.key
                    && link.settings.expires_at.is_some_and(|at| at <= self.now()) =>
            {
                return self.outcome.unchanged += 1;
            }
            _ if occupant.key() != &link.key => format!(
                "The code `{code}` is taken by an alias in another letter case. Only an \
                 administrator can import it beside that."
            ),
            Entry::Live(_) => taken(code),
            Entry::Tombstone(_, fate) => {
                format!("The code `{code}` is taken. {}", Error::Gone(fate))
            }
        };
        self.problems.push((row, problem));
    }

    pub fn found_again(&mut self, link: &Link) {
        self.outcome.unchanged += 1;
        if !self.request.dry_run {
            self.note_total(link);
        }
    }

    fn note_total(&mut self, link: &Link) {
        let clicks = link.import.map(|import| import.clicks).filter(|&clicks| clicks > 0);
        self.totals.extend(clicks.map(|clicks| (link.into(), clicks)));
    }

    fn may_shadow(&self, link: &Link, occupant: &Entry) -> bool {
        self.is_by_admin() && *occupant.key() != link.key
    }

    fn is_by_admin(&self) -> bool {
        self.caller.must_be_admin().is_ok()
    }

    pub fn now(&self) -> Timestamp {
        self.links.node.clock.now()
    }
}

fn taken(code: &Code) -> String {
    format!("The code `{code}` is taken by another link, which is left as it is.")
}
