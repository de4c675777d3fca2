//! `hopwell admin backup` and `hopwell admin restore`.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use bytesize::ByteSize;
use clap::{Args, ValueHint, value_parser};
use hopwell_core::{ports::BackupStore, time::Clock};
use hopwell_sqlite::backup::{self, BackupError, BackupFolder, Restored};
use jiff::Timestamp;

use crate::{clock::SystemClock, output, serve::stop_signal, settings::Settings};

/// More than any deployment uses, and far from the largest id that can be stored.
pub(super) const LARGEST_SKIP: u64 = 1_000_000_000_000_000;

#[derive(Args)]
pub(super) struct Backup {
    /// A new file, or a directory for a dated one; by default backup_dir, or else the current one
    #[arg(value_hint = ValueHint::AnyPath)]
    path: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Restore {
    /// The backup
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Move any data that is in data_dir into a subdirectory, and go on
    #[arg(long)]
    force: bool,
    /// Skip this many ids, in place of the number that follows from the backup's age
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..=LARGEST_SKIP))]
    skip_ids: Option<u64>,
    /// Only verify the backup
    #[arg(long, conflicts_with_all = ["force", "skip_ids"])]
    check: bool,
}

impl Backup {
    pub async fn run(self, settings: &Settings) -> Result<()> {
        settings.must_allow_backups()?;
        let stop = stop_signal().context("cannot handle signals")?;
        let (file, bytes) = tokio::select! {
            taken = self.take(settings) => taken?,
            () = stop => return Err(BackupError::Interrupted.into()),
        };
        let size = ByteSize(bytes).display().si();
        eprintln!("Took a backup of {size}. It holds the server's secrets, so keep it private.");
        Ok(output::line(file.display())?)
    }

    async fn take(self, settings: &Settings) -> Result<(PathBuf, u64)> {
        let (data_dir, now) = (settings.data_dir.clone(), SystemClock.now());
        if let (None, Some(dir)) = (&self.path, &settings.backup_dir) {
            let taken = BackupFolder { data_dir, dir: dir.clone() }.take(now).await?;
            return Ok((dir.join(taken.name), taken.bytes));
        }
        let target = self.path.as_deref().unwrap_or(Path::new("."));
        let (file, taken) = backup::take(&data_dir, target, now).await?;
        Ok((file, taken.bytes))
    }
}

impl Restore {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let Self { ref file, force, skip_ids, check } = self;
        if check {
            let taken = when(backup::check(file)?);
            return Ok(output::line(format!(
                "{} is sound. It was taken {taken}.",
                file.display()
            ))?);
        }
        settings.must_allow_backups()?;
        let data_dir = &settings.data_dir;
        let Restored { taken_at, skipped, replaced, is_noted } =
            backup::Restore { file, data_dir, force, skip_ids }.run(&SystemClock)?;
        let taken = when(taken_at);
        output::line(format!("Restored {} from a backup taken {taken}.", data_dir.display()))?;
        if let Some(replaced) = replaced {
            output::line(format!("The data that was there is in {}.", replaced.display()))?;
        }
        output::line(format!(
            "Skipped {} ids, from {} to {}, for the codes issued since. New codes have {} characters.",
            skipped.end - skipped.start,
            skipped.start,
            skipped.end,
            settings.code_length.length_for(skipped.end),
        ))?;
        if !is_noted {
            output::line(
                "No note of this could be left beside the backup. If you restore it again \
                 elsewhere, give a --skip-ids that also covers the links made from now on.",
            )?;
        }
        Ok(output::line(
            "Aliases and imported codes made since are unknown, and can be taken again.\n\
             Later edits, deletes, blocks and revocations of keys are undone; repeat them.",
        )?)
    }
}

fn when(time: Timestamp) -> String {
    match Duration::try_from(SystemClock.now().duration_since(time)) {
        Ok(age) => {
            let age = humantime::format_duration(Duration::from_secs(age.as_secs()));
            format!("at {time:.0} ({age} ago)")
        }
        Err(_) => format!("at {time:.0} (in the future, by this machine's clock)"),
    }
}
