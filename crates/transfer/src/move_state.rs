//! What a server must know of a move before it starts.

use hopwell_postgres::pool::Pool;
use hopwell_sqlite::transfer;

use crate::{
    Result,
    journal::{Journal, Plan},
    postgres::{PostgresJournal, arrival},
    sqlite::SqliteJournal,
    target::Holding,
};

/// A store is named by its URL without credentials or options.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MoveState {
    NeverMoved,
    /// No server may use that store yet.
    BeingCopiedTo(String),
    /// The source is stale, and refuses writes.
    MovedTo(String),
}

/// Whether the database holds the copy that was made of this directory.
pub async fn is_copy_of(database: &Pool, data_dir: &transfer::Source) -> Result<bool> {
    let Some(departure) = SqliteJournal(data_dir.clone()).departure().await? else {
        return Ok(false);
    };
    let ours = Plan::from_stored(&departure.plan)?.id;
    Ok(matches!(arrival::holding(database).await?, Holding::Copy { id, .. } if id == ours))
}

impl MoveState {
    pub async fn of_links_in(database: &Pool) -> Result<Self> {
        Self::by(&PostgresJournal(database.clone())).await
    }

    pub async fn of_deployment_in(data_dir: &transfer::Source) -> Result<Self> {
        Self::by(&SqliteJournal(data_dir.clone())).await
    }

    async fn by(journal: &dyn Journal) -> Result<Self> {
        let Some(departure) = journal.departure().await? else { return Ok(Self::NeverMoved) };
        let target = Plan::from_stored(&departure.plan)?.target;
        Ok(match departure.moved_at {
            Some(_) => Self::MovedTo(target),
            None => Self::BeingCopiedTo(target),
        })
    }
}
