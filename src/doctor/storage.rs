//! Checks the directory, the backups and the disk.

use std::{io, sync::Arc, time::Duration};

use bytesize::ByteSize;
use hopwell_core::{ports::Directory, time::Clock};

use super::{Report, in_time};
use crate::{
    backends::{self, BackupLocation},
    clock::SystemClock,
    settings::Settings,
};

const NEARLY_FULL: ByteSize = ByteSize::mb(100);
const LITTLE_ROOM: ByteSize = ByteSize::gb(1);
const DAY: Duration = Duration::from_secs(86_400);

pub(super) async fn check_directory(
    settings: &Settings,
    report: &mut Report,
) -> io::Result<Option<Arc<dyn Directory>>> {
    let (engine, place) = match &settings.database {
        Some(url) => ("PostgreSQL", url.to_string()),
        None => ("SQLite", settings.absolute_data_dir()),
    };
    let opened = in_time(async {
        backends::location_note::must_be_given(settings)?;
        let directory = backends::open_directory(settings).await?;
        Ok((directory.users().await?.len(), directory))
    });
    match opened.await {
        Ok((0, _)) => report.fail(engine, format!("{place} has no users. Is it the server's?"))?,
        Ok((_, directory)) => {
            return report.ok(engine, format!("{place} can be read.")).map(|()| Some(directory));
        }
        Err(error) => report.fail(engine, format!("{error:#}"))?,
    }
    Ok(None)
}

pub(super) async fn check_backups(settings: &Settings, report: &mut Report) -> io::Result<()> {
    const SUBJECT: &str = "Backups";
    let Some(location) = settings.backup_location() else {
        let advice = match settings.must_allow_backups() {
            Ok(()) => "They are turned off. Set backup_dir.",
            Err(_) => "Hopwell takes none on these engines. Use their own tools, such as pg_dump.",
        };
        return report.warn(SUBJECT, advice);
    };
    let place = location.absolute();
    let found = in_time(async {
        let store = location.store(&settings.data_dir)?;
        let newest = store.list().await?.iter().map(|backup| backup.taken_at).max();
        Ok((newest, store.bytes_short().await.unwrap_or(0)))
    });
    let newest = match found.await {
        Err(error) => return report.fail(SUBJECT, format!("{place} cannot be read: {error:#}")),
        Ok((_, short @ 1..)) => {
            let short = ByteSize(short).display().si();
            return report
                .fail(SUBJECT, format!("Free {short} in {place}, or the next will fail."));
        }
        Ok((newest, _)) => newest,
    };
    let Some(newest) = newest else {
        return report.warn(SUBJECT, format!("{place} has none yet. Run `hopwell admin backup`."));
    };
    let age = Duration::try_from(SystemClock.now().duration_since(newest)).unwrap_or_default();
    let found = format!("The newest in {place} was taken at {newest:.0}.");
    match settings.backup_every {
        Some(every) if age > every.saturating_mul(2).max(DAY) => {
            report.fail(SUBJECT, format!("{found} The server's log says why none is newer."))
        }
        None if age > DAY * 2 => report.warn(SUBJECT, format!("{found} Set backup_every.")),
        _ if is_on_data_disk(&location, settings) => report.warn(
            SUBJECT,
            format!("{found} It is on the same disk as the data, so copy it to another machine."),
        ),
        _ => report.ok(SUBJECT, found),
    }
}

fn is_on_data_disk(location: &BackupLocation, settings: &Settings) -> bool {
    let disk = |dir: &std::path::Path| -> Option<u64> {
        cfg_select! {
            unix => Some(std::os::unix::fs::MetadataExt::dev(&dir.metadata().ok()?)),
            _ => dir.exists().then_some(0),
        }
    };
    matches!(location, BackupLocation::Disk(dir) if disk(dir) == disk(&settings.data_dir))
}

pub(super) fn check_disk(settings: &Settings, report: &mut Report) -> io::Result<()> {
    const SUBJECT: &str = "Disk";
    let dir = settings.absolute_data_dir();
    let disk = match fs4::statvfs(&dir) {
        Ok(disk) => disk,
        Err(error) => return report.fail(SUBJECT, format!("{dir} cannot be used: {error}")),
    };
    let free = ByteSize(disk.available_space());
    let found = format!("{dir} has {} free.", free.display().si());
    let advice = format!("{found} On a full disk no link can be made, and clicks are lost.");
    if free < NEARLY_FULL {
        report.fail(SUBJECT, advice)
    } else if free < LITTLE_ROOM || free.as_u64() < disk.total_space() / 20 {
        report.warn(SUBJECT, advice)
    } else {
        report.ok(SUBJECT, found)
    }
}
