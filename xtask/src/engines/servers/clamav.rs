//! ClamAV's daemon is only installed: a test starts its own.

use std::path::PathBuf;

use anyhow::Result;

use crate::engines::{Engine, install, state};

pub(super) static ENGINE: Engine = Engine {
    names: &["clamav"],
    follows: None,
    // Debian's package would start a daemon of its own, and download signatures for it.
    install: || {
        install::debian(&["libclamav12", "libcurl4", "libsystemd0"])?;
        install::program_alone("clamav-daemon", &program()?)
    },
    start: |_| Ok(vec![format!("file://{}", program()?.display())]),
};

fn program() -> Result<PathBuf> {
    Ok(state::cache_dir()?.join("clamd"))
}
