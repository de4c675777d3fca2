//! The jars that a `pom.xml` depends on, kept in the cache.

use std::{fs, path::PathBuf, process::Command};

use anyhow::{Context, Result};

use super::{install, state, tool};

pub struct Jars {
    pub name: &'static str,
    pub pom: &'static str,
}

impl Jars {
    /// Installs Java, and downloads the jars unless those of this very `pom.xml` are there.
    pub fn install(&self) -> Result<()> {
        install::java()?;
        let _lock = state::lock(&state::cache_dir()?, self.name)?;
        let dir = self.dir()?;
        let resolved = dir.join("resolved.xml");
        if fs::read_to_string(&resolved).is_ok_and(|pom| pom == self.pom) {
            return Ok(());
        }
        install::program("mvn", "maven")?;
        eprintln!("installing with Maven: {}", self.name);
        state::unless_missing(fs::remove_dir_all(&dir))?;
        fs::create_dir(&dir)?;
        fs::write(dir.join("pom.xml"), self.pom)?;
        let mut command = Command::new("mvn");
        command.args(["--batch-mode", "--quiet", "dependency:copy-dependencies"]);
        tool::run(
            command.args(["-DincludeScope=runtime", "-DoutputDirectory=lib"]).current_dir(&dir),
        )?;
        Ok(fs::write(resolved, self.pom)?)
    }

    pub fn class_path(&self) -> Result<PathBuf> {
        Ok(self.dir()?.join("lib/*"))
    }

    /// The jar of one artifact, in whichever version was resolved.
    pub fn jar(&self, artifact: &str) -> Result<PathBuf> {
        let prefix = format!("{artifact}-");
        let is_version = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
        let mut entries = fs::read_dir(self.dir()?.join("lib"))?.flatten();
        let entry = entries.find(|entry| {
            entry.file_name().to_string_lossy().strip_prefix(&prefix).is_some_and(is_version)
        });
        Ok(entry.with_context(|| format!("{} has no jar of {artifact}", self.name))?.path())
    }

    fn dir(&self) -> Result<PathBuf> {
        Ok(state::cache_dir()?.join(self.name))
    }
}
