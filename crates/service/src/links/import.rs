//! Importing a file of links.
//!
//! The file is read twice: once to validate it as a whole, and once to process its rows in batches.
//! If rows depend on each other, there are further passes. Every write is put-if-absent, so
//! importing the file again finishes an import that crashed.

mod aliases;
mod batch;
mod chains;
mod codeless;
mod drafts;
mod external_ids;
mod go_links;
mod notes;
mod outcome;
mod placement;
mod source;
mod tombstones;

use std::{fs::File, sync::Arc};

use batch::ImportRun;
use drafts::Drafter;
use hopwell_core::{
    AuditAction, Domain, OwnerId,
    ports::{Analytics, LinkStore, StoreError, StoreResult},
};
use hopwell_exchange::Hints;
pub use outcome::{ImportOutcome, MAX_PROBLEMS, Sample};
use source::Source;
use tokio::{
    sync::{Semaphore, mpsc, watch},
    task::spawn_blocking,
};

use super::{Links, rate_limits::RateLimits, validation, writer::Writer};
use crate::{
    Context, Error, PlaceSource, Result, Wiring,
    accounts::{Accounts, Author, Caller},
    audit::Recorder,
    domains::DomainTable,
    mint::Minter,
    resolve::Resolver,
    safety::Screener,
};

/// Further imports wait, which bounds their total memory.
const IMPORTS_AT_ONCE: usize = 2;
/// An import yields regularly, because redirects run on the same threads.
const ROWS_BETWEEN_YIELDS: u64 = 32;

#[derive(Clone, Default)]
pub struct ImportRequest {
    pub hints: Hints,
    /// `None` keeps each link on its own host, if that is a domain of this server.
    pub domain: Option<Domain>,
    pub dry_run: bool,
    /// `None` means the caller's default workspace.
    pub owner: Option<OwnerId>,
}

impl ImportRequest {
    fn owner(&self, caller: &Caller) -> OwnerId {
        self.owner.unwrap_or(caller.default_workspace())
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub done: u64,
    /// `None` until the first pass over the file has ended.
    pub rows: Option<u64>,
}

pub struct Importer {
    context: Arc<Context>,
    store: Arc<dyn LinkStore>,
    analytics: Arc<dyn Analytics>,
    domains: Arc<DomainTable>,
    accounts: Arc<Accounts>,
    audit: Arc<Recorder>,
    resolver: Arc<Resolver>,
    minter: Arc<Minter>,
    screener: Arc<Screener>,
    rate_limits: Arc<RateLimits>,
    writer: Writer,
    knows_countries: bool,
    slots: Semaphore,
}

impl Importer {
    pub(crate) fn new(wiring: &Wiring, links: &Links) -> Arc<Self> {
        Arc::new(Self {
            context: links.context.clone(),
            store: links.store.clone(),
            analytics: links.analytics.clone(),
            domains: links.domains.clone(),
            accounts: links.accounts.clone(),
            audit: links.audit.clone(),
            resolver: links.resolver.clone(),
            minter: links.minter.clone(),
            screener: links.screener.clone(),
            rate_limits: links.rate_limits.clone(),
            writer: links.writer.clone(),
            knows_countries: PlaceSource::of(&wiring.config) != PlaceSource::Nothing,
            slots: Semaphore::new(IMPORTS_AT_ONCE),
        })
    }

    /// Makes the checks that do not need the file, so that a request can be refused before its
    /// upload.
    pub async fn may_import(&self, caller: &Caller, request: &ImportRequest) -> Result<()> {
        let caller = &self.accounts.begin_write_as(caller).await.map(|(_, caller)| caller)?;
        self.accounts.must_take_links(caller, request.owner(caller)).await?;
        if let Some(domain) = &request.domain {
            validation::check_domain(&self.domains, domain)?;
            validation::check_reservation(&self.domains, domain, Some(request.owner(caller)))?;
        }
        if caller.must_be_admin().is_ok() {
            return Ok(());
        }
        self.rate_limits.charge_creates(&Author::User(caller.clone()), 0).await
    }

    /// Stops after the current batch if the receiver of `progress` is dropped.
    pub async fn import(
        self: &Arc<Self>,
        caller: Caller,
        file: File,
        request: ImportRequest,
        progress: watch::Sender<Progress>,
    ) -> Result<ImportOutcome> {
        let this = self.clone();
        let task = self.context.background.to_completion(async move {
            // Stop waiting if the client disconnects, so that its file does not stay on disk.
            let _permit = tokio::select! {
                permit = this.slots.acquire() => Some(permit),
                () = progress.closed() => None,
            };
            this.check_not_cancelled(&progress)?;
            // An earlier import may have used up the caller's rate limit meanwhile.
            this.may_import(&caller, &request).await?;
            this.audit.charge(&caller).await?;
            this.import_rows(caller, file, request, &progress).await
        });
        task.await.map_err(StoreError::unavailable)?
    }

    async fn import_rows(
        &self,
        caller: Caller,
        file: File,
        request: ImportRequest,
        progress: &watch::Sender<Progress>,
    ) -> Result<ImportOutcome> {
        let hints = Hints { now: self.context.now(), ..request.hints.clone() };
        let source = Source::open(file, hints).await?;
        let survey = source.survey.clone();
        let mut drafter = Drafter::new(self, caller.clone(), &request, &source).await?;
        progress.send_modify(|progress| progress.rows = Some(survey.rows()));

        let (sender, mut batches) = mpsc::channel(1);
        let reader = spawn_blocking(move || source.send_in_batches(&sender));
        let mut next = async || match batches.recv().await {
            Some(rows) => drafter.drafts(rows).await.map(Some),
            None => Ok(None),
        };
        let mut run = ImportRun::new(self, caller.clone(), request.dry_run);
        let processed = async {
            let mut waiting = next().await;
            while let Some(drafts) = waiting? {
                self.check_not_cancelled(progress)?;
                let (rows, processed);
                (rows, (processed, waiting)) =
                    (drafts.rows, tokio::join!(run.process(drafts), next()));
                processed?;
                progress.send_modify(|progress| progress.done += rows);
            }
            Ok::<_, Error>(())
        };
        let processed = processed.await.and(run.send_totals().await);
        // An import that broke off is recorded too, since the links that it made stay.
        if !request.dry_run {
            let owner = request.owner(&caller);
            let event = self.audit.event(&caller, AuditAction::LinksImported, owner).within(owner);
            self.audit
                .record(
                    event.with("created", run.outcome.created).with("complete", processed.is_ok()),
                )
                .await;
        }
        processed?;
        reader.await.map_err(StoreError::unavailable)??;

        let ImportRun { outcome, counts, .. } = run;
        let mut notes =
            Vec::from_iter(notes::foreign_hosts(&drafter.foreign_hosts, &self.domains.public_url));
        notes.extend_from_slice(survey.notes());
        notes.extend(counts.notes(self.knows_countries));
        let wait = self.rate_limits.wait_after_import(&caller, outcome.created).await?;
        notes.extend(notes::rate_limit_wait(wait));
        notes.extend(notes::unlisted_warnings(outcome.unlisted_warnings));
        let (columns, ignores_case) = (survey.columns(), survey.ignores_case());
        Ok(ImportOutcome { columns, ignores_case, notes, ..outcome })
    }

    fn check_not_cancelled(&self, progress: &watch::Sender<Progress>) -> StoreResult<()> {
        match progress.is_closed() || self.context.background.stopping.is_cancelled() {
            true => Err(StoreError::unavailable("the import was interrupted; run it again")),
            false => Ok(()),
        }
    }
}
