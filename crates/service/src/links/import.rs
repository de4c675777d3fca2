//! Importing a file of links.
//!
//! A thread reads the file twice: once to refuse it as a whole if it must, and once to hand its
//! rows over in batches. It reads it ahead as well if rows depend on each other. Every write is
//! put-if-absent, so a repeat finishes what a crash began.

mod batch;
mod chains;
mod codeless;
mod drafts;
mod notes;
mod outcome;
mod placement;
mod retired;
mod source;

use std::{fs::File, sync::Arc};

use batch::Run;
use drafts::Drafter;
use hopwell_core::{
    Domain,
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
    domains::DomainTable,
    mint::Minter,
    resolve::Resolver,
    safety::Screen,
};

/// Others wait for their turn, which bounds the memory of all.
const IMPORTS_AT_ONCE: usize = 2;
/// Redirects share this thread.
const ROWS_BETWEEN_YIELDS: u64 = 32;

#[derive(Clone, Default)]
pub struct ImportRequest {
    pub hints: Hints,
    /// `None` keeps each link on its own host, if that is a domain of this server.
    pub domain: Option<Domain>,
    pub dry_run: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub done: u64,
    /// `None` until the file has been looked through.
    pub rows: Option<u64>,
}

pub struct Importer {
    context: Arc<Context>,
    store: Arc<dyn LinkStore>,
    analytics: Arc<dyn Analytics>,
    domains: Arc<DomainTable>,
    accounts: Arc<Accounts>,
    resolver: Arc<Resolver>,
    minter: Arc<Minter>,
    screen: Arc<Screen>,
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
            resolver: links.resolver.clone(),
            minter: links.minter.clone(),
            screen: links.screen.clone(),
            rate_limits: links.rate_limits.clone(),
            writer: links.writer.clone(),
            knows_countries: PlaceSource::of(&wiring.config) != PlaceSource::Nothing,
            slots: Semaphore::new(IMPORTS_AT_ONCE),
        })
    }

    /// Refuses what can be refused before the file has arrived.
    pub async fn may_import(&self, caller: &Caller, request: &ImportRequest) -> Result<()> {
        drop(self.accounts.begin_write(caller).await?);
        request
            .domain
            .iter()
            .try_for_each(|domain| validation::check_domain(&self.domains, domain))?;
        if caller.must_be_admin().is_ok() {
            return Ok(());
        }
        self.rate_limits.charge_creates(&Author::User(*caller), 0).await
    }

    /// It ends early, after a whole batch, once nobody follows `progress`.
    pub async fn import(
        self: &Arc<Self>,
        caller: Caller,
        file: File,
        request: ImportRequest,
        progress: watch::Sender<Progress>,
    ) -> Result<ImportOutcome> {
        let this = self.clone();
        let task = self.context.background.to_completion(async move {
            // The file of a caller who has left must not stay on disk while it waits.
            let _turn = tokio::select! {
                turn = this.slots.acquire() => Some(turn),
                () = progress.closed() => None,
            };
            this.must_go_on(&progress)?;
            // An import that came first may have used up the allowance.
            this.may_import(&caller, &request).await?;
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
        let mut drafter = Drafter::new(self, caller, &request, &source).await?;
        progress.send_modify(|progress| progress.rows = Some(survey.rows()));

        let (sender, mut batches) = mpsc::channel(1);
        let reader = spawn_blocking(move || source.send_in_batches(&sender));
        let mut next = async || match batches.recv().await {
            Some(rows) => drafter.drafts(rows).await.map(Some),
            None => Ok(None),
        };
        let mut run = Run::new(self, caller, request.dry_run);
        let settled = async {
            let mut waiting = next().await;
            while let Some(drafts) = waiting? {
                self.must_go_on(progress)?;
                let (rows, settled);
                (rows, (settled, waiting)) =
                    (drafts.rows, tokio::join!(run.settle(drafts), next()));
                settled?;
                progress.send_modify(|progress| progress.done += rows);
            }
            Ok::<_, Error>(())
        };
        settled.await.and(run.tell_analytics().await)?;
        reader.await.map_err(StoreError::unavailable)??;

        let Run { outcome, counts, .. } = run;
        let mut notes =
            Vec::from_iter(notes::moved(&drafter.foreign_hosts, &self.domains.public_url));
        notes.extend_from_slice(survey.notes());
        notes.extend(counts.in_words(self.knows_countries));
        notes.extend(notes::held_up(
            self.rate_limits.wait_after_import(&caller, outcome.created).await?,
        ));
        notes.extend(notes::unnamed_warnings(outcome.unnamed_warnings));
        let (columns, ignores_case) = (survey.columns(), survey.ignores_case());
        Ok(ImportOutcome { columns, ignores_case, notes, ..outcome })
    }

    fn must_go_on(&self, progress: &watch::Sender<Progress>) -> StoreResult<()> {
        match progress.is_closed() || self.context.background.stopping.is_cancelled() {
            true => Err(StoreError::unavailable("the import was interrupted; run it again")),
            false => Ok(()),
        }
    }
}
