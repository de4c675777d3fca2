//! Abuse reports from the public. Without an administrator they can only add a warning page, and
//! only to a link whose author is not trusted. Otherwise any three people could deface a company's
//! link.

use std::{collections::HashSet, net::IpAddr, sync::Arc, time::Duration};

use hopwell_core::{
    AbuseReport, AbuseReportId, AuditAction, Destination, Effect, Entry, ExtraPath, InvalidValue,
    Label, Link, LinkKey, Offence, Rate, Restriction, Role,
    ports::{ReportLimits, StoreResult, Write},
    reach, time,
};
use tokio::time::sleep;

use super::{Moderator, subject_of};
use crate::{
    Error, Result,
    accounts::Caller,
    error::Limit,
    links::{Decision, Precondition, spellings},
};

const PER_ADDRESS: Rate = Rate::new(10, 3_600);
const PER_NETWORK: Rate = Rate::new(100, 3_600);
const TOTAL: Rate = Rate::new(6_000, 3_600);
const STORAGE_LIMITS: ReportLimits =
    ReportLimits { per_reporter: 3, per_link: 300, in_all: 100_000 };

const MAX_REPORTED_COUNTED: usize = 1_000;
const COUNT_EVERY: Duration = Duration::from_secs(10);

/// One item of the review queue.
pub struct ReportedLink {
    pub key: LinkKey,
    /// `None` if the link is deleted or damaged.
    pub link: Option<Link>,
    pub is_damaged: bool,
    /// Newest first. There is at least one.
    pub reports: Vec<AbuseReport>,
    pub reporters: usize,
}

impl Moderator {
    /// The result is the same whether or not the link exists, so that reports cannot be used to
    /// guess codes.
    pub async fn report_abuse(&self, from: IpAddr, short_url: &str, reason: &str) -> Result<()> {
        let key = self.key_of(short_url)?;
        let reason = Label::reason(reason)?
            .ok_or_else(|| InvalidValue::new("Give a reason: say what is wrong with the link."))?;
        self.take_token(from).await?;
        let Some(link) = self.find(key).await? else { return Ok(()) };
        let author = link.authors().latest();
        let report = AbuseReport {
            id: AbuseReportId::generate(),
            link: link.key.clone(),
            destination: link.settings.destination,
            author,
            reason,
            reporter: self.context.stored_pseudonym(reach::household(from), &link.id.to_string()),
            created_at: time::whole_seconds(self.context.now()),
        };
        let jobs = self.events.of_abuse_report(link.owner, &report).await?;
        match self.directory.add_report(&report, STORAGE_LIMITS, &jobs).await? {
            Write::Applied => {
                self.context.metrics.safety.reports.inc();
                if let Some(outbox) = &self.outbox {
                    outbox.abuse_report(&link.key).await;
                }
            }
            Write::Conflict => _ = self.context.metrics.shed.report.inc(),
        }
        if self.has_enough_reporters(&link.key).await?
            && !self.screener.scores.is_trusted(author).await?
        {
            let warn = |link: &_| Decision::if_any(link, "", |s| s.impose(Restriction::Reported));
            self.links.decide(&link.key, None, warn).await?;
        }
        Ok(())
    }

    /// Newest first.
    pub async fn abuse_reports(
        &self,
        caller: &Caller,
        below: Option<AbuseReportId>,
        limit: usize,
    ) -> Result<Vec<AbuseReport>> {
        caller.must_be_admin()?;
        Ok(self.directory.reports(below, limit).await?)
    }

    /// Returns the reported links, those with the most reporters first.
    pub async fn review_queue(&self, caller: &Caller, limit: usize) -> Result<Vec<ReportedLink>> {
        caller.must_be_admin()?;
        let mut queue = Vec::new();
        for key in self.directory.reported_links(limit).await? {
            let reports = self.directory.reports_of(&key).await?;
            let entry = self.store.get(&key).await?;
            let is_damaged = matches!(entry, Some(Entry::Damaged(_)));
            let (link, reporters) = (entry.and_then(Entry::into_link), reporters(&reports));
            queue.push(ReportedLink { key, link, is_damaged, reporters, reports });
        }
        queue.retain(|item| !item.reports.is_empty());
        Ok(queue)
    }

    /// Returns the number of reported links, up to `MAX_REPORTED_COUNTED`.
    pub async fn review_queue_length(&self, caller: &Caller) -> Result<usize> {
        caller.must_be_admin()?;
        Ok(self.count_reported().await?)
    }

    pub(super) async fn keep_counting_reports(self: Arc<Self>) {
        loop {
            // After a failure the gauge keeps its last value, and other metrics show the outage.
            let _ = self.count_reported().await;
            sleep(COUNT_EVERY).await;
        }
    }

    async fn count_reported(&self) -> StoreResult<usize> {
        let count = self.directory.count_reported_links(MAX_REPORTED_COUNTED).await?;
        self.context.metrics.safety.reported_links.set(count as i64);
        Ok(count)
    }

    /// Blocks the link if it still exists. Its author gets a strike even if it has been deleted.
    pub async fn uphold(&self, caller: &Caller, key: &LinkKey) -> Result<()> {
        match self.block(caller, key, Label::reason("it was reported.")?).await {
            Err(Error::Gone(_)) => self.close_as_upheld(caller, key).await,
            outcome => outcome,
        }
    }

    /// Later reports are queued again, but add no warning page unless the destination changes.
    pub async fn dismiss(&self, caller: &Caller, key: &LinkKey, seen: &Precondition) -> Result<()> {
        let decide_on = |link: &Link| {
            let mut safety = link.safety.clone();
            safety.pardon(&Restriction::Reported);
            Some(Decision { safety, reason: "An administrator dismissed its reports.".into() })
        };
        let key = match self.decide(caller, key, seen, decide_on).await {
            Err(Error::Gone(_)) => key.clone(),
            outcome => outcome?.key,
        };
        self.directory.remove_reports_of(&key).await?;
        self.audit
            .record(self.audit.event(caller, AuditAction::ReportsDismissed, key.name()))
            .await;
        Ok(())
    }

    pub async fn remove_abuse_report(&self, caller: &Caller, id: AbuseReportId) -> Result<()> {
        self.must_moderate(caller).await?;
        let key = self.directory.remove_report(id).await?;
        let key = key.ok_or(Error::NotFound("report"))?;
        self.audit.record(self.audit.event(caller, AuditAction::ReportRemoved, key.name())).await;
        if !self.has_enough_reporters(&key).await? {
            let reason = "An administrator removed a report.";
            let lift = |link: &_| {
                Decision::if_any(link, reason, |s| s.lift(|one| *one == Restriction::Reported))
            };
            self.links.decide(&key, Some(caller.user), lift).await?;
        }
        Ok(())
    }

    pub(super) async fn close_as_upheld(&self, caller: &Caller, key: &LinkKey) -> Result<()> {
        let directory = &self.directory;
        let Some(newest) = directory.reports_of(key).await?.into_iter().next() else {
            return Ok(());
        };
        if let Some(author) = newest.author
            && directory.user(author).await?.is_some_and(|user| user.role != Role::Admin)
        {
            self.screener.scores.add(author, Offence::UpheldReport, subject_of(key)).await?;
        }
        directory.remove_reports_of(key).await?;
        self.audit.record(self.audit.event(caller, AuditAction::ReportsUpheld, key.name())).await;
        Ok(())
    }

    fn key_of(&self, short_url: &str) -> Result<LinkKey> {
        let key = Destination::parse(short_url).ok().and_then(|url| self.domains.link_at(&url));
        key.ok_or_else(|| Error::NotOurLink(self.domains.public_url.to_string()))
    }

    async fn take_token(&self, from: IpAddr) -> Result<()> {
        let limiter = &self.report_limiter;
        let buckets = [
            limiter.bucket(("reporter", reach::subscriber(from)), PER_ADDRESS),
            limiter.bucket(("reporters", reach::network(from)), PER_NETWORK),
            limiter.bucket("reports", TOTAL),
        ];
        let limits = buckets.map(|bucket| (Limit::AbuseReports, bucket));
        limiter.charge(&limits, None, 1, self.context.now()).await
    }

    /// Finds the link as a redirect would. A blocked link is skipped, because it needs no more
    /// reports.
    async fn find(&self, key: LinkKey) -> StoreResult<Option<Link>> {
        let is_open = |link: &Link| link.safety.effect() != Effect::Block;
        for code in spellings(key.code.clone()) {
            if let Some(entry) = self.links.entry_behind(&key.with_code(code)).await? {
                return Ok(entry.into_link().filter(is_open));
            }
        }
        for (code, _) in ExtraPath::splits(&key.code.in_path().to_string()) {
            let link =
                self.links.entry_behind(&key.with_code(code)).await?.and_then(Entry::into_link);
            if let Some(link) = link.filter(|link| link.settings.extra.takes_paths()) {
                return Ok(Some(link).filter(is_open));
            }
        }
        Ok(None)
    }

    async fn has_enough_reporters(&self, key: &LinkKey) -> StoreResult<bool> {
        let Some(needed) = self.config.reports_to_warn else { return Ok(false) };
        Ok(reporters(&self.directory.reports_of(key).await?) >= needed)
    }
}

fn reporters(reports: &[AbuseReport]) -> usize {
    reports.iter().map(|report| report.reporter).collect::<HashSet<_>>().len()
}
