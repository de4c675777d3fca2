//! Every test in the workspace, those that need real engines included.

pub mod on_stores;

use std::{env, process::Command};

use anyhow::{Context, Result, ensure};
use hopwell_testkit::engines::own_url;

use crate::engines;

/// Targets with `test = false` run only when named.
const ON_ENGINES: [&str; 4] = ["--test", "engines", "--test", "cluster"];
const SERVER: [&str; 2] = ["--test", "server"];
/// Each has a twin on the other link store.
const TWINS: [&str; 3] = ["edge::on_cassandra::", "outages::on_postgres::", "races::on_postgres::"];

#[derive(clap::Args)]
pub struct Options {
    /// Leave out the integration tests that `cargo test` runs, and most repeats of a test on another
    /// store
    #[arg(long)]
    short: bool,
    /// Run only the tests that have one of these in their names
    filter: Vec<String>,
}

pub fn run(options: Options) -> Result<()> {
    let plain: &[&str] = if options.short { &["--lib", "--bins"] } else { &[] };
    // First, so that the compiler and the servers do not compete for memory.
    for targets in [plain, &[&ON_ENGINES[..], &SERVER].concat()] {
        ensure!(cargo_test(targets).arg("--no-run").status()?.success(), "cannot build the tests");
    }

    with_engines(engines::names(), || run_passes(plain, &options))
}

/// Starts those that are neither running nor the user's own, and stops them afterwards.
pub fn with_engines<'a>(
    names: impl Iterator<Item = &'a str>,
    test: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let wanted: Vec<_> = names.filter(|name| own_url(name).is_none()).collect();
    let mut started = Vec::new();
    let tested = engines::up(&wanted, &mut started).and_then(|()| test());
    let stopped = engines::down(&started);
    if let (Err(_), Err(error)) = (&tested, &stopped) {
        eprintln!("{error:#}");
    }
    tested.and(stopped)
}

fn run_passes(plain: &[&str], options: &Options) -> Result<()> {
    let pass = |targets| {
        let mut command = cargo_test(targets);
        command.args(["--no-fail-fast", "--"]).args(&options.filter);
        command
    };
    let is_short = options.short && options.filter.is_empty();
    let mut on_engines = pass(&ON_ENGINES);
    if is_short {
        on_engines.args(TWINS.map(|name| format!("--skip={name}")));
    }
    let mut passes = vec![pass(plain), on_engines];
    for store in on_stores::STORES {
        let mut command = pass(&SERVER);
        command.env("TEST_BACKENDS", store).args(on_stores::exclusions(store));
        if is_short {
            command.args(on_stores::SHORT_LIST);
        }
        passes.push(command);
    }
    let mut passed = true;
    for mut command in passes {
        passed &= command.status().context("cannot run cargo")?.success();
    }
    ensure!(passed, "some tests failed");
    Ok(())
}

pub fn cargo_test(targets: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args(["test", "--workspace", "--features", "hopwell/cluster"]).args(targets);
    // `cargo run` describes xtask in these. Build scripts that watch them would run again, and
    // again at the next plain `cargo test`.
    for (name, _) in env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&*name);
        }
    }
    command
}
