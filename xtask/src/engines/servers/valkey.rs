//! One Valkey server from conda-forge or, without micromamba, Debian's Redis.

use std::{path::PathBuf, process::Command};

use anyhow::{Result, ensure};
use hopwell_testkit::engines::unique;

use crate::engines::{Engine, Instance, install, ports, tls::Tls, tool};

pub(super) static ENGINE: Engine =
    Engine { names: &["valkey", "valkey-tls"], follows: None, install, start };

const PACKAGE: &str = "valkey-server";

pub fn install() -> Result<()> {
    if tool::find("micromamba").is_some() || install::conda_forge_programs(PACKAGE)?.is_some() {
        eprintln!("valkey: using conda-forge's {PACKAGE}");
        install::conda_forge(PACKAGE)
    } else {
        eprintln!("valkey: using Debian's redis-server, since micromamba is missing");
        install::debian(&["redis-server"])
    }
}

fn start(instance: &mut Instance) -> Result<Vec<String>> {
    let (tls, tls_port, password) = (Tls::shared()?, ports::free()?, unique("pw"));
    let node = Node { port: ports::free()?, password: &password };
    let mut server = node.server()?;
    server.args(["--tls-port", &tls_port.to_string(), "--tls-auth-clients", "no"]);
    server.arg("--tls-cert-file").arg(&tls.certificate).arg("--tls-key-file").arg(&tls.key);
    instance.spawn("valkey", &server)?;
    instance.wait_until(|| node.expect(&["PING"], "PONG"))?;
    instance.wait_until(|| tls.handshake(tls_port))?;
    Ok(vec![
        format!("redis://:{password}@127.0.0.1:{}", node.port),
        tls.trusted(&format!("rediss://:{password}@127.0.0.1:{tls_port}")),
    ])
}

pub struct Node<'a> {
    pub port: u16,
    pub password: &'a str,
}

impl Node<'_> {
    /// The command that starts it, keeping nothing on disk.
    pub fn server(&self) -> Result<Command> {
        let mut server = Command::new(program("server")?);
        server.args(["--bind", "127.0.0.1", "--port", &self.port.to_string()]);
        server.args(["--requirepass", self.password, "--save", ""]);
        Ok(server)
    }

    /// Sends a command. The reply must be checked, since the client succeeds on an error too.
    pub fn expect(&self, command: &[&str], in_reply: &str) -> Result<()> {
        let mut client = tool::client(program("cli")?);
        client.args(["-h", "127.0.0.1", "-p", &self.port.to_string(), "-a", self.password]);
        let reply = tool::run(client.args(command))?;
        ensure!(reply.contains(in_reply), "{} was answered with {reply}", command.join(" "));
        Ok(())
    }
}

fn program(role: &str) -> Result<PathBuf> {
    Ok(match install::conda_forge_programs(PACKAGE)? {
        Some(dir) => dir.join(format!("valkey-{role}")),
        None => format!("redis-{role}").into(),
    })
}
