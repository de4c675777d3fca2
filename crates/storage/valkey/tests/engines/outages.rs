//! Losing the server, and getting it back.

use futures_util::{FutureExt, future::join_all};
use hopwell_core::{
    Rate,
    ports::{Bucket, Draw},
};
use hopwell_testkit::{Relay, engines::unique, samples::time, suites::shared_cache as suite};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy},
    net::{TcpListener, TcpStream},
};

use super::*;

async fn through_relay() -> (Relay, Valkey) {
    let relay = Relay::to(&hosts("valkey")[0]).await;
    let cache = open(&url_at("valkey", relay.address()));
    (relay, cache)
}

async fn recovers(cache: &Valkey, name: &str) {
    eventually(async || cache.get(name).await == Ok(Some(b"value".into()))).await;
}

#[tokio::test]
async fn a_cut_is_an_outage_and_it_heals() {
    let ((relay, cache), name) = (through_relay().await, unique("name"));
    put(&open(&url("valkey")), &name).await;
    // The first cut comes before any connection.
    for _ in 0..2 {
        relay.cut();
        outage(cache.get(&name).await);
        outage(cache.set_if_newer(&name, 2, b"other", MINUTE).await);
        outage(
            cache.draw(&[Bucket { key: 0, rate: Rate::new(1, 1) }], Draw::Refund, time(0)).await,
        );
        relay.mend();
        recovers(&cache, &name).await;
    }
}

#[tokio::test]
async fn a_stalled_server_meets_the_deadline_and_sheds_a_flood() {
    let ((relay, cache), name) = (through_relay().await, unique("name"));
    put(&cache, &name).await;
    relay.stall();
    let flood = timeout(MINUTE, join_all((0..5_000).map(|_| cache.get(&name)))).await.unwrap();
    let messages: Vec<_> = flood.into_iter().map(outage).collect();
    assert!(messages[0].contains("in time"), "{}", messages[0]);
    assert!(messages.iter().any(|message| message.contains("too many commands")));
    assert!(outage(cache.get(&name).await).contains("in time"), "nor does connecting hang");
    relay.mend();
    recovers(&cache, &name).await;
}

#[tokio::test]
async fn callers_that_never_wait_still_get_a_silent_connection_replaced() {
    let (server, name) = (hosts("valkey").remove(0), unique("name"));
    put(&open(&url("valkey")), &name).await;
    // The first connection goes through the relay, and later ones do not.
    let relay = Relay::to(&server).await;
    let first = relay.address().to_string();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let cache = open(&url_at("valkey", listener.local_addr().unwrap()));
    let accept = async |server: &str| {
        let (mut client, _) = listener.accept().await.unwrap();
        let mut server = TcpStream::connect(server).await.unwrap();
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut client, &mut server).await });
    };

    assert!(cache.get(&name).now_or_never().is_none());
    timeout(MINUTE, accept(&first)).await.unwrap();
    recovers(&cache, &name).await;
    relay.stall();
    let impatient = eventually(async || cache.get(&name).now_or_never().is_some_and(|r| r.is_ok()));
    tokio::select! {
        () = accept(&server) => {}
        () = impatient => panic!("a stalled server answered"),
    }
    recovers(&cache, &name).await;
}

#[tokio::test]
async fn a_cluster_is_found_past_a_dead_first_host() {
    let relay = Relay::to(&hosts("valkey-cluster")[0]).await;
    relay.cut();
    let seeds = format!("{},{}", relay.address(), hosts("valkey-cluster")[1]);
    suite::any_bytes_come_back_under_any_name(&open(&url_at("valkey-cluster", seeds))).await;
}

#[tokio::test]
async fn a_cluster_that_is_down_at_the_start_is_found_later() {
    let (relay, name) = (Relay::to(&hosts("valkey-cluster")[0]).await, unique("name"));
    put(&open(&url("valkey-cluster")), &name).await;
    let cache = open(&format!("{}?cluster=true", url_at("valkey-cluster", relay.address())));
    relay.stall();
    outage(timeout(MINUTE, cache.get(&name)).await.unwrap());
    relay.mend();
    recovers(&cache, &name).await;
}

/// Corrupts the digests in transit. Flushing the scripts would disturb other tests on the server.
#[tokio::test]
async fn scripts_run_on_a_server_that_has_forgotten_them() {
    const BEFORE_DIGEST: &[u8] = b"EVALSHA\r\n$40\r\n";
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let cache = open(&url_at("valkey", listener.local_addr().unwrap()));
    let mut spoilt = 0;
    let proxy = async {
        let (mut from_client, mut to_client) = listener.accept().await.unwrap().0.into_split();
        let server = TcpStream::connect(&hosts("valkey")[0]).await.unwrap();
        let (mut from_server, mut to_server) = server.into_split();
        tokio::spawn(async move { copy(&mut from_server, &mut to_client).await });
        let mut bytes = Vec::with_capacity(1 << 16);
        while from_client.read_buf(&mut bytes).await.unwrap() > 0 {
            if let Some(at) = bytes.windows(BEFORE_DIGEST.len()).position(|w| w == BEFORE_DIGEST) {
                bytes[at + BEFORE_DIGEST.len()..][..40].fill(b'0');
                spoilt += 1;
            }
            to_server.write_all(&bytes).await.unwrap();
            bytes.clear();
        }
    };
    let scripts = async {
        put(&cache, &unique("name")).await;
        suite::all_of_the_buckets_are_drawn_on_or_none(&cache).await;
    };
    tokio::select! {
        () = proxy => panic!("the connection was closed"),
        () = scripts => assert_eq!(spoilt, 7),
    }
}
