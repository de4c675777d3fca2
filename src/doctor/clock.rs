//! Compares this machine's clock with those of servers that the settings name. No other is asked.

use std::{io, process::Command, time::Duration};

use anyhow::Result;
use hopwell_core::time::Clock;
use jiff::Timestamp;

use super::{Report, in_time};
use crate::{clock::SystemClock, serve, settings::Settings};

const SUBJECT: &str = "Clock";
const ADVICE: &str = "Turn on time synchronisation, for example with `timedatectl set-ntp true`.";
/// An HTTP date has only whole seconds.
const TOLERANCE: Duration = Duration::from_secs(3);
/// From here on, the codes of second factors are refused.
const HARMFUL: Duration = Duration::from_secs(30);

pub(super) async fn check(settings: &Settings, report: &mut Report) -> io::Result<()> {
    let mut differences = Vec::new();
    match serve::authority(settings) {
        Ok(None) => {}
        Ok(Some(authority)) => match difference(async { Ok(authority.time().await?) }).await {
            Ok(difference) => differences.push(("the certificate authority", difference)),
            Err(error) => {
                let directory = &settings.acme_directory;
                report.fail("ACME", format!("{directory} cannot be reached: {error:#}"))?;
            }
        },
        Err(error) => report.fail("ACME", format!("{error:#}"))?,
    }
    #[cfg(feature = "cluster")]
    if let Some(url) = &settings.database {
        // A database that does not answer has been reported already.
        let found = difference(super::engines::postgres_time(url)).await;
        differences.extend(found.map(|difference| ("PostgreSQL", difference)));
    }
    let Some((other, difference)) = differences.into_iter().max_by_key(|it| it.1) else {
        return match is_synchronised() {
            Some(true) => report.ok(SUBJECT, "systemd says that it is synchronised."),
            Some(false) => report.warn(SUBJECT, format!("It is not synchronised. {ADVICE}")),
            None => {
                let now = SystemClock.now();
                report.warn(SUBJECT, format!("It could not be checked. Is it {now:.0} now?"))
            }
        };
    };
    let seconds = difference.as_secs();
    let found = format!("It differs from that of {other} by {seconds} seconds. {ADVICE}");
    match difference {
        _ if difference >= HARMFUL => report.fail(SUBJECT, found),
        _ if difference >= TOLERANCE => report.warn(SUBJECT, found),
        _ => report.ok(SUBJECT, format!("It agrees with that of {other}.")),
    }
}

/// Returns how far the other clock's reading lies outside the time that asking for it took.
async fn difference(read: impl Future<Output = Result<Timestamp>>) -> Result<Duration> {
    let (before, theirs, after) = (SystemClock.now(), in_time(read).await?, SystemClock.now());
    Ok(theirs.duration_since(theirs.max(before).min(after)).unsigned_abs())
}

fn is_synchronised() -> Option<bool> {
    let query = ["show", "--property=NTPSynchronized", "--value"];
    let output = Command::new("timedatectl").args(query).output().ok()?;
    output.status.success().then(|| output.stdout.trim_ascii() == b"yes")
}
