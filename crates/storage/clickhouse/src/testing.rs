//! A database of its own for each test or benchmark.

use hopwell_core::{BatchId, InvalidValue};

use crate::{ClickHouseUrl, Error, db::Db};

/// It is created at its first use, and dropped with this.
pub struct Scratch {
    text: String,
    url: ClickHouseUrl,
}

impl Scratch {
    /// `server` is a URL, whose database is ignored.
    pub fn on(server: &str) -> Result<Self, InvalidValue> {
        let (base, options) = server.split_at(server.find('?').unwrap_or(server.len()));
        let path = &server.parse::<ClickHouseUrl>()?.address.path;
        let base = base.trim_end_matches('/').trim_end_matches(&format!("/{path}"));
        let name = BatchId::generate().to_string().replace('-', "");
        let text = format!("{base}/test_{name}{options}");
        Ok(Self { url: text.parse()?, text })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn url(&self) -> &ClickHouseUrl {
        &self.url
    }

    pub async fn execute(&self, sql: &str) -> Result<(), Error> {
        Ok(Db::new(&self.url).query(sql).execute().await?)
    }

    /// Leaves the database on the server's disk, for one that cannot be dropped.
    pub async fn detach(&self) -> Result<(), Error> {
        let query = Db::new(&self.url).server_query("DETACH DATABASE {name:Identifier}");
        Ok(query.param("name", self.url.database()).execute().await?)
    }

    pub async fn count(&self, rows: &str) -> Result<u64, Error> {
        Ok(Db::new(&self.url).query(&format!("SELECT count() FROM {rows}")).fetch_one().await?)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let drop_database = || {
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
            let sql = "DROP DATABASE IF EXISTS {name:Identifier} SYNC";
            let query = Db::new(&self.url).server_query(sql).param("name", self.url.database());
            runtime.block_on(query.execute()).ok()
        };
        // A thread, since this one may be running a runtime.
        std::thread::scope(|scope| _ = scope.spawn(drop_database));
    }
}
