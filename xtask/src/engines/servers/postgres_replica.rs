//! A streaming replica of the `postgres` engine.

use std::fs;

use anyhow::{Context, Result, ensure};
use hopwell_testkit::engines::url_file;

use super::postgres::{self, as_owner, hand_over, install, query, serve};
use crate::engines::{Engine, Instance, ports, tool};

pub(super) static ENGINE: Engine =
    Engine { names: &["postgres-replica"], follows: Some(&postgres::ENGINE), install, start };

fn start(instance: &mut Instance) -> Result<Vec<String>> {
    let primary = fs::read_to_string(url_file(postgres::ENGINE.name()))?;
    Ok(vec![follow(instance, &primary)?])
}

pub fn follow(instance: &mut Instance, primary: &str) -> Result<String> {
    hand_over(&instance.dir)?;
    let mut backup = as_owner("pg_basebackup")?;
    backup.args(["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-password"]);
    tool::run(
        backup.args(["--dbname", primary.trim(), "--pgdata"]).arg(instance.dir.join("data")),
    )?;

    let port = ports::free()?;
    serve(instance, port)?;
    let (up_to_port, _) = primary.rsplit_once(':').context("the primary's URL has no port")?;
    let url = format!("{up_to_port}:{port}/hopwell");
    instance.wait_until(|| {
        let status = query(&url, "SELECT status FROM pg_stat_wal_receiver")?;
        ensure!(status.trim() == "streaming", "the replica is not streaming");
        Ok(())
    })?;
    Ok(url)
}
