//! Builds and runs `hopwell-load`, which is in `xtask/load`.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Result, anyhow, ensure};

use crate::{
    hopwell,
    process::{LOAD_CORE, Process, SERVER_CORE, free_address, on_core},
    sample::KEY,
};

pub struct Generator {
    program: PathBuf,
    dir: PathBuf,
}

/// The latencies of the redirects.
pub struct Latency {
    pub median_ms: f64,
    pub p99_ms: f64,
    pub creates: u64,
}

impl Generator {
    /// It sends the requests that `Load::redirects` has left in `dir`.
    pub fn build(dir: &Path) -> Result<Self> {
        Ok(Self { program: hopwell::build(&["--package=hopwell-load"])?, dir: dir.into() })
    }

    /// Returns the number of visits.
    pub fn visits(&self, server: SocketAddr, seconds: u64, options: &str) -> Result<u64> {
        let [visits] = self.run(&format!("visits {server} --seconds={seconds} {options}"))?;
        Ok(visits as u64)
    }

    pub fn open_loop(&self, server: SocketAddr, rate: f64, seconds: u64) -> Result<Latency> {
        let command = format!("open-loop {server} --rate={rate} --seconds={seconds} --key={KEY}");
        let [median_ms, p99_ms, creates] = self.run(&command)?;
        Ok(Latency { median_ms, p99_ms, creates: creates as u64 })
    }

    pub async fn bare_server(&self) -> Result<(Process, SocketAddr)> {
        let (address, mut command) = (free_address()?, on_core(SERVER_CORE, &self.program));
        command.args(["bare-server", &address.to_string()]);
        Ok((Process::start(&mut command, address).await?, address))
    }

    fn run<const N: usize>(&self, arguments: &str) -> Result<[f64; N]> {
        let output = on_core(LOAD_CORE, &self.program)
            .args(arguments.split_whitespace())
            .current_dir(&self.dir)
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(output.status.success(), "the load failed: {arguments}");
        let text = String::from_utf8(output.stdout)?;
        let figures = Vec::from_iter(text.split_whitespace().flat_map(str::parse));
        figures.try_into().map_err(|_| anyhow!("the load gave no result: {text}"))
    }
}
