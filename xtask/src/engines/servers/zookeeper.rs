//! A standalone ZooKeeper. It takes any digest credentials: a node's ACL is what checks them.

use std::{
    io::{Read, Write},
    process::Command,
};

use anyhow::{Result, ensure};
use hopwell_testkit::engines::unique;

use crate::engines::{
    Engine, Instance, install, ports,
    tls::{KEY_STORE_PASSWORD, Tls},
};

pub(super) static ENGINE: Engine =
    Engine { names: &["zookeeper", "zookeeper-tls"], follows: None, install, start };

const SETTINGS: &str = include_str!("../../../engines/zookeeper/zoo.cfg");

/// The manifest of Debian's jar names neither a logger nor all that TLS needs of Netty.
const JARS: [&str; 5] = [
    "zookeeper",
    "slf4j-simple",
    "netty-codec",
    "netty-resolver",
    "netty-transport-native-unix-common",
];

fn install() -> Result<()> {
    install::debian(&["zookeeper"])
}

fn start(instance: &mut Instance) -> Result<Vec<String>> {
    let (tls, port, tls_port) = (Tls::shared()?, ports::free()?, ports::free()?);
    let settings = instance.configure(
        "zoo.cfg",
        SETTINGS,
        &[
            ("dir", &instance.dir.display()),
            ("port", &port),
            ("tls_port", &tls_port),
            ("key_store", &tls.key_store.display()),
            ("key_store_password", &KEY_STORE_PASSWORD),
        ],
    )?;
    let class_path = JARS.map(|jar| format!("/usr/share/java/{jar}.jar")).join(":");
    let mut server = Command::new("java");
    server.args(["-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]);
    server.args(["-cp", &class_path, "org.apache.zookeeper.server.ZooKeeperServerMain"]);
    instance.spawn("zookeeper", server.arg(settings))?;
    instance.wait_until(|| is_serving(port))?;
    instance.wait_until(|| tls.handshake(tls_port))?;

    let password = unique("pw");
    let url = |port| format!("zookeeper://hopwell:{password}@127.0.0.1:{port}");
    Ok(vec![url(port), tls.trusted(&url(tls_port))])
}

fn is_serving(port: u16) -> Result<()> {
    let (mut stream, mut reply) = (ports::connect(port)?, String::new());
    stream.write_all(b"srvr")?;
    stream.read_to_string(&mut reply)?;
    ensure!(reply.contains("Mode: standalone"), "srvr was answered with {reply}");
    Ok(())
}
