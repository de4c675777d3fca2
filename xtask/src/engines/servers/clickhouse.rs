//! ClickHouse's own engine as a library, behind an HTTP front of ours, since no current server is
//! packaged. `front.py` says where the two differ.

use std::io::{Read, Write};

use anyhow::{Result, ensure};
use hopwell_testkit::engines::unique;

use crate::engines::{Engine, Instance, ports, python::Packages, tls::Tls};

pub(super) static ENGINE: Engine = Engine {
    names: &["clickhouse", "clickhouse-tls"],
    follows: None,
    install: || PACKAGES.install(),
    start,
};

const PACKAGES: Packages = Packages {
    name: "clickhouse",
    requirements: include_str!("../../../engines/clickhouse/requirements.txt"),
};
const FILES: [(&str, &str); 4] = [
    ("config.xml", include_str!("../../../engines/clickhouse/config.xml")),
    ("engine.py", include_str!("../../../engines/clickhouse/engine.py")),
    ("front.py", include_str!("../../../engines/clickhouse/front.py")),
    ("wire.py", include_str!("../../../engines/clickhouse/wire.py")),
];

fn start(instance: &mut Instance) -> Result<Vec<String>> {
    let (tls, password) = (Tls::shared()?, unique("pw"));
    let (port, tls_port) = (ports::free()?, ports::free()?);
    for (file, text) in FILES {
        instance.configure(file, text, &[])?;
    }
    let mut server = PACKAGES.python()?;
    server.args(["front.py", "--data=data", "--config=config.xml"]);
    server.args(["--user=hopwell", "--password", &password]);
    server.args(["--port", &port.to_string(), "--tls-port", &tls_port.to_string()]);
    server.arg("--certificate").arg(&tls.certificate).arg("--key").arg(&tls.key);
    instance.spawn("clickhouse", &server)?;
    instance.wait_until(|| execute(port, &password, "CREATE DATABASE IF NOT EXISTS hopwell"))?;
    instance.wait_until(|| tls.handshake(tls_port))?;

    let url = |port| format!("clickhouse://hopwell:{password}@127.0.0.1:{port}/hopwell");
    Ok(vec![url(port), tls.trusted(&url(tls_port))])
}

fn execute(port: u16, password: &str, sql: &str) -> Result<()> {
    let (mut stream, mut reply) = (ports::connect(port)?, String::new());
    let request = format!(
        "POST /?user=hopwell&password={password} HTTP/1.1\r\n\
         Connection: close\r\nContent-Length: {}\r\n\r\n{sql}",
        sql.len()
    );
    stream.write_all(request.as_bytes())?;
    stream.read_to_string(&mut reply)?;
    ensure!(reply.starts_with("HTTP/1.1 200"), "{sql} was answered with {reply}");
    Ok(())
}
