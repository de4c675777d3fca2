//! A real nginx of a test's own, run from the files in `deploy/nginx`.

mod files;

use std::{
    fs::{self, File},
    net::SocketAddr,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use tempfile::TempDir;

use crate::{daemon::KEEPER, engines, ports};

const MAX_START: Duration = Duration::from_secs(60);

/// An nginx that listens on 127.0.0.1, and is stopped when dropped.
pub struct Nginx {
    dir: TempDir,
    listeners: Listeners,
    purge_has_tls: bool,
    keeper: Option<Child>,
}

/// The values that a test substitutes into `site.conf`.
pub struct NginxPlan {
    site: PathBuf,
    nodes: Vec<SocketAddr>,
    click_log: Option<SocketAddr>,
    rate: Option<(u32, u32)>,
    purge_has_tls: bool,
}

#[derive(Clone, Copy)]
struct Listeners {
    http: SocketAddr,
    https: SocketAddr,
    purge: SocketAddr,
}

impl NginxPlan {
    /// Sets where cache hits are logged. By default they are not logged.
    pub fn click_log(self, receiver: SocketAddr) -> Self {
        Self { click_log: Some(receiver), ..self }
    }

    /// Overrides the site's rate limit, which a test hits easily from its single address.
    pub fn rate(self, per_second: u32, burst: u32) -> Self {
        Self { rate: Some((per_second, burst)), ..self }
    }

    pub fn purge_over_tls(self) -> Self {
        Self { purge_has_tls: true, ..self }
    }

    /// Another `site.conf`, by its path in `deploy`.
    pub fn site(self, path: &str) -> Self {
        Self { site: files::deploy().join(path), ..self }
    }

    /// Starts nginx, and blocks until it listens.
    pub fn start(self) -> Nginx {
        let mut complaint = String::new();
        // Somebody else may take a port before nginx does.
        for _ in 0..3 {
            let (dir, listeners) = (tempfile::tempdir().unwrap(), Listeners::free());
            files::write(dir.path(), &self, listeners);
            let purge_has_tls = self.purge_has_tls;
            let mut nginx = Nginx { dir, listeners, purge_has_tls, keeper: None };
            match nginx.run() {
                Ok(()) => return nginx,
                Err(log) => complaint = log,
            }
        }
        panic!("nginx does not start: {complaint}");
    }
}

impl Nginx {
    /// Plans an nginx in front of these nodes, which need not be up yet.
    pub fn before(nodes: &[SocketAddr]) -> NginxPlan {
        NginxPlan {
            site: files::deploy().join("nginx/site.conf"),
            nodes: nodes.to_vec(),
            click_log: None,
            rate: None,
            purge_has_tls: false,
        }
    }

    pub fn http(&self) -> SocketAddr {
        self.listeners.http
    }

    pub fn https(&self) -> SocketAddr {
        self.listeners.https
    }

    pub fn purge(&self) -> SocketAddr {
        self.listeners.purge
    }

    /// Returns the URL for the setting `edge_purge`.
    pub fn purge_url(&self) -> String {
        match self.purge_has_tls {
            true => {
                format!("nginx+https://{}?tls_ca={}", self.purge(), self.certificate().display())
            }
            false => format!("nginx+http://{}", self.purge()),
        }
    }

    /// A PEM file for clients to trust. It is for `127.0.0.1` and `localhost`.
    pub fn certificate(&self) -> PathBuf {
        self.dir.path().join(files::CERTIFICATE)
    }

    /// Returns everything that nginx has logged to disk.
    pub fn logs(&self) -> String {
        let files = fs::read_dir(self.dir.path().join(files::LOGS)).unwrap();
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
    }

    /// Restarts on the same ports, keeping the cache's files.
    pub fn restart(&mut self) {
        self.stop();
        self.run().unwrap();
    }

    fn run(&mut self) -> Result<(), String> {
        let (program, dir) = (engines::url("nginx"), self.dir.path());
        let output = File::create(dir.join(files::LOGS).join("stderr.log")).unwrap();
        let mut keeper = Command::new("sh");
        keeper.args(["-c", KEEPER, "sh", program.trim_start_matches("file://")]);
        keeper.args(["-g", "daemon off;", "-e", "stderr", "-c"]).arg(dir.join("nginx.conf"));
        keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(output);
        self.keeper = Some(keeper.spawn().unwrap());

        // nginx writes its PID file once it has bound its ports.
        let started = Instant::now();
        while !Path::exists(&dir.join(files::PID)) {
            let logs = self.logs();
            if logs.contains("[emerg]") || started.elapsed() > MAX_START {
                return Err(logs);
            }
            sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    fn stop(&mut self) {
        if let Some(mut keeper) = self.keeper.take() {
            // `wait` closes the wrapper's stdin first, which stops nginx.
            let _ = keeper.wait();
        }
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Listeners {
    fn free() -> Self {
        let [http, https, purge] = ports::free();
        Self { http, https, purge }
    }
}
