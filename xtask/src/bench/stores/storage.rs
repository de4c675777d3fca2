//! An empty deployment on each store.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use hopwell_testkit::engines::unique;

use crate::bench::{hopwell::Hopwell, own_engines::url};

pub struct Storage {
    pub name: &'static str,
    pub dir: PathBuf,
    settings: Vec<String>,
}

impl Storage {
    pub fn sqlite(parent: &Path) -> Result<Self> {
        Self::new("SQLite", parent, Vec::new())
    }

    pub fn postgres(parent: &Path) -> Result<Self> {
        Self::new("PostgreSQL", parent, vec![empty_database()?])
    }

    pub fn cassandra(parent: &Path) -> Result<Self> {
        let settings = vec![
            empty_database()?,
            format!("--link-store={}", url("cassandra", &unique("bench"))?),
            format!("--coordinator={}", url("etcd", &unique("bench"))?),
            format!("--shared-cache={}", url("valkey", "0")?),
        ];
        Self::new("Cassandra", parent, settings)
    }

    fn new(name: &'static str, parent: &Path, settings: Vec<String>) -> Result<Self> {
        fs::create_dir(parent.join(name))?;
        Ok(Self { name, dir: parent.join(name), settings })
    }

    /// A setting in `more` overrides one of the same name.
    pub async fn serve(&self, program: &Path, more: &[&str]) -> Result<Hopwell> {
        let name = |setting: &str| setting.split('=').next().map(str::to_owned);
        let own = self.settings.iter().map(String::as_str);
        let kept = own.filter(|own| more.iter().all(|other| name(other) != name(own)));
        Hopwell::start(program, &self.dir, &[&kept.collect::<Vec<_>>(), more].concat()).await
    }
}

fn empty_database() -> Result<String> {
    let name = unique("bench");
    let mut psql = Command::new("psql");
    psql.args(["--quiet", "--command", &format!("CREATE DATABASE {name}")]);
    let created = psql.arg(url("postgres", "postgres")?.as_str()).status()?;
    ensure!(created.success(), "cannot create a database");
    Ok(format!("--database={}", url("postgres", &name)?))
}
