//! Packages from npm. They are only installed, and a test starts or loads its own.

use std::{fs, process::Command};

use anyhow::Result;

use crate::engines::{Engine, install, state, tool};

const LOCK_FILE: &str = "package-lock.json";

/// `$entry` is the file that tests get, and the others are copied from the package's directory.
macro_rules! package {
    ($name:literal, $entry:literal, [$($file:literal),*]) => {
        Engine {
            names: &[$name],
            follows: None,
            install: || install_package($name, &[$(($file, include_str!(concat!("../../../engines/", $name, "/", $file)))),*]),
            start: |_| Ok(vec![format!("file://{}", state::cache_dir()?.join($name).join($entry).display())]),
        }
    };
}

pub(super) static OIDC_PROVIDER: Engine =
    package!("oidc-provider", "provider.js", ["package.json", "package-lock.json", "provider.js"]);
pub(super) static AXE_CORE: Engine =
    package!("axe-core", "node_modules/axe-core/axe.min.js", ["package.json", "package-lock.json"]);
pub(super) static CLIENTS: Engine =
    package!("node-clients", "node_modules", ["package.json", "package-lock.json"]);

fn install_package(name: &str, files: &[(&str, &str)]) -> Result<()> {
    let cache = state::cache_dir()?;
    let (_lock, dir) = (state::lock(&cache, name)?, cache.join(name));
    fs::create_dir_all(&dir)?;
    files.iter().try_for_each(|(name, text)| fs::write(dir.join(name), text))?;
    let (resolved, wanted) = (dir.join("resolved.json"), fs::read_to_string(dir.join(LOCK_FILE))?);
    if fs::read_to_string(&resolved).is_ok_and(|list| list == wanted) {
        return Ok(());
    }
    install::program("npm", "npm")?;
    eprintln!("installing with npm: {name}");
    let arguments = ["ci", "--ignore-scripts", "--no-audit", "--no-fund"];
    tool::run(Command::new("npm").args(arguments).current_dir(&dir))?;
    Ok(fs::write(resolved, wanted)?)
}
