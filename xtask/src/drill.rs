//! Suites that are too slow for every change.

use std::process::Command;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::test_all::{cargo_test, on_stores, with_engines};

#[derive(clap::Args)]
pub struct Options {
    /// Which to run; by default all
    names: Vec<Drill>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Drill {
    /// 240,000 clicks through kills of workers, and outages of Kafka and ClickHouse
    Streaming,
    /// The server's own tests, with the clicks in ClickHouse
    Clickhouse,
}

pub fn run(Options { names }: Options) -> Result<()> {
    for drill in if names.is_empty() { Drill::value_variants() } else { &names } {
        let (engines, mut command) = drill.plan();
        with_engines(engines.iter().copied(), || {
            ensure!(command.status()?.success(), "the drill {drill:?} failed");
            Ok(())
        })?;
    }
    Ok(())
}

impl Drill {
    fn plan(self) -> (&'static [&'static str], Command) {
        match self {
            Self::Streaming => {
                let mut command = cargo_test(&["--test", "cluster", "streaming::chaos::"]);
                command.env("TEST_BURST", "20000");
                (&["kafka", "clickhouse", "s3"], command)
            }
            Self::Clickhouse => {
                let mut command = cargo_test(&["--test", "server", "--"]);
                command
                    .env("TEST_BACKENDS", "clickhouse")
                    .args(on_stores::exclusions("clickhouse"));
                (&["clickhouse"], command)
            }
        }
    }
}
