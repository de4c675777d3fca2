//! Loads tables and rows into a new database.

use hopwell_clickhouse::testing::Scratch;
use hopwell_server_url::Address;
use hopwell_testkit::engines::url;

use crate::support::Answer;

pub async fn load(script: &str) -> Scratch {
    let database = Scratch::on(&url("clickhouse")).unwrap();
    create(database.text().parse().unwrap()).await;
    for statement in script.split_terminator(";\n") {
        let outcome = database.execute(statement).await;
        outcome.unwrap_or_else(|error| panic!("{statement:.80}: {error}"));
    }
    database
}

/// Hopwell's own way to create a database would also create today's tables.
async fn create(mut database: Address) {
    let client = reqwest::Client::builder().no_proxy();
    let (client, endpoint) = match database.take_tls(false).unwrap() {
        Some(tls) => (
            client.tls_backend_preconfigured(tls.client_config().unwrap()),
            format!("https://{}", database.hosts[0].with_port(8443)),
        ),
        None => {
            (client.tls_certs_only([]), format!("http://{}", database.hosts[0].with_port(8123)))
        }
    };
    let request = (client.build().unwrap().post(endpoint))
        .basic_auth(database.user.as_deref().unwrap_or("default"), database.password)
        .body(format!("CREATE DATABASE {}", database.path));
    Answer::to(request).await.expect(200);
}
