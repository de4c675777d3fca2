//! Storing a batch of links, or in a dry run finding what would be in their way.

use std::{collections::HashMap, mem::take, sync::Arc};

use hopwell_core::{Code, Entry, Fate, Link, LinkRef, Origin, ports::Yield};
use jiff::Timestamp;
use tokio::task::yield_now;

use super::{ImportOutcome, ROWS_BETWEEN_YIELDS, drafts::Drafts};
use crate::{Error, Result, accounts::Caller, links::Links};

/// One import, from batch to batch.
pub(super) struct Run<'a> {
    pub links: &'a Links,
    pub caller: Caller,
    pub is_dry: bool,
    pub outcome: ImportOutcome,
    /// In a dry run, where each code would lead, both as keyed hashes.
    seen: HashMap<u64, u32>,
    /// Of the present batch.
    pub problems: Vec<(u64, String)>,
    /// How many codes of deleted links stay taken.
    pub retired: u64,
    /// What analytics is still to be told.
    totals: Vec<(LinkRef, u64)>,
}

/// A link, and its row's number.
type Draft = (u64, Link);

impl<'a> Run<'a> {
    pub fn new(links: &'a Links, caller: Caller, is_dry: bool) -> Self {
        let (outcome, seen, problems, totals) = Default::default();
        Self { links, caller, is_dry, outcome, seen, problems, retired: 0, totals }
    }

    /// Meanwhile it tells analytics the totals of the batch before.
    pub async fn settle(&mut self, drafts: Drafts) -> Result<()> {
        let (told, settled) = tokio::join!(self.tell_analytics(), self.settle_links(drafts));
        settled.and(told)
    }

    pub fn tell_analytics(&mut self) -> impl Future<Output = Result<()>> + use<'a> {
        let (analytics, totals) = (&self.links.node.ports.analytics, take(&mut self.totals));
        async move {
            if !totals.is_empty() {
                analytics.add_imported(totals).await?;
            }
            Ok(())
        }
    }

    async fn settle_links(&mut self, drafts: Drafts) -> Result<()> {
        let Drafts { coded, codeless, retired, problems, refused, writing: _writing, .. } = drafts;
        self.problems = problems;
        let mut cost = refused;
        if self.is_dry {
            self.rehearse(coded).await?;
            self.rehearse_codeless(codeless).await?;
        } else {
            let before = self.outcome.created;
            self.store(coded).await?;
            self.store_codeless(codeless).await?;
            cost += self.outcome.created - before;
        }
        self.retire(retired).await?;
        self.links.charge_import(&self.caller, cost).await?;
        self.outcome.add_problems(take(&mut self.problems));
        Ok(())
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
            Entry::Live(_) | Entry::Damaged(_) => taken(code),
            Entry::Tombstone(_, fate) => {
                format!("The code `{code}` is taken. {}", Error::Gone(fate))
            }
        };
        self.problems.push((row, problem));
    }

    pub fn found_again(&mut self, link: &Link) {
        self.outcome.unchanged += 1;
        if !self.is_dry {
            self.note_total(link);
        }
    }

    fn note_total(&mut self, link: &Link) {
        let clicks = link.import.map(|import| import.clicks).filter(|&clicks| clicks > 0);
        self.totals.extend(clicks.map(|clicks| (link.into(), clicks)));
    }

    fn may_shadow(&self, link: &Link, occupant: &Entry) -> bool {
        self.caller.must_be_admin().is_ok() && *occupant.key() != link.key
    }

    pub fn now(&self) -> Timestamp {
        self.links.node.clock.now()
    }
}

pub(super) fn taken(code: &Code) -> String {
    format!("The code `{code}` is taken by another link, which is left as it is.")
}
