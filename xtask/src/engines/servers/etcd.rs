//! One member of etcd, with authentication on.

use std::process::Command;

use anyhow::Result;
use hopwell_testkit::engines::unique;

use crate::engines::{Engine, Instance, install, ports, tls::Tls, tool};

pub(super) static ENGINE: Engine =
    Engine { names: &["etcd", "etcd-tls"], follows: None, install, start };

fn install() -> Result<()> {
    install::program("etcd", "etcd-server")?;
    install::program("etcdctl", "etcd-client")
}

fn start(instance: &mut Instance) -> Result<Vec<String>> {
    let (tls, password) = (Tls::shared()?, unique("pw"));
    let (port, tls_port) = (ports::free()?, ports::free()?);
    let endpoint = format!("http://127.0.0.1:{port}");
    let clients = format!("{endpoint},https://127.0.0.1:{tls_port}");
    let peer = format!("http://127.0.0.1:{}", ports::free()?);
    let mut server = Command::new("etcd");
    server.args(["--name=test", "--data-dir=data", "--logger=zap"]);
    // Every connection signs in, and the default cost would make that the slowest part of a test.
    server.arg("--bcrypt-cost=4");
    server.args(["--listen-client-urls", &clients, "--advertise-client-urls", &clients]);
    server.args(["--listen-peer-urls", &peer, "--initial-advertise-peer-urls", &peer]);
    server.arg(format!("--initial-cluster=test={peer}"));
    server.arg("--cert-file").arg(&tls.certificate).arg("--key-file").arg(&tls.key);
    instance.spawn("etcd", &server)?;

    let etcdctl = |arguments: &[&str]| {
        tool::run(tool::client("etcdctl").args(["--endpoints", &endpoint]).args(arguments))
    };
    let root = format!("root:{password}");
    instance.wait_until(|| etcdctl(&["endpoint", "health"]))?;
    etcdctl(&["user", "add", &root])?;
    etcdctl(&["role", "add", "root"])?;
    etcdctl(&["user", "grant-role", "root", "root"])?;
    etcdctl(&["auth", "enable"])?;
    etcdctl(&["--user", &root, "get", "ready"])?;
    instance.wait_until(|| tls.handshake(tls_port))?;
    let url = |port| format!("etcd://{root}@127.0.0.1:{port}");
    Ok(vec![url(port), tls.trusted(&url(tls_port))])
}
