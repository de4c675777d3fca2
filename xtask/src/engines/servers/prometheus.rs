//! Prometheus is only installed: a test starts its own.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::engines::{Engine, install};

const PACKAGE: &str = "prometheus";

pub(super) static ENGINE: Engine = Engine {
    names: &[PACKAGE],
    follows: None,
    // Debian's package would start a server of its own, and conda-forge's has no promtool.
    install: || {
        install::conda_forge(PACKAGE)?;
        install::program_alone(PACKAGE, &programs()?.join("promtool"))
    },
    start: |_| Ok(vec![format!("file://{}", programs()?.display())]),
};

fn programs() -> Result<PathBuf> {
    install::conda_forge_programs(PACKAGE)?.context("it is not installed")
}
