//! The job in `deploy/flink` is only built, linted and tested: each test starts its own JVM.

use std::{fs, path::PathBuf, process::Command};

use anyhow::{Context, Result};
use hopwell_testkit::flink::Sources;

use crate::engines::{Engine, install, state, tool};

pub(super) static ENGINE: Engine = Engine {
    names: &["flink"],
    follows: None,
    install: build,
    start: |_| Ok(vec![format!("file://{}", dir()?.display())]),
};

fn build() -> Result<()> {
    install::program("javac", "default-jdk-headless")?;
    let (_lock, dir) = (state::lock(&state::cache_dir()?, "flink")?, dir()?);
    if Sources::are_built_in(&dir) {
        return Ok(());
    }
    install::program("mvn", "maven")?;
    eprintln!("building with Maven: deploy/flink");
    state::unless_missing(fs::remove_dir_all(&dir))?;
    Sources::of_checkout()?.copy_to(&dir)?;
    let mut maven = Command::new("mvn");
    maven.args(["--batch-mode", "--quiet", "verify", "dependency:copy-dependencies"]);
    // Flink's own jars, which the job's leaves out.
    maven.args(["-DincludeScope=provided", "-DoutputDirectory=lib"]);
    tool::run(maven.current_dir(&dir)).context("`mvn verify` fails in deploy/flink")?;
    Ok(fs::write(dir.join(Sources::BUILT), "")?)
}

fn dir() -> Result<PathBuf> {
    Ok(state::cache_dir()?.join("flink"))
}
