//! PostgreSQL, with passwords by SCRAM, and TLS on the same port.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use hopwell_testkit::engines::{unique, user_id};

use crate::engines::{Engine, Instance, install, ports, tls::Tls, tool};

pub(super) static ENGINE: Engine =
    Engine { names: &["postgres", "postgres-tls"], follows: None, install, start };

const SETTINGS: &str = include_str!("../../../engines/postgres/postgresql.conf");

pub fn install() -> Result<()> {
    if programs().is_ok() { Ok(()) } else { install::debian(&["postgresql"]) }
}

fn start(instance: &mut Instance) -> Result<Vec<String>> {
    let (tls, password, port) = (Tls::shared()?, unique("pw"), ports::free()?);
    let password_file = instance.configure("password", &password, &[])?;
    hand_over(&instance.dir)?;
    let data = instance.dir.join("data");
    let mut initdb = as_owner("initdb")?;
    initdb.args(["--username=hopwell", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync"]);
    tool::run(initdb.args(["--locale=C.UTF-8", "--pwfile"]).arg(password_file).arg(&data))?;

    // In the data directory, these reach a replica with the base backup.
    instance.configure("data/postgresql.conf", SETTINGS, &[])?;
    fs::copy(&tls.certificate, data.join("server.crt"))?;
    fs::copy(&tls.key, data.join("server.key"))?;
    hand_over(&instance.dir)?;
    serve(instance, port)?;

    let server = format!("postgres://hopwell:{password}@127.0.0.1:{port}");
    let maintenance = format!("{server}/postgres");
    instance.wait_until(|| query(&maintenance, "SELECT 1"))?;
    query(&maintenance, "CREATE DATABASE hopwell")?;
    let url = format!("{server}/hopwell");
    let tls_url = format!("{url}?sslmode=verify-full&sslrootcert={}", tls.ca.display());
    query(&tls_url, "SELECT 1")?;
    Ok(vec![url, tls_url])
}

/// Starts a server on the instance's `data` directory.
pub fn serve(instance: &mut Instance, port: u16) -> Result<()> {
    let mut server = as_owner("postgres")?;
    server.args(["-D", "data", "-p", &port.to_string()]);
    // At once, like KILL, but it takes its children and its shared memory with it.
    instance.stop_signal = "QUIT";
    instance.spawn("postgres", &server)
}

pub fn query(url: &str, sql: &str) -> Result<String> {
    let mut psql = tool::client(programs()?.join("psql"));
    tool::run(psql.args(["--no-psqlrc", "--no-password", "-At", "--command", sql, url]))
}

/// PostgreSQL's programs refuse to run as root, so root runs them as `postgres`.
pub fn as_owner(program: &str) -> Result<Command> {
    let program = programs()?.join(program);
    if user_id() != 0 {
        return Ok(Command::new(program));
    }
    let mut command = Command::new("setpriv");
    command.args(["--reuid=postgres", "--regid=postgres", "--init-groups"]).arg(program);
    command.current_dir("/");
    Ok(command)
}

/// Gives the directory to the account that [`as_owner`] uses.
pub fn hand_over(dir: &Path) -> Result<()> {
    if user_id() == 0 {
        tool::run(Command::new("chown").args(["-R", "postgres:postgres"]).arg(dir))?;
    }
    Ok(())
}

/// Debian keeps each version's server apart, and off `PATH`. This is the newest.
fn programs() -> Result<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let newest = versions
        .filter(|version| version.path().join("bin/postgres").exists())
        .max_by_key(|version| version.file_name().to_string_lossy().parse::<u32>().ok());
    Ok(newest.context("PostgreSQL is not installed")?.path().join("bin"))
}
