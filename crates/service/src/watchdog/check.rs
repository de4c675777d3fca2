//! One check of a link: it fetches the destinations, and acts on what they show.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use hopwell_core::{
    Backoff, Destination, Entry, IconId, Label, Link, Restriction, Safety, Status,
    health::{FAILURES_TO_BREAK, Record, State, Verdict},
    ports::{Directory, Job, StoreResult},
    time,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Diversions, HealthReader, WatchdogConfig,
    fetcher::{Fetched, Fetcher, Manner},
    mail::BrokenLinkMail,
    pictures::Pictures,
    queue,
    reader::can_answer,
};
use crate::{
    Context, Wiring,
    jobs::JobQueue,
    links::{Decision, KeyedLocks, Links},
    safety::Screener,
    webhooks::Events,
};

const DESTINATIONS_AT_ONCE: usize = 4;
const REPEAT_AFTER_FAILURE: Duration = Duration::from_secs(3_600);
const RESCAN_BACKOFF: Backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(3_600));
/// After these, which take half a day, the schedule takes over.
const MAX_RESCANS: u32 = 24;

/// What has led to a check. Jobs keep this as JSON, so its shape is a stored format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Trigger {
    Write,
    Import,
    ByHand,
    Schedule,
    /// The virus scanner has failed this many times.
    Rescan(u32),
}

pub(super) struct Checker {
    pub context: Arc<Context>,
    pub config: WatchdogConfig,
    pub directory: Arc<dyn Directory>,
    pub queue: JobQueue,
    pub links: Arc<Links>,
    pub screener: Arc<Screener>,
    pub health: HealthReader,
    pub fetcher: Fetcher,
    pub pictures: Pictures,
    diversions: Arc<Diversions>,
    events: Events,
    mail: Option<Arc<BrokenLinkMail>>,
    recording: KeyedLocks,
}

/// What a check has found.
struct Findings<'a> {
    began_at: Timestamp,
    /// The watched destinations come first, in their order.
    fetched: Vec<(&'a Destination, Fetched)>,
    /// How many of them count towards the link's health.
    watched: usize,
    icon: Option<IconId>,
}

impl Checker {
    pub fn new(
        wiring: &Wiring,
        config: WatchdogConfig,
        links: &Arc<Links>,
        screener: &Arc<Screener>,
    ) -> Self {
        Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            queue: JobQueue::new(wiring),
            links: links.clone(),
            screener: screener.clone(),
            health: HealthReader::new(wiring),
            fetcher: Fetcher::new(wiring, &config, screener),
            pictures: Pictures::new(wiring),
            diversions: wiring.diversions.clone(),
            events: Events::new(wiring),
            mail: BrokenLinkMail::start(wiring, links),
            recording: KeyedLocks::default(),
            config,
        }
    }

    pub async fn check(&self, link: &Link, trigger: Trigger) -> StoreResult<()> {
        let (began_at, settings) = (self.context.now(), &link.settings);
        let status = link.status(began_at);
        if !can_answer(status) {
            return Ok(());
        }
        let is_trusted = self.screener.scores.is_trusted(link.authors().latest()).await?;
        // The page of a link that is paused or has not started may well be down on purpose.
        let is_idle = trigger == Trigger::Schedule && status != Status::Active;
        let is_watched = settings.exemption().is_none() && !is_idle;
        if trigger == Trigger::Write && !is_watched {
            self.directory.forget_health(&[link.id]).await?;
            self.diversions.set(link.id, Vec::new()).await;
        }
        let mut targets = if is_watched { settings.watched_destinations() } else { Vec::new() };
        let watched = targets.len();
        let template = settings.extra.path_template.as_ref().map(|it| it.as_destination());
        for to in
            settings.destinations().filter(|to| !is_trusted && to.is_web() && Some(*to) != template)
        {
            targets.extend((!targets.contains(&to)).then_some(to));
        }
        if targets.is_empty() {
            return Ok(());
        }

        self.screener.blocklists.loaded().await?;
        let manner = Manner {
            // Otherwise a stranger could keep the scan out with two lines of text.
            obeys_robots: is_trusted,
            is_by_hand: trigger == Trigger::ByHand,
            asks_services: matches!(trigger, Trigger::Write | Trigger::ByHand),
            scans: true,
        };
        let fetches = Vec::from_iter(targets.into_iter().map(|to| self.fetch(to, manner)));
        let fetched: Vec<_> = stream::iter(fetches).buffered(DESTINATIONS_AT_ONCE).collect().await;
        let listed = Vec::from_iter(fetched.iter().filter_map(|(_, it)| it.finding.as_ref()));
        self.restrict(link, &listed).await?;

        let page = fetched[..watched].first().and_then(|(_, first)| first.page.as_ref());
        let page = page.filter(|_| listed.is_empty());
        if matches!(trigger, Trigger::Write | Trigger::ByHand)
            && let Some(title) =
                page.and_then(|page| page.title.as_ref().or(page.card_title.as_ref()))
            && let Ok(Some(title)) = Label::title(title)
        {
            self.links.offer_title(link, &title).await?;
        }
        let old = self.health.records([link].into_iter()).await?.remove(&link.id);
        let icon = match (old.and_then(|old| old.icon), page) {
            (None, Some(page)) => self.pictures.icon(&self.fetcher, page.icon.as_ref()).await?,
            (known, _) => known,
        };
        self.record(link, trigger, Findings { began_at, fetched, watched, icon }).await
    }

    async fn fetch<'a>(&self, to: &'a Destination, manner: Manner) -> (&'a Destination, Fetched) {
        let fetched = self.fetcher.fetch(to, manner).await;
        let checks = &self.context.metrics.safety.destination_checks;
        match fetched.verdict {
            Verdict::Works => checks.ok.inc(),
            Verdict::Unclear => checks.unsure.inc(),
            Verdict::Fails => checks.failed.inc(),
        };
        (to, fetched)
    }

    async fn restrict(&self, fetched: &Link, findings: &[&Restriction]) -> StoreResult<()> {
        let decide_on = |link: &Link| {
            let is_same = link.settings.destinations().eq(fetched.settings.destinations());
            let impose = |safety: &mut Safety| {
                findings.iter().for_each(|&finding| safety.impose(finding.clone()));
            };
            Decision::if_any(link, "", impose).filter(|_| is_same)
        };
        if decide_on(fetched).is_some() {
            self.links.decide(&fetched.key, None, decide_on).await?;
        }
        Ok(())
    }

    async fn record(
        &self,
        fetched: &Link,
        trigger: Trigger,
        findings: Findings<'_>,
    ) -> StoreResult<()> {
        let Findings { began_at, watched, icon, .. } = findings;
        let _guard = self.recording.lock(fetched.id).await?;
        let fingerprint = self.health.fingerprint(fetched);
        let link = self.links.entry_behind(&fetched.key).await?.and_then(Entry::into_link);
        let Some(link) = link.filter(|link| self.health.fingerprint(link) == fingerprint) else {
            return Ok(());
        };
        let old = self.health.records([&link].into_iter()).await?.remove(&link.id);
        // Two checks that overlap have seen one failure, and not two.
        let is_repeat = old.as_ref().is_some_and(|old| old.checked_at > began_at);
        let mut record = old.unwrap_or_else(|| Record::new(&link, fingerprint));
        let (now, mut jobs) = (time::whole_microseconds(self.context.now()), Vec::new());
        (record.icon, record.checked_at) = (icon.or(record.icon), now);

        let watched = &findings.fetched[..watched];
        if let Some((to, worst)) = watched.iter().rev().max_by_key(|(_, it)| it.verdict)
            && (!is_repeat || trigger == Trigger::ByHand)
        {
            let detail = match watched.len() > 1 && worst.verdict != Verdict::Works {
                true => format!("{:.200}: {}", to.as_str(), worst.detail),
                false => worst.detail.clone(),
            };
            let has_broken = record.add(worst.verdict, detail, now);
            if worst.verdict == Verdict::Fails {
                jobs = self.after_failure(&link, &mut record, has_broken).await?;
            }
        }
        let diverts =
            record.state == State::Broken && link.settings.extra.fallback_for_broken().is_some();
        let failing = watched.iter().filter(|(_, it)| diverts && it.verdict == Verdict::Fails);
        record.diverted = failing.map(|(to, _)| self.diversions.hash(to.as_str())).collect();

        let rescans = if let Trigger::Rescan(count) = trigger { count } else { 0 };
        if findings.fetched.iter().any(|(_, it)| it.is_unscanned)
            && trigger != Trigger::Schedule
            && rescans < MAX_RESCANS
            && record.failures == 0
        {
            let delay = RESCAN_BACKOFF.delay(rescans);
            jobs.push(queue::job(&self.queue, &link, Trigger::Rescan(rescans + 1), delay));
        }
        self.directory.put_health(&record, &jobs).await?;
        self.diversions.set(link.id, record.diverted).await;
        Ok(())
    }

    /// Returns the job that confirms the failure, or else those that tell the link's workspace.
    async fn after_failure(
        &self,
        link: &Link,
        record: &mut Record,
        has_broken: bool,
    ) -> StoreResult<Vec<Job>> {
        let mut view = self.links.view_with_clicks(link.clone()).await;
        record.clicks_before = record.clicks_before.or(view.clicks);
        if record.failures < FAILURES_TO_BREAK {
            let delay = REPEAT_AFTER_FAILURE.min(self.config.every);
            return Ok(vec![queue::job(&self.queue, link, Trigger::Schedule, delay)]);
        }
        if !has_broken {
            return Ok(Vec::new());
        }
        view.health = self.health.of(link, Some(record), view.clicks);
        let mut jobs = self.events.of_broken_link(view);
        if let Some(mail) = &self.mail {
            jobs.extend(mail.jobs_for(link).await?);
        }
        Ok(jobs)
    }
}
