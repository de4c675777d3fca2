//! The quirks of threat feed providers.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use super::*;

#[tokio::test]
async fn an_entry_matches_without_its_www_and_its_escaped_ampersands() {
    let feed = FeedFile::with("https://www.bad.example/\nhttps://shared.example/a?b=1&amp;c=2\n");
    let app = feed.app().await;
    for url in [BAD_URL, "shared.example/a?b=1&c=2", "www.shared.example/a?b=1&amp;c=2"] {
        app.try_link_to(url).await.is_problem(400, "unsafe_url", "threats.txt");
    }
    app.link_to("https://shared.example/a?b=1&c=3").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_in_a_feeds_path_is_never_logged_or_shown() {
    let key = "0f1e2d3c4b5a69788796a5b4c3d2e1f00f1e2d3c4b5a6978";
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut request = [0; 4_096];
            let length = stream.read(&mut request).await.unwrap_or(0);
            let request = String::from_utf8_lossy(&request[..length]);
            let (status, body) = match request.split(' ').nth(1).unwrap_or_default() {
                path if path.ends_with("/recent.csv") => (200, "bad.example\n"),
                path => (401, path),
            };
            let answer = format!("HTTP/1.1 {status} -\r\nconnection: close\r\n\r\n{body}");
            let _ = stream.write_all(answer.as_bytes()).await;
        }
    });
    let feeds =
        ["recent.csv", ""].map(|file| format!("http://{host}/v2/files/exports/{key}/{file}"));
    let program = Program::new().env("HOPWELL_BLOCKLIST", &feeds.join(","));
    let server = program.serve(&["--log-level", "trace"]);
    let refusal = server.try_link_to(BAD_URL).await;
    refusal.is_problem(400, "unsafe_url", "127.0.0.1/recent.csv");
    eventually("one fails", async || server.get("blocklist").await.text.contains("401")).await;
    let metrics = Answer::to(server.anonymous(Method::GET, "-/metrics").bearer_auth(&server.key));
    let shown = [refusal.text, server.get("blocklist").await.text, metrics.await.expect(200).text];
    server.ask_to_stop();
    let log = server.stopped();
    assert!(log.contains("401"), "{log}");
    assert!(shown.iter().chain([&log]).all(|text| !text.contains(key)));
}
