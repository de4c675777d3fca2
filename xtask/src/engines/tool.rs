//! Programs that run to their end, without a word on our standard output.

use std::{
    env,
    ffi::OsStr,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use hopwell_testkit::engines::user_id;

const TAIL_LINES: usize = 30;

/// Gives the command's standard output, or an error with the end of all that it wrote.
pub fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output =
        command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {program}"))?;
    ensure!(
        output.status.success(),
        "{program} ended with {}\n{}",
        output.status,
        tail(&[output.stdout, output.stderr].concat())
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A client that is stopped if it hangs, as it may on a server that is still starting.
pub fn client(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.arg("30").arg(program);
    command
}

/// Returns `env` run as root, to which the caller adds variables and a program.
pub fn env_as_root() -> Command {
    let mut command = Command::new(if user_id() == 0 { "env" } else { "sudo" });
    command.args((user_id() != 0).then_some("env"));
    command
}

/// Looks on `PATH`, and in the directory that Debian keeps off an ordinary user's.
pub fn find(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let dirs = env::split_paths(&path).chain(["/usr/sbin".into()]);
    dirs.map(|dir| dir.join(program)).find(|file| file.is_file())
}

pub fn tail(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
}
