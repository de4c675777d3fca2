//! The quirks of threat feed providers.

use hopwell_testkit::serve_text;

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
    let host = serve_text(|path| match path.ends_with("/recent.csv") {
        true => (200, "bad.example\n".into()),
        false => (401, path.into()),
    })
    .await;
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
