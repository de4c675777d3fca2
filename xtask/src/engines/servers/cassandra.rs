//! One Cassandra node in `datacenter1`, with passwords, and TLS on the same port for who asks.

use std::{
    io::{Read, Write},
    net::TcpStream,
    process::Command,
};

use anyhow::{Result, ensure};

use crate::engines::{
    Engine, Instance,
    maven::Jars,
    ports,
    tls::{KEY_STORE_PASSWORD, Tls},
};

pub(super) static ENGINE: Engine = Engine {
    names: &["cassandra", "cassandra-tls"],
    follows: None,
    install: || JARS.install(),
    start,
};

pub const JARS: Jars =
    Jars { name: "cassandra", pom: include_str!("../../../engines/cassandra/pom.xml") };
const SETTINGS: &str = include_str!("../../../engines/cassandra/cassandra.yaml");
const JVM_OPTIONS: &str = include_str!("../../../engines/cassandra/jvm.options");
const LOGGING: &str = include_str!("../../../engines/cassandra/logback.xml");

fn start(instance: &mut Instance) -> Result<Vec<String>> {
    let (tls, port) = (Tls::shared()?, ports::free()?);
    instance.configure(
        "cassandra.yaml",
        SETTINGS,
        &[
            ("port", &port),
            ("storage_port", &ports::free()?),
            ("key_store", &tls.key_store.display()),
            ("key_store_password", &KEY_STORE_PASSWORD),
        ],
    )?;
    // Its data never outlives the process, so schema changes need not wait for the disk.
    let hasty =
        ["-Dcassandra.test.flush_local_schema_changes=false", "-Dcassandra.unsafesystem=true"];
    serve(instance, &hasty)?;
    // The port opens before the default role exists.
    instance.wait_until(|| sign_in(port))?;
    instance.wait_until(|| tls.handshake(port))?;

    let url = format!("cassandra://cassandra:cassandra@127.0.0.1:{port}/hopwell");
    Ok(vec![url.clone(), tls.trusted(&url)])
}

/// Starts a server on the instance's `cassandra.yaml`.
pub fn serve(instance: &mut Instance, options: &[&str]) -> Result<()> {
    instance.configure("jvm.options", JVM_OPTIONS, &[("dir", &instance.dir.display())])?;
    instance.configure("logback.xml", LOGGING, &[])?;
    let mut server = Command::new("java");
    server.arg("@jvm.options").arg(format!("-javaagent:{}", JARS.jar("jamm")?.display()));
    server.args(options);
    server.arg("-cp").arg(JARS.class_path()?).arg("org.apache.cassandra.service.CassandraDaemon");
    instance.spawn("cassandra", &server)
}

/// Two exchanges of the native protocol, version 4, which spare us a driver.
fn sign_in(port: u16) -> Result<()> {
    const STARTUP: u8 = 0x01;
    const AUTHENTICATE: u8 = 0x03;
    const AUTH_RESPONSE: u8 = 0x0f;
    const AUTH_SUCCESS: u8 = 0x10;
    let stream = &mut ports::connect(port)?;
    exchange(stream, STARTUP, b"\0\x01\0\x0bCQL_VERSION\0\x053.0.0", AUTHENTICATE)?;
    exchange(stream, AUTH_RESPONSE, b"\0\0\0\x14\0cassandra\0cassandra", AUTH_SUCCESS)
}

fn exchange(stream: &mut TcpStream, opcode: u8, body: &[u8], expected: u8) -> Result<()> {
    let length = u32::try_from(body.len())?.to_be_bytes();
    stream.write_all(&[&[4, 0, 0, 0, opcode], &length[..], body].concat())?;
    let mut header = [0; 9];
    stream.read_exact(&mut header)?;
    let [_version, _flags, _, _, answer, length @ ..] = header;
    let mut reply = Vec::new();
    stream.take(u32::from_be_bytes(length).into()).read_to_end(&mut reply)?;
    ensure!(answer == expected, "cannot sign in: {}", reply.escape_ascii());
    Ok(())
}
