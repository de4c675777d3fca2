//! Slow handshakes and HTTP/2 streams, against the limits on overload.

use futures_util::future::join_all;
use h2::{
    SendStream,
    client::{ResponseFuture, SendRequest},
};
use tokio::task::JoinHandle;

use super::*;

type Chunk = &'static [u8];

/// The start of a handshake record whose rest never comes.
const HALF_A_HELLO: &[u8] = &[0x16, 3, 1, 0x40, 0, 1, 0, 0x3F, 0xFC];

struct Http2 {
    requests: SendRequest<Chunk>,
    connection: JoinHandle<Result<(), h2::Error>>,
    key: String,
}

impl Http2 {
    /// `window` is how much of each response the client lets the server send unread.
    async fn to(site: &Site, window: u32) -> Self {
        let stream = site.connect(&site.connector(&TLS13, "h2")).await.unwrap();
        let handshake = h2::client::Builder::new().initial_window_size(window).handshake(stream);
        let (requests, mut connection) = handshake.await.unwrap();
        // Pings must not pass for activity.
        let mut pings = connection.ping_pong().unwrap();
        tokio::spawn(async move {
            while pings.ping(h2::Ping::opaque()).await.is_ok() {
                tokio::time::sleep(SECOND / 4).await;
            }
        });
        Self { requests, connection: tokio::spawn(connection), key: site.plain.key.clone() }
    }

    /// Sends a request's head. A `POST`'s body is left to the caller.
    async fn begin(&self, method: &str, path: &str) -> Option<(ResponseFuture, SendStream<Chunk>)> {
        let request =
            http::Request::builder().method(method).uri(format!("https://sho.test/{path}"));
        let request =
            request.header("authorization", format!("Bearer {}", self.key)).body(()).unwrap();
        self.requests.clone().ready().await.ok()?.send_request(request, method == "GET").ok()
    }
}

#[tokio::test]
async fn a_slow_handshake_an_idle_connection_and_a_stalled_reader_are_all_closed() {
    let site = Site::start("", &["--client-timeout=1s"]);
    let mut slow = TcpStream::connect(site.address).await.unwrap();
    slow.write_all(HALF_A_HELLO).await.unwrap();
    let mut idle = site.connect(&site.connector(&TLS13, "http/1.1")).await.unwrap();
    let (quiet, stalled) = (Http2::to(&site, 65_535).await, Http2::to(&site, 1).await);
    let unread = stalled.begin("GET", "-/sign-in").await.unwrap().0.await.unwrap();

    assert_eq!(slow.read(&mut [0]).await.unwrap(), 0);
    assert_eq!(exchange(&mut idle, "").await, "");
    assert!(quiet.connection.await.unwrap().is_ok());
    let _ = stalled.connection.await.unwrap();
    assert_eq!(unread.status(), 200);
    assert_eq!(site.plain.metric("hopwell_tls_handshakes_failed_total").await, 1);
}

#[tokio::test]
async fn unfinished_handshakes_make_room_for_a_visitor() {
    let site =
        Site::start("", &["--max-connections=16", "--client-timeout=1h", "--trusted-proxies=none"]);
    let (code, mut held) = (site.plain.create(json!({})).await, Vec::new());
    for _ in 0..100 {
        held.push(TcpStream::connect(site.address).await.unwrap());
        held.last_mut().unwrap().write_all(HALF_A_HELLO).await.unwrap();
    }
    site.secure.visit(&code).await.leads_to(URL);
    assert!(site.plain.metric("hopwell_shed_total{reason=\"connections\"}").await >= 100 - 16);
    assert!(site.plain.metric("hopwell_http_connections").await <= 16 + 1);
}

#[tokio::test]
async fn streams_that_are_never_read_count_against_the_memory_of_connections() {
    let site = Site::start(
        "",
        &["--max-connections=100", "--client-timeout=1h", "--trusted-proxies=none"],
    );
    let (code, mut held) = (site.plain.create(json!({})).await, Vec::new());
    // Each stream counts as 16 kB, and the limit is 64 MiB.
    for _ in 0..50 {
        let client = Http2::to(&site, 1).await;
        let streams = join_all(
            (0..100).map(|_| async { client.begin("GET", "robots.txt").await?.0.await.ok() }),
        );
        held.push((streams.await, client));
    }
    assert!(site.plain.metric("hopwell_shed_total{reason=\"connection_memory\"}").await > 0);
    assert!(held.iter().any(|(_, client)| client.connection.is_finished()));
    site.secure.visit(&code).await.leads_to(URL);
}

#[cfg(unix)]
#[tokio::test]
async fn a_stop_waits_for_a_stream_under_way_and_not_for_an_idle_connection() {
    let site = Site::start("", &["--client-timeout=1h"]);
    let (idle, busy) = (Http2::to(&site, 65_535).await, Http2::to(&site, 65_535).await);
    let (response, mut body) = busy.begin("POST", "api/v1/shorten").await.unwrap();
    // Streams arrive in order, so the server has the first once it has answered the second.
    busy.begin("GET", "-/healthy").await.unwrap().0.await.unwrap();
    site.plain.ask_to_stop();
    assert!(idle.connection.await.unwrap().is_ok());
    body.send_data(br#"{"long_url": "https://example.com/"}"#, true).unwrap();
    assert_eq!(response.await.unwrap().status(), 201);
    assert!(!site.plain.stopped().contains("unfinished"));
}

#[tokio::test]
async fn a_write_runs_to_its_end_although_its_stream_is_reset() {
    let site = Site::start("", &["--create-rate=off"]);
    let rows: String = (0..3_000).map(|row| format!("{URL}{row}\n")).collect();
    let client = Http2::to(&site, 65_535).await;
    let (_response, mut body) = client.begin("POST", "api/v1/import").await.unwrap();
    body.send_data(format!("url\n{rows}").leak().as_bytes(), true).unwrap();
    eventually("it has begun", async || site.plain.metric("hopwell_ids_left").await > 0).await;
    body.send_reset(h2::Reason::CANCEL);
    site.plain.metric_reaches("hopwell_links_created_total", 3_000).await;
}
