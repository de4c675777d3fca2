//! The directories that outlive a command, and careful ways to use files in them.

use std::{
    env,
    fs::{self, DirBuilder, File, Permissions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use hopwell_testkit::engines::{state_dir, user_id};

/// Makes the state directory, or checks the one that is there.
pub fn prepare() -> Result<()> {
    let dir = state_dir();
    // Each crate's tests run in a directory of their own, and the path goes into URLs and settings.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    ensure!(
        dir.is_absolute() && dir.to_string_lossy().chars().all(is_plain),
        "set TEST_ENGINES_DIR to an absolute path of letters, digits and /._- (not {})",
        dir.display()
    );
    if !dir.exists() {
        let created = DirBuilder::new().recursive(true).mode(0o755).create(&dir);
        created.with_context(|| format!("cannot create {}", dir.display()))?;
        // Whatever the umask, the `postgres` account must get through.
        fs::set_permissions(&dir, Permissions::from_mode(0o755))?;
    }
    // Whoever can write here chooses which processes `down` kills.
    let found = fs::symlink_metadata(&dir)?;
    ensure!(
        found.is_dir() && found.uid() == user_id() && found.mode() & 0o002 == 0,
        "{} must be a directory of yours that others cannot write to",
        dir.display()
    );
    Ok(())
}

/// Where downloads are kept, for every checkout.
pub fn cache_dir() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let base = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    let dir = base.context("set XDG_CACHE_HOME or HOME")?.join("hopwell-engines");
    fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    Ok(dir)
}

/// Waits for other threads and commands, and keeps them out until the file is dropped.
pub fn lock(dir: &Path, name: &str) -> Result<File> {
    let path = dir.join(format!("{name}.lock"));
    let file = File::create(&path).with_context(|| format!("cannot create {}", path.display()))?;
    file.lock()?;
    Ok(file)
}

/// Writes a file that only its owner can read, and that nobody sees half written.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let draft = path.with_added_extension("new");
    let mut file =
        File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
    file.write_all(text.as_bytes())?;
    Ok(fs::rename(draft, path)?)
}

pub fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
