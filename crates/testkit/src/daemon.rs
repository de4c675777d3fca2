//! A server process that ends with the test that started it.

use std::{
    fs::{self, File},
    net::{SocketAddr, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

/// A shell wrapper that stops the server when its stdin closes, as it does if the test is killed.
pub(crate) const KEEPER: &str = r#""$@" & read -r _; kill $!; wait"#;
const MAX_START: Duration = Duration::from_secs(60);

/// A server process, which is stopped when dropped.
pub struct Daemon(Child);

impl Daemon {
    /// Runs the program, arguments and variables of `server` in `dir`, and blocks until it listens.
    pub fn start(server: &Command, dir: &Path, address: SocketAddr) -> Self {
        let log = dir.join("daemon.log");
        let (output, mut keeper) = (File::create(&log).unwrap(), Command::new("sh"));
        keeper.args(["-c", KEEPER, "sh"]).arg(server.get_program()).args(server.get_args());
        keeper.envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
        keeper.stdin(Stdio::piped()).stdout(output.try_clone().unwrap()).stderr(output);
        let (daemon, started) = (Self(keeper.current_dir(dir).spawn().unwrap()), Instant::now());
        while TcpStream::connect(address).is_err() {
            assert!(started.elapsed() < MAX_START, "{}", fs::read_to_string(&log).unwrap());
            sleep(Duration::from_millis(10));
        }
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // `wait` closes the wrapper's stdin first, which stops the server.
        let _ = self.0.wait();
    }
}
