use std::{env, fs, os::unix::fs::symlink, path::Path, process::Command};

use hopwell_testkit::engines;
use tempfile::TempDir;

use crate::server::support::*;

/// A script in a directory of its own. It finds its server in `BASE` and `KEY`.
pub struct Script {
    command: Command,
    dir: TempDir,
}

impl Script {
    pub fn new(name: &str, server: &Caller) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients").join(name);
        fs::copy(source, dir.path().join(name)).unwrap();
        let installed = |engine| engines::url(engine).replace("file://", "");
        let mut command = if name.ends_with(".py") {
            Command::new(installed("python-clients"))
        } else {
            symlink(installed("node-clients"), dir.path().join("node_modules")).unwrap();
            Command::new("node")
        };
        // A proxy in the environment would take the requests away from loopback.
        command.env_clear().env("PATH", env::var_os("PATH").unwrap());
        command.arg(name).current_dir(&dir).env("BASE", &server.base).env("KEY", &server.key);
        Self { command, dir }
    }

    /// Gives it the file `input.json`.
    pub fn input(self, input: &Value) -> Self {
        fs::write(self.dir.path().join("input.json"), input.to_string()).unwrap();
        self
    }

    /// It runs on another thread, since the server may be on this one.
    pub async fn run(self) {
        let Self { mut command, dir: _kept } = self;
        let output = tokio::task::spawn_blocking(move || command.output().unwrap());
        let output = output.await.unwrap();
        let printed = [output.stdout, output.stderr].concat();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&printed));
    }
}
