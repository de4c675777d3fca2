//! An engine of a drill's own, which it may kill, freeze and bring back.

use std::fs;

use anyhow::Result;
use hopwell_testkit::engines::state_dir;

use super::{Instance, instance, servers, state};

/// Tells these from the engines that tests share.
const PREFIX: &str = "drill-";

/// It is stopped, and its data removed, when it is dropped.
pub struct Private {
    pub instance: Instance,
    pub url: String,
    name: String,
}

impl Private {
    /// `role` tells several of one engine apart.
    pub fn start(engine: &str, role: &str) -> Result<Self> {
        let engine = servers::named(&[engine])?[0];
        (engine.install)()?;
        Self::with(&format!("{}-{role}", engine.name()), |it| Ok((engine.start)(it)?.remove(0)))
    }

    /// `start` gives its URL.
    pub fn with(name: &str, start: impl FnOnce(&mut Instance) -> Result<String>) -> Result<Self> {
        let name = format!("{PREFIX}{name}");
        state::prepare()?;
        discard(&name)?;
        let mut this = Self { instance: Instance::create(&name)?, url: String::new(), name };
        this.url = start(&mut this.instance)?;
        Ok(this)
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        if let Err(error) = discard(&self.name) {
            eprintln!("{}: {error:#}", self.name);
        }
    }
}

/// Those of drills that were interrupted.
pub(super) fn discard_all() -> Result<()> {
    for file in fs::read_dir(state_dir())? {
        let file = file?.file_name().to_string_lossy().into_owned();
        if let Some(name) = file.strip_suffix(".processes").filter(|it| it.starts_with(PREFIX)) {
            discard(name)?;
        }
    }
    Ok(())
}

fn discard(name: &str) -> Result<()> {
    instance::stop(name)?;
    state::unless_missing(fs::remove_dir_all(instance::dir(name)))?;
    Ok(())
}
