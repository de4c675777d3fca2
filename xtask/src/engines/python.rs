//! The packages of a `requirements.txt`, in a virtual environment in the cache.

use std::{fs, path::PathBuf, process::Command};

use anyhow::Result;

use super::{install, state, tool};

pub struct Packages {
    pub name: &'static str,
    /// Nothing else is installed, not even what these depend on.
    pub requirements: &'static str,
}

impl Packages {
    /// Installs Python, and the packages unless those of these very requirements are there.
    pub fn install(&self) -> Result<()> {
        let _lock = state::lock(&state::cache_dir()?, self.name)?;
        let dir = self.dir()?;
        let resolved = dir.join("resolved.txt");
        if fs::read_to_string(&resolved).is_ok_and(|list| list == self.requirements) {
            return Ok(());
        }
        // Debian's Python comes without what puts pip into an environment.
        if tool::run(Command::new("python3").args(["-c", "import ensurepip"])).is_err() {
            install::debian(&["python3-venv"])?;
        }
        eprintln!("installing with pip: {}", self.name);
        tool::run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&dir))?;
        fs::write(dir.join("requirements.txt"), self.requirements)?;
        let mut command = self.python()?;
        command.args(["-m", "pip", "install", "--no-deps", "--only-binary=:all:"]);
        tool::run(command.arg("--requirement=requirements.txt").current_dir(&dir))?;
        Ok(fs::write(resolved, self.requirements)?)
    }

    /// The interpreter that finds the packages.
    pub fn python(&self) -> Result<Command> {
        Ok(Command::new(self.dir()?.join("bin/python")))
    }

    fn dir(&self) -> Result<PathBuf> {
        Ok(state::cache_dir()?.join(self.name))
    }
}
