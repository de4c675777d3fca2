//! Prometheus is only installed: a test starts its own.

use anyhow::Context;

use crate::engines::{Engine, install};

const PACKAGE: &str = "prometheus";

pub(super) static ENGINE: Engine = Engine {
    names: &[PACKAGE],
    follows: None,
    // Debian's package would start a server of its own.
    install: || install::conda_forge(PACKAGE),
    start: |_| {
        let programs = install::conda_forge_programs(PACKAGE)?.context("it is not installed")?;
        Ok(vec![format!("file://{}", programs.display())])
    },
};
