//! A server that is started on chosen cores, measured through `/proc`, and stopped.

use std::{
    ffi::OsStr,
    fs,
    net::{SocketAddr, TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};

pub const SERVER_CORE: &str = "0";
pub const LOAD_CORE: &str = "1";
pub const BOTH_CORES: &str = "0,1";

/// Linux reports CPU time in hundredths of a second on every architecture in use.
pub const TICK: Duration = Duration::from_millis(10);

pub fn on_core(core: &str, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("taskset");
    command.args(["-c", core]).arg(program);
    command
}

pub fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?)
}

/// Pins this program to a core, and with it whatever it starts without [`on_core`].
pub fn stay_on(core: &str) -> Result<()> {
    let id = std::process::id().to_string();
    let moved = Command::new("taskset").args(["-a", "-c", "-p", core, &id]).output()?;
    ensure!(moved.status.success(), "cannot move to core {core}");
    Ok(())
}

/// How long a core has worked, for any process or the kernel, since the machine started.
pub fn busy_time(core: &str) -> Result<Duration> {
    let stat = fs::read_to_string("/proc/stat")?;
    let line = stat.lines().find_map(|line| line.strip_prefix(&format!("cpu{core} ")));
    let ticks: Vec<u32> = line.unwrap_or_default().split(' ').flat_map(str::parse).collect();
    let [user, nice, system, _idle, _waiting, interrupts, soft_interrupts, ..] = ticks[..] else {
        bail!("unexpected /proc/stat");
    };
    Ok(TICK * (user + nice + system + interrupts + soft_interrupts))
}

/// Waits until the engines have finished their background work.
pub async fn until_core_is_idle() -> Result<()> {
    const WATCH: Duration = Duration::from_secs(5);
    for _ in 0..360 {
        let before = busy_time(LOAD_CORE)?;
        tokio::time::sleep(WATCH).await;
        if busy_time(LOAD_CORE)? - before < WATCH / 5 {
            return Ok(());
        }
    }
    bail!("the engines' core stays busy")
}

/// How long a hypervisor has kept this machine's cores waiting, on average, since it started.
pub fn stolen_time() -> Result<Duration> {
    let stat = fs::read_to_string("/proc/stat")?;
    let cores = stat.lines().skip(1).take_while(|line| line.starts_with("cpu")).count();
    let ticks = stat.split_whitespace().nth(8).context("unexpected /proc/stat")?;
    Ok(TICK.mul_f64(ticks.parse::<f64>()? / cores as f64))
}

pub struct Process(Child);

impl Process {
    pub async fn start(command: &mut Command, address: SocketAddr) -> Result<Self> {
        let mut process = Self(
            command
                .stdout(Stdio::null())
                .spawn()
                .with_context(|| format!("cannot run {command:?}"))?,
        );
        for _ in 0..6_000 {
            if let Some(status) = process.0.try_wait()? {
                bail!("{command:?} ended with {status}");
            }
            if TcpStream::connect(address).is_ok() {
                return Ok(process);
            }
            tokio::time::sleep(TICK).await;
        }
        bail!("{command:?} did not start listening")
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Returns the user and kernel time of all threads, including those that have ended.
    pub fn cpu_time(&self) -> Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
        let (_, after_name) = stat.rsplit_once(") ").context("unexpected /proc/PID/stat")?;
        let ticks = after_name.split(' ').skip(11).take(2).map(str::parse::<u32>);
        Ok(TICK * ticks.sum::<Result<u32, _>>()?)
    }

    pub fn signal(&self, name: &str) -> Result<()> {
        let kill = format!("kill -{name} {}", self.0.id());
        ensure!(Command::new("/bin/sh").args(["-c", &kill]).status()?.success(), "{kill} failed");
        Ok(())
    }

    /// Asks it to stop, and checks that it does so without an error.
    pub fn stop(mut self) -> Result<()> {
        self.signal("TERM")?;
        let status = self.0.wait()?;
        ensure!(status.success(), "it ended with {status}");
        Ok(())
    }

    pub fn resident_bytes(&self) -> Result<u64> {
        self.memory("VmRSS:")
    }

    pub fn peak_resident_bytes(&self) -> Result<u64> {
        self.memory("VmHWM:")
    }

    fn memory(&self, field: &str) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
        Ok(1_024 * value.context("unexpected /proc/PID/status")?.trim().parse::<u64>()?)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
