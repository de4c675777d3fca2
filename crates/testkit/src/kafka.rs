//! A real Kafka of a test's own, which it may kill without disturbing the others.

mod node;

use std::{
    fs::{self, File},
    path::Path,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use tempfile::TempDir;

pub use node::{Node, Secured};

use crate::{engines, ports};

/// A shell wrapper that kills the broker when its stdin closes, as it does if the test is killed,
/// and that exits with the broker. A background job can read that stdin only through another
/// descriptor.
const KEEPER: &str = r#"exec 3<&0; "$@" & broker=$!
    { read -r _ <&3; kill -s KILL $broker; } & watcher=$!
    wait $broker; kill $watcher"#;
/// Enough for a JVM on two cores that are also running tests.
const MAX_START: Duration = Duration::from_secs(180);

/// A broker without TLS or passwords, which is killed when dropped. Every method blocks.
pub struct Broker {
    node: Node,
    keeper: Option<Child>,
    dir: TempDir,
}

impl Broker {
    /// Starts a broker from the jars of the engine `kafka-jars`, and waits until it is ready.
    pub fn start() -> Self {
        let (jars, dir) = (engines::url("kafka-jars"), tempfile::tempdir().unwrap());
        let [port, controller_port] = ports::free().map(|address| address.port());
        let class_path = Path::new(jars.trim_start_matches("file://")).join("*");
        let node = Node { dir: dir.path().to_owned(), class_path, port, controller_port };
        node.format(None).unwrap();
        let mut broker = Self { node, keeper: None, dir };
        broker.start_again();
        broker
    }

    pub fn url(&self) -> String {
        self.node.url()
    }

    /// Sends SIGKILL, and waits until the process is gone.
    pub fn kill(&mut self) {
        if let Some(mut keeper) = self.keeper.take() {
            // `wait` closes the wrapper's stdin first, which kills the broker.
            let _ = keeper.wait();
        }
    }

    /// Restarts a killed broker on the same port and data, and waits until it is ready.
    pub fn start_again(&mut self) {
        assert!(self.keeper.is_none(), "the broker is running");
        let (server, log) = (self.node.server(), self.dir.path().join("kafka.log"));
        let output = File::create(&log).unwrap();
        let mut keeper = Command::new("sh");
        keeper.args(["-c", KEEPER, "sh"]).arg(server.get_program()).args(server.get_args());
        keeper.stdin(Stdio::piped()).stdout(output.try_clone().unwrap()).stderr(output);
        let keeper = self.keeper.insert(keeper.current_dir(&self.dir).spawn().unwrap());

        let started = Instant::now();
        loop {
            let has_ended = keeper.try_wait().unwrap().is_some();
            let said = fs::read(&log).unwrap();
            let said = String::from_utf8_lossy(&said);
            let may_start = !has_ended && started.elapsed() < MAX_START;
            assert!(may_start, "Kafka does not start: {said}");
            if said.contains(Node::READY) {
                return;
            }
            sleep(Duration::from_millis(50));
        }
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Gives the URL unique topics and groups, and a short timeout for noticing a dead worker.
pub fn with_own_names(url: &str) -> String {
    let name = crate::engines::unique("test");
    let options = format!("topic={name}&group={name}&partitions=3&session_timeout=2");
    crate::engines::with_option(url, &options)
}
