//! From a batch of rows to links that have passed their checks.

use hopwell_core::{
    Arrival, Code, Domain, Import, InvalidValue, Link, LinkId, LinkKey, Origin, time,
};
use hopwell_exchange::Row;
use jiff::Timestamp;
use tokio::task::yield_now;

use super::{ImportRequest, ROWS_BETWEEN_YIELDS, outcome::Remarks};
use crate::{
    Result,
    accounts::{Caller, Writing},
    links::{Author, Links},
    safety::Trust,
};

pub(super) struct Drafter<'a> {
    pub links: &'a Links,
    pub caller: Caller,
    pub request: &'a ImportRequest,
    pub remarks: Remarks,
}

/// The numbers are those of rows.
pub(super) struct Drafts {
    pub rows: u64,
    pub coded: Vec<(u64, Link)>,
    pub codeless: Vec<Link>,
    pub problems: Vec<(u64, String)>,
    /// From before the checks until the links are stored, so that a takedown waits for them.
    pub writing: Writing,
}

impl Drafter<'_> {
    pub async fn drafts(&mut self, rows: Vec<Row>) -> Result<Drafts> {
        let writing = self.links.accounts.begin_write(&self.caller).await?;
        let screen = &self.links.screen;
        screen.lists.loaded().await?;
        let trust = screen.scores.trust(&self.caller).await?;
        let now = time::whole_seconds(self.links.node.clock.now());
        let (mut coded, mut codeless, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        let count = rows.len() as u64;
        for (Row { number, links }, index) in rows.into_iter().zip(1..) {
            let arrivals = links.unwrap_or_else(|InvalidValue(cause)| {
                problems.push((number, cause));
                Vec::new()
            });
            for arrival in arrivals {
                let has_code = arrival.code.is_some();
                match self.draft(number, arrival, trust, now).await {
                    Ok(link) if has_code => coded.push((number, link)),
                    Ok(link) => codeless.push(link),
                    Err(cause) => problems.push((number, cause.to_string())),
                }
            }
            if index % ROWS_BETWEEN_YIELDS == 0 {
                yield_now().await;
            }
        }
        Ok(Drafts { rows: count, coded, codeless, problems, writing })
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
        self.remarks.sample(row, &arrival);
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
