//! Importing a file of links.
//!
//! A thread reads the file twice: once to refuse it as a whole if it must, and once to hand its
//! rows over in batches. Every write is put-if-absent, so a repeat finishes what a crash began.

mod batch;
mod codeless;
mod drafts;
mod outcome;
mod retired;

use std::{fs::File, mem::take, ops::ControlFlow, sync::Arc};

use batch::Run;
use drafts::Drafter;
use hopwell_core::{
    Domain, InvalidValue,
    ports::{StoreError, StoreResult},
};
use hopwell_exchange::{Hints, Row, Survey, Unreadable};
pub use outcome::{ImportOutcome, MOST_PROBLEMS, Sample};
use tokio::{
    sync::{mpsc, watch},
    task::spawn_blocking,
};

use super::{Author, Links};
use crate::{Error, Result, accounts::Caller};

/// Others wait for their turn, which bounds the memory of all.
pub(super) const IMPORTS_AT_ONCE: usize = 2;
/// A batch rewrites much of each index, so larger ones are faster. But other writes wait for one,
/// and five are in memory.
const ROWS_PER_BATCH: usize = 10_000;
const BYTES_PER_BATCH: usize = 4 << 20;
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
        mut file: File,
        request: ImportRequest,
        progress: &watch::Sender<Progress>,
    ) -> Result<ImportOutcome> {
        let hints = request.hints.clone();
        let surveyed = spawn_blocking(move || (hopwell_exchange::survey(&mut file, hints), file));
        let (survey, file) = surveyed.await.map_err(StoreError::unavailable)?;
        let survey = survey.map_err(refusal)?;
        progress.send_modify(|progress| progress.rows = Some(survey.rows()));

        let (columns, mut notes) = (survey.columns(), survey.notes().to_vec());
        let (sender, mut batches) = mpsc::channel(1);
        let reader = spawn_blocking(move || read_in_batches(&survey, file, &sender));
        let mut drafter = Drafter::new(self, caller, &request);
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
        reader.await.map_err(StoreError::unavailable)?.map_err(refusal)?;
        drafter.remarks.retired = run.retired;
        notes.extend(drafter.remarks.in_words(&self.node.config.public_url));
        Ok(ImportOutcome { columns, notes, samples: drafter.remarks.samples, ..run.outcome })
    }

    fn must_go_on(&self, progress: &watch::Sender<Progress>) -> StoreResult<()> {
        match progress.is_closed() || self.node.background.stopping.is_cancelled() {
            true => Err(StoreError::unavailable("the import was interrupted; run it again")),
            false => Ok(()),
        }
    }
}

fn read_in_batches(
    survey: &Survey,
    mut file: File,
    batches: &mpsc::Sender<Vec<Row>>,
) -> Result<(), Unreadable> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    survey.read(&mut file, |row| {
        bytes += row.links.iter().flatten().map(|link| link.settings.bytes()).sum::<usize>();
        bytes += row.meant.as_ref().map_or(0, |(_, address)| address.as_str().len());
        batch.push(row);
        if batch.len() < ROWS_PER_BATCH && bytes < BYTES_PER_BATCH {
            return ControlFlow::Continue(());
        }
        bytes = 0;
        match batches.blocking_send(take(&mut batch)) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    })?;
    let _ = batches.blocking_send(batch);
    Ok(())
}

fn refusal(unreadable: Unreadable) -> Error {
    match unreadable {
        Unreadable::Content(cause) => InvalidValue(cause).into(),
        Unreadable::Io(cause) => StoreError::unavailable(cause).into(),
    }
}
