//! Programs from Debian and conda-forge.

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::Once,
};

use anyhow::{Context, Result};

use super::{state, tool};

/// Installs those of the packages that are missing.
pub fn debian(packages: &[&str]) -> Result<()> {
    if packages.iter().all(|package| is_installed(package)) {
        return Ok(());
    }
    let _lock = state::lock(&state::cache_dir()?, "apt")?;
    let missing: Vec<_> = packages.iter().copied().filter(|name| !is_installed(name)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let list = missing.join(" ");
    eprintln!("installing from Debian: {list}");
    update_lists();
    tool::run(apt_get().args(["install", "--yes", "--no-install-recommends"]).args(&missing))
        .with_context(|| format!("cannot install Debian's {list}"))?;
    Ok(())
}

/// Takes one program out of Debian's `package`, without installing the service that comes with it.
pub fn program_alone(package: &str, program: &Path) -> Result<()> {
    if program.exists() {
        return Ok(());
    }
    let (_lock, dir) = (state::lock(&state::cache_dir()?, "apt")?, tempfile::tempdir()?);
    update_lists();
    tool::run(Command::new("apt-get").args(["download", package]).current_dir(&dir))?;
    let file = std::fs::read_dir(&dir)?.next().context("nothing was downloaded")??.path();
    tool::run(Command::new("dpkg-deb").arg("--extract").arg(file).arg(dir.path()))?;
    let name = program.file_name().context("a program has a name")?;
    let copy_from = |folder| std::fs::copy(dir.path().join(folder).join(name), program);
    let copied = copy_from("usr/bin").or_else(|_| copy_from("usr/sbin"));
    copied.map(drop).with_context(|| format!("cannot take {name:?} from Debian's {package}"))
}

fn update_lists() {
    static UPDATE: Once = Once::new();
    UPDATE.call_once(|| {
        // One broken source fails this, though the packages may well come from another.
        if let Err(error) = tool::run(apt_get().arg("update")) {
            eprintln!("cannot update the lists of packages: {error:#}");
        }
    });
}

/// Installs Debian's `package` unless `program` is there from any source.
pub fn program(program: &str, package: &str) -> Result<()> {
    if tool::find(program).is_some() { Ok(()) } else { debian(&[package]) }
}

pub fn java() -> Result<()> {
    program("java", "default-jre-headless")
}

pub fn browser() -> Result<()> {
    if ["chromium", "chromedriver"].iter().all(|program| tool::find(program).is_some()) {
        return Ok(());
    }
    debian(&["chromium", "chromium-driver", "fonts-dejavu-core"])
}

/// Returns the path of cargo-nextest, and first installs it if it is missing.
pub fn nextest() -> Result<PathBuf> {
    const NAME: &str = "cargo-nextest";
    if let Some(program) = tool::find(NAME) {
        return Ok(program);
    }
    conda_forge(NAME)?;
    Ok(conda_forge_programs(NAME)?.context("cargo-nextest was not installed")?.join(NAME))
}

/// Installs the package into the cache with micromamba, unless it is there.
pub fn conda_forge(package: &str) -> Result<()> {
    let cache = state::cache_dir()?;
    let _lock = state::lock(&cache, package)?;
    if conda_forge_programs(package)?.is_some() {
        return Ok(());
    }
    eprintln!("installing from conda-forge: {package}");
    let prefix = cache.join(package);
    state::unless_missing(std::fs::remove_dir_all(&prefix))?;
    let mut command = Command::new("micromamba");
    command.args(["create", "--yes", "--override-channels", "--channel", "conda-forge"]);
    tool::run(command.arg("--prefix").arg(&prefix).arg(package))?;
    Ok(std::fs::write(prefix.join(COMPLETE), "")?)
}

/// The directory of the package's programs, if [`conda_forge`] has installed it.
pub fn conda_forge_programs(package: &str) -> Result<Option<PathBuf>> {
    let prefix = state::cache_dir()?.join(package);
    Ok(prefix.join(COMPLETE).exists().then(|| prefix.join("bin")))
}

/// Returns the `file:` URL of the program that has the name of its conda-forge package.
pub fn conda_forge_program_url(package: &str) -> Result<String> {
    let programs = conda_forge_programs(package)?.context("it is not installed")?;
    Ok(format!("file://{}", programs.join(package).display()))
}

/// Tells a whole installation from one that was interrupted.
const COMPLETE: &str = ".complete";

fn is_installed(package: &str) -> bool {
    let query = ["--show", "--showformat=${db:Status-Status}", package];
    tool::run(Command::new("dpkg-query").args(query)).is_ok_and(|status| status == "installed")
}

fn apt_get() -> Command {
    let mut command = tool::env_as_root();
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=600"]);
    command
}
