use std::{collections::HashSet, time::Duration};

use hopwell_core::{
    Destination, Entry, Link,
    ports::{FeedReader, LinkStore, Notice, Revision, Write},
};
use hopwell_postgres::Postgres;
use hopwell_postgres::pool::{Pool, testing::Scratch};
use hopwell_server_url::Address;
pub use hopwell_testkit::engines::with_option;
use hopwell_testkit::{
    Relay, engines,
    samples::{key, time},
};
use tokio::time::{Instant, sleep};

pub async fn scratch() -> Scratch {
    Scratch::schema_on(&engines::url("postgres")).await.unwrap()
}

pub fn pool(url: &str) -> Pool {
    Pool::primary(&url.parse().unwrap(), 4).unwrap()
}

pub async fn run(pool: &Pool, sql: &str) {
    pool.get().await.unwrap().batch(sql).await.unwrap();
}

/// The one value that a query gives, as text.
pub async fn value(pool: &Pool, sql: &str) -> String {
    pool.query_one(&format!("SELECT ({sql})::text"), &[]).await.unwrap().get(0)
}

pub fn host_of(url: &str) -> String {
    url.parse::<Address>().unwrap().hosts[0].to_string()
}

/// The URL with other hosts.
pub fn by_way_of(url: &str, hosts: &str) -> String {
    url.replacen(&format!("@{}", host_of(url)), &format!("@{hosts}"), 1)
}

pub async fn empty() -> (Scratch, Postgres) {
    let scratch = scratch().await;
    let node = connect(scratch.text(), &[]).await;
    (scratch, node)
}

pub async fn connect(primary: &str, replicas: &[&str]) -> Postgres {
    let replicas: Vec<_> = replicas.iter().map(|url| url.parse().unwrap()).collect();
    Postgres::connect(&primary.parse().unwrap(), &replicas).await.unwrap()
}

/// For SQL of the test's own.
pub fn console(url: &str) -> Pool {
    let pool = Pool::replica(&url.parse().unwrap(), 4).unwrap();
    pool.with_deadline(Duration::from_secs(300))
}

/// A relay to the URL's server, and the URL by way of it.
pub async fn relayed(url: &str) -> (Relay, String) {
    let relay = Relay::to(&url.parse::<Address>().unwrap().hosts[0].with_port(5432)).await;
    let url = by_way_of(url, &relay.address().to_string());
    (relay, url)
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds().await {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        sleep(Duration::from_millis(20)).await;
    }
}

pub async fn put(store: &dyn LinkStore, link: Link) -> Link {
    assert_eq!(store.put_if_absent(&link).await, Ok(Write::Applied));
    link
}

pub async fn redirect(store: &dyn LinkStore, link: &Link, to: &str) -> Link {
    let to = Destination::parse(to).unwrap();
    let (link, change) = link.revised(None, time(1), |it| it.settings.destination = to).unwrap();
    assert_eq!(store.update(&link, &change).await, Ok(Write::Applied));
    link
}

pub fn notice(code: &str, revision: u32) -> Notice {
    Notice { key: key(code), revision: Revision(revision) }
}

/// All that has been acknowledged, each once and without a gap.
pub async fn news(reader: &mut dyn FeedReader) -> HashSet<Notice> {
    let mut notices = HashSet::new();
    loop {
        let news = reader.read().await.unwrap();
        assert!(!news.has_gap);
        assert!(news.notices.into_iter().all(|notice| notices.insert(notice)));
        if news.is_complete {
            return notices;
        }
    }
}

/// Looks a link up until a replica has answered. Every answer must be the link as it is.
pub async fn until_a_replica_answers(node: &Postgres, link: &Link) {
    let before = node.replica_answers();
    let has_answered = async || {
        assert_eq!(node.links().look_up(&link.key).await, Ok(live(link)));
        node.replica_answers() > before
    };
    eventually("a replica answered", has_answered).await;
}

pub fn live(link: &Link) -> Option<Entry> {
    Some(Entry::Live(link.clone()))
}
