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
    ports::{StoreError, StoreResult},
};
use hopwell_exchange::Hints;
pub use outcome::{ImportOutcome, MAX_PROBLEMS, Sample};
use source::Source;
use tokio::{
    sync::{mpsc, watch},
    task::spawn_blocking,
};

use super::{Author, Links};
use crate::{Error, Result, accounts::Caller};

/// Others wait for their turn, which bounds the memory of all.
pub(super) const IMPORTS_AT_ONCE: usize = 2;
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

impl Links {
    /// Refuses what can be refused before the file has arrived.
    pub async fn may_import(&self, caller: &Caller, request: &ImportRequest) -> Result<()> {
        drop(self.accounts.begin_write(caller).await?);
        request.domain.iter().try_for_each(|domain| self.check_domain(domain))?;
        if caller.must_be_admin().is_ok() {
            return Ok(());
        }
        self.take_tokens(&Author::User(*caller), 0).await
    }

    /// It ends early, after a whole batch, once nobody follows `progress`.
    pub async fn import(
        self: &Arc<Self>,
        caller: Caller,
        file: File,
        request: ImportRequest,
        progress: watch::Sender<Progress>,
    ) -> Result<ImportOutcome> {
        let links = self.clone();
        let task = self.node.background.to_completion(async move {
            // The file of a caller who has left must not stay on disk while it waits.
            let _turn = tokio::select! {
                turn = links.import_turns.acquire() => Some(turn),
                () = progress.closed() => None,
            };
            links.must_go_on(&progress)?;
            // An import that came first may have used up the allowance.
            links.may_import(&caller, &request).await?;
            links.import_rows(caller, file, request, &progress).await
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
        let hints = Hints { now: self.node.clock.now(), ..request.hints.clone() };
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

        let (Run { outcome, counts, .. }, config) = (run, &self.node.config);
        let mut notes = Vec::from_iter(notes::moved(&drafter.foreign_hosts, &config.public_url));
        notes.extend_from_slice(survey.notes());
        notes.extend(counts.in_words(config.places.is_some() || config.countries_from_proxy));
        notes.extend(notes::held_up(self.wait_after_import(&caller, outcome.created).await?));
        notes.extend(notes::unnamed_warnings(outcome.unnamed_warnings));
        let (columns, ignores_case) = (survey.columns(), survey.ignores_case());
        Ok(ImportOutcome { columns, ignores_case, notes, ..outcome })
    }

    fn must_go_on(&self, progress: &watch::Sender<Progress>) -> StoreResult<()> {
        match progress.is_closed() || self.node.background.stopping.is_cancelled() {
            true => Err(StoreError::unavailable("the import was interrupted; run it again")),
            false => Ok(()),
        }
    }
}
