//! One run of an engine: a directory with its settings, data and logs, and its processes.

use std::{
    fmt::Display,
    fs::{self, DirBuilder, File},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use hopwell_testkit::engines::state_dir;

use super::{process::Process, state, tool};

/// Enough for a JVM on two cores that are also compiling.
const START_DEADLINE: Duration = Duration::from_secs(300);

pub struct Instance {
    pub dir: PathBuf,
    /// The signal that `down` sends. The data is thrown away, so few servers need a gentler one.
    pub stop_signal: &'static str,
    name: String,
    servers: Vec<Server>,
}

struct Server {
    command: Command,
    child: Child,
    process: Process,
    log: PathBuf,
}

impl Instance {
    pub fn create(name: &str) -> Result<Self> {
        let dir = dir(name);
        DirBuilder::new().mode(0o700).create(&dir)?;
        state::write_private(&process_list(name), "")?;
        Ok(Self { dir, stop_signal: "KILL", name: name.into(), servers: Vec::new() })
    }

    /// Writes `template` to a file in the directory, with each `{{key}}` replaced.
    pub fn configure(
        &self,
        file: &str,
        template: &str,
        values: &[(&str, &dyn Display)],
    ) -> Result<PathBuf> {
        let text = values.iter().fold(template.to_owned(), |text, (key, value)| {
            text.replace(&format!("{{{{{key}}}}}"), &value.to_string())
        });
        let path = self.dir.join(file);
        fs::write(&path, text)?;
        Ok(path)
    }

    /// Starts `server`, which must stay in the foreground, so that it outlives this command and
    /// holds neither its terminal nor its pipes. Only the program and its arguments are used.
    pub fn spawn(&mut self, label: &str, server: &Command) -> Result<()> {
        // A child never leads a process group, so `setsid` becomes the server without forking.
        let mut command = Command::new("setsid");
        command.arg(server.get_program()).args(server.get_args()).current_dir(&self.dir);
        self.launch(command, self.dir.join(format!("{label}.log")))
    }

    /// Ends its servers at once, and keeps their data.
    pub fn crash(&mut self) -> Result<()> {
        self.servers.iter().try_for_each(|server| server.process.stop())
    }

    /// Starts them again after a crash, at the same addresses. It does not wait for them.
    pub fn revive(&mut self) -> Result<()> {
        let ended = std::mem::take(&mut self.servers);
        ended.into_iter().try_for_each(|server| self.launch(server.command, server.log))
    }

    pub fn signal(&self, name: &str) -> Result<()> {
        self.servers.iter().try_for_each(|server| server.process.signal(name))
    }

    fn launch(&mut self, mut command: Command, log: PathBuf) -> Result<()> {
        let output = File::create(&log)?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let child = command.spawn().context("cannot run setsid")?;
        let process = Process::identify(child.id(), self.stop_signal)?;
        self.servers.push(Server { command, child, process, log });

        let list: String = self.servers.iter().map(|each| format!("{}\n", each.process)).collect();
        state::write_private(&process_list(&self.name), &list)
    }

    /// Tries `probe` until it succeeds, a server ends, or the deadline passes.
    pub fn wait_until<T>(&mut self, mut probe: impl FnMut() -> Result<T>) -> Result<T> {
        let began = Instant::now();
        loop {
            for Server { child, log, .. } in &mut self.servers {
                if let Some(status) = child.try_wait()? {
                    bail!("the server ended with {status}{}", end_of(log));
                }
            }
            match probe() {
                Ok(answer) => return Ok(answer),
                Err(error) if began.elapsed() > START_DEADLINE => {
                    let logs: String = self.servers.iter().map(|each| end_of(&each.log)).collect();
                    bail!("not ready after {START_DEADLINE:?}: {error:#}{logs}");
                }
                Err(_) => thread::sleep(Duration::from_millis(200)),
            }
        }
    }
}

pub fn dir(name: &str) -> PathBuf {
    state_dir().join(format!("{name}.engine"))
}

/// Also true of an engine that needs no process.
pub fn is_running(name: &str) -> Result<bool> {
    Ok(process_list(name).exists() && processes(name)?.iter().all(Process::is_running))
}

pub fn stop(name: &str) -> Result<()> {
    processes(name)?.iter().try_for_each(Process::stop)?;
    state::unless_missing(fs::remove_file(process_list(name)))?;
    Ok(())
}

/// Outside the engine's directory, which may belong to the server's account.
fn process_list(name: &str) -> PathBuf {
    state_dir().join(format!("{name}.processes"))
}

fn processes(name: &str) -> Result<Vec<Process>> {
    let list = state::unless_missing(fs::read_to_string(process_list(name)))?;
    list.unwrap_or_default().lines().map(str::parse).collect()
}

fn end_of(log: &Path) -> String {
    format!(
        "\n--- the end of {}\n{}",
        log.display(),
        tool::tail(&fs::read(log).unwrap_or_default())
    )
}
