//! Against an S3 server, and ClickHouse as a reader of the files.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod cases;

use cases::*;
use hopwell_archive::open;
use hopwell_core::Visitor;
use hopwell_testkit::{Relay, engines};

/// A prefix of the test's own, in the parts of its URL.
struct Place {
    key: String,
    path: String,
    endpoint: String,
}

impl Place {
    fn new() -> Self {
        let url = engines::url("s3");
        let (rest, endpoint) = url.strip_prefix("s3://").unwrap().split_once("?endpoint=").unwrap();
        let (key, bucket) = rest.rsplit_once('@').unwrap();
        let path = format!("{bucket}/{}/clicks", engines::unique("archive"));
        Self { key: key.into(), path, endpoint: endpoint.into() }
    }

    fn url(&self, options: &str) -> hopwell_archive::ArchiveUrl {
        format!("s3://{}@{}?endpoint={}{options}", self.key, self.path, self.endpoint)
            .parse()
            .unwrap()
    }

    async fn relayed(&self) -> (Relay, Self) {
        let relay = Relay::to(self.endpoint.strip_prefix("http://").unwrap()).await;
        let endpoint = format!("http://{}", relay.address());
        (relay, Self { key: self.key.clone(), path: self.path.clone(), endpoint })
    }
}

#[tokio::test]
async fn clicks_come_back_by_their_day() {
    cases::clicks_come_back_by_their_day(&Place::new().url("")).await;
}

#[tokio::test]
async fn each_click_comes_once() {
    cases::each_click_comes_once(&Place::new().url("")).await;
}

#[tokio::test]
async fn other_files_are_ignored() {
    cases::other_files_are_ignored(&Place::new().url("")).await;
}

#[tokio::test]
async fn a_wrong_secret_is_refused_and_not_shown() {
    let mut place = Place::new();
    place.key += "hush";
    let refusal = open(&place.url("")).unwrap().days().await.unwrap_err().to_string();
    let expected = "the server answered 403 Forbidden (SignatureDoesNotMatch); check the key, its \
                    secret and its permissions";
    assert_eq!(refusal, format!("cannot list s3://{}: {expected}", place.path));
}

#[tokio::test]
async fn an_outage_loses_nothing_and_repeats_nothing() {
    let place = Place::new();
    let (relay, relayed) = place.relayed().await;
    let (direct, archive) =
        (open(&place.url("")).unwrap(), open(&relayed.url("&timeout=2s")).unwrap());
    let (mut writer, batches) = (archive.writer(), [batch(0..5), batch(5..9)]);
    writer.add(&batches[0]).unwrap();
    relay.cut();
    assert!(writer.write().await.unwrap_err().is_transient());
    assert!(archive.days().await.unwrap_err().is_transient());

    // The file arrives, and the writer is not told.
    relay.lose_replies();
    tokio::select! {
        outcome = writer.write() => panic!("{outcome:?}"),
        () = async { while direct.days().await.unwrap().is_empty() {} } => {}
    }
    relay.mend();
    writer.add(&batches[1]).unwrap();
    writer.write().await.unwrap();
    let day = archive.day(DAY).await.unwrap();
    assert_eq!(day.clicks(), 9);

    let mut reader = day.read(ALWAYS);
    assert_eq!(reader.next().await.unwrap().unwrap(), batches[0].clicks);
    relay.cut();
    assert!(reader.next().await.unwrap_err().is_transient());
    relay.mend();
    assert_eq!(reader.next().await.unwrap().unwrap(), batches[1].clicks);
    assert_eq!(reader.next().await.unwrap(), None);

    relay.stall();
    let failure = open(&relayed.url("&timeout=50ms")).unwrap().days().await.unwrap_err();
    assert!(failure.to_string().ends_with("the server did not answer in time"), "{failure}");
}

#[tokio::test]
async fn clickhouse_reads_the_files_as_they_are() {
    let (place, batch) = (Place::new(), batch((0..20).map(|n| n * 8_640)));
    let archive = open(&place.url("")).unwrap();
    write(&*archive, &[&batch]).await;
    write(&*archive, &[&batch]).await;

    let (id, secret) = place.key.split_once(':').unwrap();
    let sql = format!(
        "SELECT id, date, toUnixTimestamp64Milli(at), link_id, domain, code, owner_id, visitor,
                country, region, city, referrer, device, browser, os, source, variant
         FROM s3('{}/{}/date=*/*.parquet', '{id}', '{secret}', 'Parquet')
         WHERE date = '2030-01-02' ORDER BY at LIMIT 1 BY id
         SETTINGS use_hive_partitioning = 1 FORMAT TabSeparated",
        place.endpoint, place.path
    );
    let expected = batch.clicks.iter().enumerate().skip(10).map(|(place, click)| {
        let or_null = |text: Option<String>| text.unwrap_or("\\N".into());
        let visitor = if let Visitor::Person(hash) = click.visitor { Some(hash) } else { None };
        let columns = [
            format!("{}/{place}\t2030-01-02\t{}", batch.id, click.at.as_millisecond()),
            click.link.id.to_string(),
            or_null(click.link.key.domain.host().map(Into::into)),
            click.link.key.code.as_str().into(),
            or_null(click.link.owner.map(|owner| owner.to_string())),
            or_null(visitor.map(|hash| hash.to_string())),
            click.traits.fixed.join("\t"),
        ];
        columns.join("\t") + "\n"
    });
    assert_eq!(ask_clickhouse(sql).await, String::from_iter(expected));
}

async fn ask_clickhouse(sql: String) -> String {
    let server: hopwell_server_url::Address = engines::url("clickhouse").parse().unwrap();
    let url = format!("http://{}/", server.hosts[0].with_port(8123));
    let mut request = reqwest::Client::new().post(url).body(sql);
    if let Some(user) = server.user {
        request = request.basic_auth(user, server.password);
    }
    request.send().await.unwrap().text().await.unwrap()
}
