//! Tests of the stored formats.

use std::hash::{BuildHasher, RandomState};

use hopwell_core::{
    Rate,
    ports::{Bucket, Draw, StoreError, Write},
};
use hopwell_testkit::{engines::unique, samples::time};

use super::*;

fn entry() -> (String, String) {
    let name = unique("name");
    (format!("hopwell:{{}}:{name}"), name)
}

fn bucket(rate: Rate) -> (String, [Bucket; 1]) {
    let key = RandomState::new().hash_one(0);
    (format!("hopwell:{{limits}}:{key:016x}"), [Bucket { key, rate }])
}

async fn stored(key: &str) -> Option<Vec<u8>> {
    command(&url("valkey"), &Cmd::get(key)).await.unwrap()
}

async fn plant(key: &str, bytes: &[u8]) {
    command::<()>(&url("valkey"), &Cmd::set_ex(key, bytes, 600)).await.unwrap();
}

#[tokio::test]
async fn the_stored_forms_are_pinned() {
    let (cache, (key, name)) = (open(&url("valkey")), entry());
    assert_eq!(cache.set_if_newer(&name, 258, b"abc", MINUTE).await, Ok(Write::Applied));
    assert_eq!(stored(&key).await.unwrap(), b"hw\x01\0\0\0\0\0\0\x01\x02abc");

    let (key, one) = bucket(Rate::new(7, 3_600));
    assert_eq!(cache.draw(&one, Draw::Take(1), time(0)).await, Ok(Ok(())));
    assert_eq!(stored(&key).await.unwrap(), b"v1 514 285714285 1893456000 0");
    let lifetime: u64 = command(&url("valkey"), &Cmd::ttl(&key)).await.unwrap();
    assert!((400..=516).contains(&lifetime), "{lifetime}");
}

#[tokio::test]
async fn a_newer_format_is_refused_and_left_alone() {
    let is_newer = |error: StoreError| error.to_string().contains("newer Hopwell");
    let (cache, (key, name)) = (open(&url("valkey")), entry());
    plant(&key, b"hw\x02").await;
    assert!(cache.get(&name).await.is_err_and(is_newer));
    assert!(cache.set_if_newer(&name, u64::MAX, b"a", MINUTE).await.is_err_and(is_newer));
    assert_eq!(stored(&key).await.unwrap(), b"hw\x02");

    let (key, one) = bucket(Rate::new(1, 600));
    plant(&key, b"v2 0").await;
    assert!(cache.draw(&one, Draw::Take(1), time(0)).await.is_err_and(is_newer));
    assert_eq!(stored(&key).await.unwrap(), b"v2 0");
}

#[tokio::test]
async fn damage_is_no_miss_and_is_written_over() {
    let cache = open(&url("valkey"));
    for damage in [&b""[..], b"hw\x01\xff", b"something else altogether"] {
        let (key, name) = entry();
        plant(&key, damage).await;
        assert!(matches!(cache.get(&name).await, Err(StoreError::Damaged(_))));
        put(&cache, &name).await;
        assert_eq!(cache.get(&name).await, Ok(Some(b"value".into())));

        let (key, one) = bucket(Rate::new(1, 600));
        plant(&key, damage).await;
        assert_eq!(cache.draw(&one, Draw::Take(1), time(0)).await, Ok(Ok(())));
        assert!(cache.draw(&one, Draw::Take(1), time(0)).await.unwrap().is_err());
    }
}

#[tokio::test]
async fn a_full_bucket_takes_no_room() {
    let (cache, (key, one)) = (open(&url("valkey")), bucket(Rate::new(10, 1)));
    assert_eq!(cache.draw(&one, Draw::Refund, time(0)).await, Ok(Ok(())));
    assert_eq!(stored(&key).await, None);
    assert_eq!(cache.draw(&one, Draw::Take(1), time(0)).await, Ok(Ok(())));
    eventually(async || stored(&key).await.is_none()).await;
}

#[tokio::test]
async fn a_clock_far_ahead_does_not_keep_a_bucket_empty() {
    let (cache, (_, one)) = (open(&url("valkey")), bucket(Rate::new(1, 1)));
    assert_eq!(cache.draw(&one, Draw::Take(1), time(1_000_000)).await, Ok(Ok(())));
    eventually(async || cache.draw(&one, Draw::Take(1), time(0)).await == Ok(Ok(()))).await;
}

#[tokio::test]
async fn the_deepest_debt_is_kept() {
    let (cache, (key, one)) = (open(&url("valkey")), bucket(Rate::new(1, 86_400)));
    assert_eq!(cache.draw(&one, Draw::Debit(u32::MAX), time(0)).await, Ok(Ok(())));
    let shortage = cache.draw(&one, Draw::Take(1), time(0)).await.unwrap().unwrap_err();
    assert_eq!(shortage.wait, 1_440 * MINUTE * u32::MAX);
    command::<()>(&url("valkey"), &Cmd::del(key)).await.unwrap();
}

#[tokio::test]
async fn entries_spread_over_a_cluster_even_with_a_hash_tag_in_their_names() {
    let (cache, prefix) = (open(&url("valkey-cluster")), unique("{same}"));
    for n in 0..100 {
        put(&cache, &format!("{prefix}{n}")).await;
    }
    for host in hosts("valkey-cluster") {
        let ours = Cmd::keys(format!("hopwell:{{}}:{prefix}*"));
        let keys: Vec<String> = command(&url_at("valkey-cluster", &host), &ours).await.unwrap();
        assert!(!keys.is_empty(), "{host}");
    }
}
