//! `hopwell admin skip-ids`.

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use hopwell_core::ports::{Issuance, Write};

use super::backups::MAX_SKIPPED_IDS;
use crate::{backends, output, settings::Settings};

#[derive(Args)]
pub(super) struct SkipIds {
    /// How many ids to skip. It must exceed the number that nodes have claimed since the backup
    #[arg(value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_SKIPPED_IDS))]
    count: u64,
}

impl SkipIds {
    /// Raises the id floor. The next node that claims ids moves the coordinator past it.
    pub async fn run(self, settings: &Settings) -> Result<()> {
        let directory = backends::open_directory(settings).await?;
        let from = directory.issuance().await?.map_or(0, |issuance| issuance.floor);
        let (floor, lengths) = (from + self.count, settings.length_policy()?);
        let shortest_length = lengths.length_for(floor);
        let write = directory.record_issuance(from, Issuance { floor, shortest_length }).await?;
        ensure!(write == Write::Applied, "a node has just claimed ids; run this again");
        Ok(output::line(format!(
            "Skipped the ids from {from} to {floor}. New codes have {shortest_length} characters."
        ))?)
    }
}
