//! `hopwell doctor`, which checks a deployment with the server's own settings.

mod certificates;
mod clock;
#[cfg(feature = "cluster")]
mod engines;
mod public_url;
mod storage;
mod visit;

use std::{fmt::Display, io, time::Duration};

use anyhow::{Context, Result, ensure};
use tokio::time::timeout;

use crate::{
    output,
    settings::{self, Flags, Settings},
};

const TIMEOUT: Duration = Duration::from_secs(10);

pub async fn run(flags: &Flags) -> Result<()> {
    let (settings, mut report) = (Settings::load(flags)?, Report::default());
    for variable in settings::unknown_variables() {
        report.warn("Settings", format!("{variable} is not a setting. Check its spelling."))?;
    }
    let directory = storage::check_directory(&settings, &mut report).await?;
    #[cfg(feature = "cluster")]
    engines::check(&settings, &mut report).await?;
    certificates::check_files(&settings, &mut report)?;
    public_url::check(&settings, directory.as_deref(), &mut report).await?;
    storage::check_backups(&settings, &mut report).await?;
    storage::check_disk(&settings, &mut report)?;
    clock::check(&settings, &mut report).await?;
    ensure!(report.failures == 0, "{} of the checks failed", report.failures);
    Ok(())
}

/// Prints each finding as soon as it is known.
#[derive(Default)]
struct Report {
    failures: usize,
}

impl Report {
    fn ok(&mut self, subject: &str, text: impl Display) -> io::Result<()> {
        print("ok", subject, text)
    }

    /// For what works now, or could not be checked.
    fn warn(&mut self, subject: &str, text: impl Display) -> io::Result<()> {
        print("warn", subject, text)
    }

    fn fail(&mut self, subject: &str, text: impl Display) -> io::Result<()> {
        self.failures += 1;
        print("FAIL", subject, text)
    }
}

fn print(verdict: &str, subject: &str, text: impl Display) -> io::Result<()> {
    output::line(format_args!(
        "{verdict:<5} {subject:<12} {}",
        output::printable(&text.to_string())
    ))
}

async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(TIMEOUT, work).await.ok().context("it did not answer within 10 seconds")?
}
