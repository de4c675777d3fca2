//! What goes with the links from SQLite to PostgreSQL: the directory, the ids and the clicks.

mod directory;
mod tables;

use std::sync::Arc;

use hopwell_postgres::clicks::{
    CopyError, PostgresClicks, copy_clicks, discard_copy, verify_clicks,
};
use hopwell_postgres::pool::Pool;

use crate::{MoveError, Progress, Result, Stage, retry::retry, source::DataDir};

pub(crate) struct DirectoryAndClicks {
    pub from: Arc<DataDir>,
    pub to: Pool,
    pub to_clicks: PostgresClicks,
    /// The target's.
    pub name: String,
}

impl DirectoryAndClicks {
    pub async fn copy_directory(&self) -> Result<()> {
        directory::copy(&self.from.main, &self.to).await
    }

    /// Moves what differs. It may miss the latest clicks.
    pub async fn copy_clicks(&self, progress: &dyn Progress) -> Result<()> {
        let Some(from) = &self.from.clicks else { return Ok(()) };
        progress.begin(Stage::Clicks, None);
        let copied = copy_clicks(from, &self.to_clicks, |done| progress.reach(done.links_seen));
        copied.await.map(drop).map_err(|error| self.failure(error))
    }

    /// Freezes the clicks, copies and verifies them, and says how many they are. Later ones wait in
    /// the server's spool, so no write need be paused for this.
    pub async fn finish_clicks(&self, progress: &dyn Progress) -> Result<u64> {
        let Some(from) = &self.from.clicks else { return Ok(0) };
        retry(|| from.freeze()).await?;
        progress.begin(Stage::ClicksFrozen, None);
        self.copy_clicks(progress).await?;
        progress.begin(Stage::VerifyingClicks, None);
        let verified = retry(|| verify_clicks(from, &self.to_clicks)).await?;
        if !verified.is_equal() {
            discard_copy(&self.to_clicks).await.map_err(|error| self.failure(error))?;
            return Err(MoveError::Differs("the clicks".into()));
        }
        Ok(verified.target.clicks)
    }

    fn failure(&self, error: CopyError) -> MoveError {
        match error {
            CopyError::TargetInUse => MoveError::InUse(self.name.clone()),
            CopyError::Store(error) => error.into(),
        }
    }
}
