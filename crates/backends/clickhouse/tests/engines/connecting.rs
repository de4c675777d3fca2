use std::time::Duration;

use hopwell_clickhouse::{ClickHouse, Error, testing::Scratch};
use hopwell_core::ports::Analytics;
use hopwell_testkit::{Relay, engines, samples::link_ref};

use crate::{empty, open};

const DEADLINE: Duration = Duration::from_secs(60);

#[tokio::test(flavor = "multi_thread")]
async fn tls_works_only_with_the_right_authority() {
    let scratch = Scratch::on(&engines::url("clickhouse-tls")).unwrap();
    ClickHouse::new(scratch.url()).prepare(DEADLINE).await.unwrap();
    let (plain, _) = scratch.text().split_once('?').unwrap();
    let error = open(&format!("{plain}?tls")).prepare(DEADLINE).await.unwrap_err();
    assert!(error.to_string().contains("certificate"), "{error}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_password_and_newer_tables_are_refusals_and_other_errors_are_not() {
    let (scratch, store) = empty();
    let wrong = open(&scratch.text().replacen('@', "wrong@", 1)).prepare(DEADLINE).await;
    assert!(matches!(wrong, Err(Error::Refused(text)) if text.contains("AUTHENTICATION_FAILED")));

    store.prepare(DEADLINE).await.unwrap();
    assert!(matches!(scratch.execute("SELECT throwIf(1)").await, Err(Error::Failed(_))));
    scratch.execute("INSERT INTO hopwell_facts (name, value) SELECT 'schema', 2").await.unwrap();
    let newer = open(scratch.text()).prepare(DEADLINE).await;
    assert!(matches!(newer, Err(Error::Refused(text)) if text.contains("newer Hopwell")));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_was_away_at_the_start_is_used_when_it_comes() {
    let (scratch, _) = empty();
    let (relay, url) = Relay::for_url(scratch.text()).await;
    let (store, link) = (open(&url), [link_ref("a", None).id]);
    relay.cut();
    assert!(matches!(store.prepare(DEADLINE).await, Err(Error::Unreachable(_))));
    assert!(store.lifetime_totals(&link).await.unwrap_err().is_transient());
    relay.mend();
    store.prepare(DEADLINE).await.unwrap();
    assert_eq!(store.lifetime_totals(&link).await.unwrap()[0].people, 0);
}
