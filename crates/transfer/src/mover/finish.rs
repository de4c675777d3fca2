//! The last pass, for which the source's writes are paused.

use std::{pin::pin, time::Duration};

use hopwell_core::ports::Record;
use tokio::time::{Instant, sleep};

use super::Mover;
use crate::{
    Checksum, MoveError, Result, Stage,
    copyable::Receipt,
    journal::{Journal, PAUSE_LIFETIME},
    retry::retry,
};

const RENEWALS_PER_LIFETIME: u32 = 8;

#[derive(Debug)]
pub struct Finished {
    /// Of the links and tombstones.
    pub checksum: Checksum,
    /// `None` if only the links have moved.
    pub clicks: Option<u64>,
    /// From the first refused write until servers could start on the target.
    pub last_pass: Duration,
}

impl Mover {
    /// Copies, and then leaves the source frozen and the target ready for servers. If it fails or
    /// `stop` comes first, the error says whether the source takes writes.
    pub async fn finish(&mut self, stop: impl Future<Output = ()>) -> Result<Finished> {
        let error = match self.try_to_finish(stop).await {
            Ok(finished) => return Ok(finished),
            Err(error @ MoveError::MovedElsewhere(_)) => return Err(error),
            Err(error) => Box::new(error),
        };
        Err(match self.source.resume().await {
            Ok(true) => MoveError::Resumed(error),
            Ok(false) | Err(_) => MoveError::MaybePaused(error),
        })
    }

    async fn try_to_finish(&mut self, stop: impl Future<Output = ()>) -> Result<Finished> {
        let mut stop = pin!(stop);
        let clicks = tokio::select! {
            biased;
            () = &mut stop => return Err(MoveError::Interrupted),
            ready = self.get_ready() => ready?,
        };
        let (journal, began) = (self.source.journal.clone(), Instant::now());
        // Neither this nor the seal may be given up halfway, or it could take effect later.
        retry(|| journal.pause()).await?;
        self.progress.begin(Stage::Paused, None);
        tokio::select! {
            biased;
            () = stop => return Err(MoveError::Interrupted),
            () = keep_paused(&*journal) => return Err(MoveError::Lapsed),
            done = self.last_pass() => done?,
        }
        self.seal().await?;
        Ok(Finished { checksum: self.checksum, clicks, last_pass: began.elapsed() })
    }

    /// Everything whose work grows with the number of links.
    async fn get_ready(&mut self) -> Result<Option<u64>> {
        self.copy().await?;
        let Some(rest) = &self.target.rest else { return Ok(None) };
        let clicks = rest.finish_clicks(&*self.progress).await?;
        self.come_close().await.map(|()| Some(clicks))
    }

    async fn last_pass(&mut self) -> Result<()> {
        self.target.must_be_held_for(self.plan.id).await?;
        self.catch_up::<Record>().await?;
        self.catch_up::<Receipt>().await?;
        if let Some(rest) = &self.target.rest {
            rest.copy_directory().await?;
        }
        Ok(())
    }

    /// The source first: if this is killed in between, neither side takes writes, never both.
    async fn seal(&mut self) -> Result<()> {
        if !retry(|| self.source.journal.seal()).await? {
            return Err(MoveError::Lapsed);
        }
        self.has_moved = true;
        self.target.release(self.plan.id).await
    }
}

/// Ends only if the pause has lapsed.
async fn keep_paused(journal: &dyn Journal) {
    loop {
        sleep(PAUSE_LIFETIME / RENEWALS_PER_LIFETIME).await;
        if journal.prolong().await == Ok(false) {
            return;
        }
    }
}
