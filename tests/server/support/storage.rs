//! What a `TestApp` runs on: SQLite, or the real engines that `TEST_BACKENDS` names.

use std::{any::Any, env};

use hopwell_core::ports::Ports;

/// The ports, and what must be kept for as long as they are used.
pub async fn open(dir: &std::path::Path) -> (Ports, Box<dyn Any + Send + Sync>) {
    match env::var("TEST_BACKENDS").unwrap_or_default().as_str() {
        "" | "sqlite" => (hopwell_sqlite::open(dir).unwrap(), Box::new(())),
        #[cfg(feature = "cluster")]
        "postgres" => engines::postgres(dir).await,
        #[cfg(feature = "cluster")]
        "cassandra" => engines::cassandra(dir).await,
        #[cfg(feature = "cluster")]
        "clickhouse" => engines::clickhouse(dir),
        other => panic!("TEST_BACKENDS={other} is unknown, or needs the feature `cluster`"),
    }
}

#[cfg(feature = "cluster")]
mod engines {
    use std::{any::Any, path::Path, sync::Arc};

    use hopwell_cassandra::{Cassandra, testing::EmptyKeyspace};
    use hopwell_coordinators::CoordinatorUrl;
    use hopwell_core::ports::Ports;
    use hopwell_postgres::Postgres;
    use hopwell_postgres_clicks::PostgresClicks;
    use hopwell_postgres_pool::testing::Scratch;
    use hopwell_testkit::engines::{url, url_with_own_path};
    use hopwell_valkey::Valkey;

    pub async fn postgres(dir: &Path) -> (Ports, Box<dyn Any + Send + Sync>) {
        let database = Scratch::schema_on(&url("postgres")).await.unwrap();
        let postgres = Postgres::connect(database.url(), &[]).await.unwrap();
        let clicks = Arc::new(PostgresClicks::connect(database.url()).await.unwrap());
        let ports = Ports {
            links: postgres.links(),
            changes: Some(postgres.changes()),
            shared_cache: None,
            directory: postgres.directory(),
            ids: postgres.ids(),
            spool: hopwell_sqlite::open_spool(dir).unwrap(),
            click_sink: clicks.clone(),
            analytics: clicks,
        };
        (ports, Box::new(database))
    }

    pub fn clickhouse(dir: &Path) -> (Ports, Box<dyn Any + Send + Sync>) {
        let database = hopwell_clickhouse::testing::Scratch::on(&url("clickhouse")).unwrap();
        let clicks = Arc::new(hopwell_clickhouse::ClickHouse::new(database.url()));
        let ports = hopwell_sqlite::open(dir).unwrap();
        (Ports { click_sink: clicks.clone(), analytics: clicks, ..ports }, Box::new(database))
    }

    pub async fn cassandra(dir: &Path) -> (Ports, Box<dyn Any + Send + Sync>) {
        let (ports, database) = postgres(dir).await;
        let keyspace = EmptyKeyspace::on(&url("cassandra")).await.unwrap();
        let cassandra = Cassandra::connect(&keyspace.url().parse().unwrap()).await.unwrap();
        let ports = Ports {
            links: cassandra.links(),
            changes: Some(cassandra.changes()),
            shared_cache: Some(Arc::new(Valkey::new(&url("valkey").parse().unwrap()).unwrap())),
            ids: url_with_own_path("etcd").parse::<CoordinatorUrl>().unwrap().open().unwrap(),
            ..ports
        };
        (ports, Box::new((database, keyspace)))
    }
}
