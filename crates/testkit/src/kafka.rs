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

/// Kills the broker when its input closes, which it also does if the test is killed, and ends when
/// the broker does. A job in the background gets that input only by another number.
const KEEPER: &str = r#"exec 3<&0; "$@" & broker=$!
    { read -r _ <&3; kill -s KILL $broker; } & watcher=$!
    wait $broker; kill $watcher"#;
/// Enough for a JVM on two cores that are also running tests.
const MAX_START: Duration = Duration::from_secs(180);

/// It has neither TLS nor passwords, and is killed when dropped. Every method blocks.
pub struct Broker {
    node: Node,
    keeper: Option<Child>,
    dir: TempDir,
}

impl Broker {
    /// Returns once it is ready. It runs the jars of the engine `kafka-jars`.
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

    /// With SIGKILL. Returns once the process is gone.
    pub fn kill(&mut self) {
        if let Some(mut keeper) = self.keeper.take() {
            // Waiting closes its input first.
            let _ = keeper.wait();
        }
    }

    /// On the same port and with the same data, after a kill. Returns once it is ready.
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

/// The URL with topics and groups that no other test has, and quick to notice a dead worker.
pub fn with_own_names(url: &str) -> String {
    let name = crate::engines::unique("test");
    let options = format!("topic={name}&group={name}&partitions=3&session_timeout=2");
    crate::engines::with_option(url, &options)
}
