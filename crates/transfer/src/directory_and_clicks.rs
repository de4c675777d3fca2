//! Copies the directory, the ids and the clicks, which go with the links from SQLite to PostgreSQL.

mod directory;
mod tables;

use std::sync::Arc;

use hopwell_postgres::{
    clicks::{CopyError, PostgresClicks, copy_clicks, discard_copy, verify_clicks},
    pool::Pool,
};

use crate::{Progress, Result, Stage, TransferError, retry::retry, source::DataDir};

pub(crate) struct DirectoryAndClicks {
    pub from: Arc<DataDir>,
    pub to: Pool,
    pub to_clicks: PostgresClicks,
    /// The target's URL, for messages.
    pub url: String,
}

impl DirectoryAndClicks {
    pub async fn copy_directory(&self) -> Result<()> {
        directory::copy(&self.from.main, &self.to).await
    }

    /// Copies the clicks that differ. It may miss the latest, since the source still takes clicks.
    pub async fn copy_clicks(&self, progress: &dyn Progress) -> Result<()> {
        let Some(from) = &self.from.clicks else { return Ok(()) };
        progress.begin(Stage::Clicks, None);
        let copied = copy_clicks(from, &self.to_clicks, |done| progress.set_done(done.links_seen));
        copied.await.map(drop).map_err(|error| self.failure(error))
    }

    /// Freezes, copies and verifies the clicks, and returns their number. Later clicks wait in the
    /// server's spool, so writes need not be paused for this.
    pub async fn finish_clicks(&self, progress: &dyn Progress) -> Result<u64> {
        let Some(from) = &self.from.clicks else { return Ok(0) };
        retry(|| from.freeze()).await?;
        progress.begin(Stage::ClicksFrozen, None);
        self.copy_clicks(progress).await?;
        progress.begin(Stage::VerifyingClicks, None);
        let verified = retry(|| verify_clicks(from, &self.to_clicks)).await?;
        if !verified.is_equal() {
            discard_copy(&self.to_clicks).await.map_err(|error| self.failure(error))?;
            return Err(TransferError::Mismatch("the clicks".into()));
        }
        Ok(verified.target.clicks)
    }

    fn failure(&self, error: CopyError) -> TransferError {
        match error {
            CopyError::TargetInUse => TransferError::InUse(self.url.clone()),
            CopyError::Store(error) => error.into(),
        }
    }
}
