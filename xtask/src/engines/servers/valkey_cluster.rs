//! A Valkey cluster of three masters.

use anyhow::Result;
use hopwell_testkit::engines::unique;

use super::valkey::{Node, install};
use crate::engines::{Engine, Instance, ports};

pub(super) static ENGINE: Engine =
    Engine { names: &["valkey-cluster"], follows: None, install, start };

const SLOTS: [[&str; 2]; 3] = [["0", "5460"], ["5461", "10922"], ["10923", "16383"]];

fn start(instance: &mut Instance) -> Result<Vec<String>> {
    let password = unique("pw");
    let mut nodes: Vec<Node> = Vec::new();
    for (number, [first_slot, last_slot]) in (1..).zip(SLOTS) {
        let node = Node { port: ports::free()?, password: &password };
        let (port, bus_port) = (node.port.to_string(), ports::free()?.to_string());
        let mut server = node.server()?;
        server.args(["--cluster-enabled", "yes", "--cluster-port", &bus_port]);
        server.args(["--cluster-config-file", &format!("node-{number}.conf")]);
        instance.spawn(&format!("node-{number}"), &server)?;
        instance.wait_until(|| node.expect(&["PING"], "PONG"))?;

        node.expect(&["CLUSTER", "ADDSLOTSRANGE", first_slot, last_slot], "OK")?;
        node.expect(&["CLUSTER", "SET-CONFIG-EPOCH", &number.to_string()], "OK")?;
        for earlier in &nodes {
            earlier.expect(&["CLUSTER", "MEET", "127.0.0.1", &port, &bus_port], "OK")?;
        }
        nodes.push(node);
    }
    for node in &nodes {
        instance.wait_until(|| node.expect(&["CLUSTER", "INFO"], "cluster_state:ok"))?;
    }
    let hosts: Vec<_> = nodes.iter().map(|node| format!("127.0.0.1:{}", node.port)).collect();
    Ok(vec![format!("redis://:{password}@{}?cluster=true", hosts.join(","))])
}
