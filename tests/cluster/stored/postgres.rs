//! Loads a dump into a new database.

use std::time::Duration;

use hopwell_postgres::pool::{Pool, testing::Scratch};
use hopwell_testkit::engines::url;

pub async fn load(dump: &str) -> Scratch {
    let database = Scratch::on(&url("postgres")).await.unwrap();
    let pool = Pool::primary(database.url(), 1).unwrap().with_deadline(Duration::from_secs(120));
    pool.get().await.unwrap().batch(dump).await.unwrap();
    database
}
