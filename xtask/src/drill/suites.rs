//! Tests that are too slow for every change.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::test_all::{nextest, on_stores, with_engines};

pub fn streaming() -> Result<()> {
    let mut command = nextest(&["--test", "cluster", "streaming::chaos::"])?;
    run(&["kafka", "clickhouse", "s3"], command.env("TEST_BURST", "20000"))
}

pub fn clickhouse() -> Result<()> {
    let mut command = nextest(&["--test", "server", "--"])?;
    command.env("TEST_BACKENDS", "clickhouse").args(on_stores::exclusions("clickhouse"));
    run(&["clickhouse"], &mut command)
}

fn run(engines: &[&str], tests: &mut Command) -> Result<()> {
    with_engines(engines.iter().copied(), || {
        ensure!(tests.status()?.success(), "a test failed");
        Ok(())
    })
}
