//! The server's dealings with the operating system: logs, signals and open files.

use std::io::{self, IsTerminal};

use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::settings::{LogFormat, Settings};

/// File descriptors kept for the databases, and for connections that are being refused.
const SPARE_FILES: usize = 160;

pub fn start_logging(settings: &Settings) {
    let logs = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_max_level(settings.log_level)
        .with_target(false)
        // Reporting a failed write would panic, and the log may be on the disk that is full.
        .log_internal_errors(false);
    // Dependencies log only warnings: drivers are noisy at `info`, and may log query values at
    // `debug`.
    let sources = Targets::new().with_default(Level::WARN).with_target("hopwell", Level::TRACE);
    match settings.log_format {
        LogFormat::Text => logs.with_ansi(io::stderr().is_terminal()).finish().with(sources).init(),
        LogFormat::Json => logs.json().flatten_event(true).finish().with(sources).init(),
    }
}

/// systemd names the journal's stream in this variable, which other processes can inherit.
#[cfg(unix)]
pub(super) fn prints_to_the_journal() -> bool {
    use std::{
        env,
        fs::File,
        os::{fd::AsFd, unix::fs::MetadataExt},
    };

    let output = io::stdout().as_fd().try_clone_to_owned().and_then(|fd| File::from(fd).metadata());
    output.is_ok_and(|it| env::var("JOURNAL_STREAM") == Ok(format!("{}:{}", it.dev(), it.ino())))
}

#[cfg(windows)]
pub(super) fn prints_to_the_journal() -> bool {
    false
}

/// Raises the limit on open files, and returns how many of the wanted connections fit under it.
pub(super) fn allow_connections(wanted: usize) -> usize {
    match rlimit::increase_nofile_limit((wanted + SPARE_FILES) as u64) {
        Ok(files) => (files as usize).saturating_sub(SPARE_FILES).clamp(1, wanted),
        Err(_) => wanted,
    }
}

#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    // By default SIGXFSZ kills a process whose file reaches the size limit. With a handler, the
    // write fails instead, as on a full disk.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
