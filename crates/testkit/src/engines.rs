//! Where tests find the real servers that `cargo xtask engines up` starts.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::{env, fs};

/// Returns the URL of the engine `name`, such as `postgres-tls`: the user's own if its [`variable`]
/// is set, else the one that `cargo xtask engines up` started.
///
/// # Panics
///
/// Panics if there is neither, because a suite must never be skipped silently.
#[track_caller]
pub fn url(name: &str) -> String {
    let started = || fs::read_to_string(url_file(name)).ok();
    match own_url(name).or_else(started) {
        Some(url) => url.trim().to_owned(),
        None => panic!(
            "this test needs {name}: run `cargo xtask engines up {name}`, or set {} to the URL of \
             a server of your own",
            variable(name)
        ),
    }
}

/// The URL of a coordinator, with a path that no other test has.
#[track_caller]
pub fn url_with_own_path(name: &str) -> String {
    let url = url(name);
    let (base, options) = url.split_at(url.find('?').unwrap_or(url.len()));
    format!("{}/{}{options}", base.trim_end_matches('/'), unique("test"))
}

pub fn with_option(url: &str, option: &str) -> String {
    format!("{url}{}{option}", if url.contains('?') { '&' } else { '?' })
}

/// A lower-case name for a test's own database, keyspace or key: `prefix`, `_` and 12 hex digits.
pub fn unique(prefix: &str) -> String {
    // Avoid the thread's random generator, which a test may have seeded.
    let random = RandomState::new().hash_one(std::process::id());
    format!("{}_{:012x}", prefix.to_lowercase(), random >> 16)
}

/// The environment variable that points tests at the user's own server, such as
/// `TEST_POSTGRES_TLS`.
pub fn variable(name: &str) -> String {
    format!("TEST_{}", name.to_uppercase().replace('-', "_"))
}

/// The value of the engine's [`variable`], unless it is unset or empty.
pub fn own_url(name: &str) -> Option<String> {
    env::var(variable(name)).ok().filter(|url| !url.is_empty())
}

/// The file that holds the engine's URL while it is up.
pub fn url_file(name: &str) -> PathBuf {
    state_dir().join(format!("{name}.url"))
}

/// Returns where running engines keep their data: `TEST_ENGINES_DIR`, or a per-user temporary
/// directory. The `postgres` account can reach that even when it cannot read root's home.
pub fn state_dir() -> PathBuf {
    match env::var_os("TEST_ENGINES_DIR") {
        Some(dir) if !dir.is_empty() => dir.into(),
        _ => env::temp_dir().join(format!("hopwell-engines-{}", user_id())),
    }
}

/// The id of the user that this process runs as. Engines need Linux; elsewhere this is `u32::MAX`.
pub fn user_id() -> u32 {
    #[cfg(unix)]
    if let Ok(process) = fs::metadata("/proc/self") {
        return std::os::unix::fs::MetadataExt::uid(&process);
    }
    u32::MAX
}
