//! A process that a later command can recognise, even after its id has gone to another.

#[cfg(test)]
mod tests;

use std::{
    fmt, fs,
    process::Command,
    str::FromStr,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Error, Result, bail};

use super::tool;

const PATIENCE: Duration = Duration::from_secs(15);

pub struct Process {
    id: u32,
    /// The boot, and the tick since then, in which it started.
    birth: String,
    stop_signal: String,
}

impl Process {
    pub fn identify(id: u32, stop_signal: &str) -> Result<Self> {
        let birth = Status::of(id).context("cannot find the new process in /proc")?.birth;
        Ok(Self { id, birth, stop_signal: stop_signal.to_owned() })
    }

    pub fn is_running(&self) -> bool {
        Status::of(self.id).is_some_and(|status| status.birth == self.birth && !status.ended)
    }

    pub fn signal(&self, name: &str) -> Result<()> {
        // The shell's own `kill`, since a small Debian has no program of that name.
        let kill = ["-c", r#"kill -s "$0" "$1""#, name, &self.id.to_string()];
        tool::run(Command::new("/bin/sh").args(kill)).map(drop)
    }

    pub fn stop(&self) -> Result<()> {
        for signal in [&self.stop_signal, "KILL"] {
            if !self.is_running() {
                return Ok(());
            }
            if let Err(error) = self.signal(signal)
                && self.is_running()
            {
                return Err(error);
            }
            let deadline = Instant::now() + PATIENCE;
            while self.is_running() && Instant::now() < deadline {
                thread::sleep(Duration::from_millis(20));
            }
        }
        if self.is_running() {
            bail!("process {} does not end", self.id);
        }
        Ok(())
    }
}

impl fmt::Display for Process {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {} {}", self.id, self.birth, self.stop_signal)
    }
}

impl FromStr for Process {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        let [id, birth, stop_signal] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("{line:?} does not describe a process");
        };
        Ok(Self { id: id.parse()?, birth: birth.to_owned(), stop_signal: stop_signal.to_owned() })
    }
}

struct Status {
    birth: String,
    /// Where nothing reaps orphans, as in many containers, they stay in `/proc` for good.
    ended: bool,
}

impl Status {
    fn of(id: u32) -> Option<Self> {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let mut after_name = stat.rsplit_once(") ")?.1.split(' ');
        let ended = matches!(after_name.next()?, "Z" | "X");
        let start_tick = after_name.nth(18)?;
        Some(Self { birth: format!("{}/{start_tick}", boot.trim()), ended })
    }
}
