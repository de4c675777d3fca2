//! `hopwell admin backup` and `hopwell admin restore`.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use clap::{Args, ValueHint, value_parser};
use hopwell_core::{LinkKey, ports::BackupKind, time::Clock};
use hopwell_sqlite::backup::{self, BackupError, DamagedLinks, Restored};
use jiff::Timestamp;

use crate::{
    backends::{BackupLocation, location_note},
    clock::SystemClock,
    output,
    serve::stop_signal,
    settings::Settings,
};

/// This is more ids than any deployment uses, and far below the largest id that can be stored.
pub(super) const MAX_SKIPPED_IDS: u64 = 1_000_000_000_000_000;

#[derive(Args)]
pub(super) struct Backup {
    /// A new file, or a directory or s3://BUCKET/PREFIX for a dated one; by default backup_dir, or
    /// the current directory if that is none
    #[arg(value_hint = ValueHint::AnyPath)]
    path: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Restore {
    /// The backup: a file, or s3://BUCKET/PREFIX/FILE
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Move any data that is in data_dir into a subdirectory, and go on
    #[arg(long)]
    force: bool,
    /// Skip this many ids, in place of the number that follows from the backup's age
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..=MAX_SKIPPED_IDS))]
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
        Ok(output::line(file)?)
    }

    async fn take(self, settings: &Settings) -> Result<(String, u64)> {
        let (data_dir, now) = (&settings.data_dir, SystemClock.now());
        if let (None, Some(location)) = (&self.path, settings.backup_location()) {
            let taken = location.store(data_dir)?.take(BackupKind::Manual, now).await?;
            return Ok((location.name_of(&taken.name), taken.bytes));
        }
        let path = self.path.as_deref().unwrap_or(Path::new("."));
        location(path, settings)?.take(data_dir, now).await
    }
}

impl Restore {
    pub fn run(self, settings: &Settings) -> Result<()> {
        // An S3 download has its own runtime, which cannot be driven from an async task.
        tokio::task::block_in_place(|| self.run_blocking(settings))
    }

    fn run_blocking(self, settings: &Settings) -> Result<()> {
        let Self { file, force, skip_ids, check } = self;
        let file = &*location(&file, settings)?.source()?;
        if check {
            let (taken_at, damaged) = backup::check(file)?;
            if let Some(damaged) = describe_damage(&damaged) {
                bail!("{} has {damaged}; the rest of it can be restored", file.name().display());
            }
            let (name, taken) = (file.name().display(), when(taken_at));
            return Ok(output::line(format!("{name} is sound. It was taken {taken}."))?);
        }
        settings.must_allow_backups()?;
        let data_dir = &settings.data_dir;
        let Restored { taken_at, skipped, replaced, is_noted, damaged } =
            backup::Restore { file, data_dir, force, skip_ids }.run(&SystemClock)?;
        location_note::forget_database(data_dir)?;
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
            settings.length_policy()?.length_for(skipped.end),
        ))?;
        if let Some(damaged) = describe_damage(&damaged) {
            output::line(format!("It has {damaged}. Delete them, or restore an earlier backup."))?;
        }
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

/// Parses the argument here and not in clap, whose error would quote the URL with its credentials.
fn location(argument: &Path, settings: &Settings) -> Result<BackupLocation> {
    let location = BackupLocation::new(argument).context("bad URL")?;
    Ok(location.completed_by(settings.backup_location().as_ref()))
}

fn describe_damage(DamagedLinks { count, keys }: &DamagedLinks) -> Option<String> {
    let names = keys.iter().map(LinkKey::name).map(|name| format!("{name:?}"));
    let names = names.chain((*count > keys.len()).then(|| "…".into())).collect::<Vec<_>>();
    let links = if *count == 1 { "link" } else { "links" };
    (*count > 0).then(|| format!("{count} damaged {links} ({})", names.join(", ")))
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
