//! Loads tables and rows into a new keyspace.

use hopwell_cassandra::{
    Cassandra,
    testing::{EmptyKeyspace, session, with_keyspace},
};
use hopwell_testkit::engines::{unique, url};
use tokio::{runtime::Handle, task::block_in_place};

/// Dropping this drops the keyspace.
pub struct Keyspace {
    name: String,
    url: String,
    connection: Cassandra,
}

pub async fn load(script: &str) -> Keyspace {
    let (server, name) = (url("cassandra"), unique("stored"));
    // Connecting creates today's tables, so the connection is made to another keyspace.
    let other = EmptyKeyspace::on(&server).await.unwrap();
    let connection = Cassandra::connect(&other.url().parse().unwrap()).await.unwrap();
    let keyspace = Keyspace { url: with_keyspace(&server, &name), name, connection };

    let (name, (session, _)) = (&keyspace.name, session(&keyspace.connection));
    let replication = "{'class': 'NetworkTopologyStrategy', 'replication_factor': 1}";
    let create = format!("CREATE KEYSPACE {name} WITH replication = {replication}");
    session.query_unpaged(create, ()).await.unwrap();
    session.use_keyspace(name, false).await.unwrap();
    for statement in script.split_terminator(";\n") {
        let outcome = session.query_unpaged(statement, ()).await;
        outcome.unwrap_or_else(|error| panic!("{statement}: {error}"));
    }
    keyspace
}

impl Keyspace {
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Keyspace {
    fn drop(&mut self) {
        let (session, _) = session(&self.connection);
        let dropped = session.query_unpaged(format!("DROP KEYSPACE IF EXISTS {}", self.name), ());
        // A panic here would hide the test's own.
        if let Some(error) = block_in_place(|| Handle::current().block_on(dropped).err()) {
            eprintln!("the keyspace {} is left behind: {error}", self.name);
        }
    }
}
