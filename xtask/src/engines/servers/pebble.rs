//! Pebble and its DNS server are only installed: a test starts its own.

use anyhow::Context;

use crate::engines::{Engine, install, tool};

const PACKAGE: &str = "pebble";

pub(super) static ENGINE: Engine = Engine {
    names: &[PACKAGE],
    follows: None,
    install: || install::program("pebble-challtestsrv", PACKAGE),
    start: |_| {
        let program = tool::find("pebble-challtestsrv").context("it is not installed")?;
        Ok(vec![format!("file://{}", program.with_file_name("").display())])
    },
};
