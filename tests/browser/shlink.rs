//! Shlink's web component, on another origin than the server.

use std::process::Command;

use hopwell_testkit::{engines, serve_text};

use crate::harness::*;

/// Returns the address of a site that has the component on every path.
async fn serve_component(server: &Server) -> String {
    let modules = engines::url("node-clients").replace("file://", "");
    let bundle = Command::new(format!("{modules}/.bin/esbuild"))
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser/shlink.js"), "--bundle"])
        .args(["--minify", "--loader:.css=empty"])
        .env("NODE_PATH", modules)
        .output()
        .unwrap();
    assert!(bundle.status.success(), "{}", String::from_utf8_lossy(&bundle.stderr));
    let script = String::from_utf8(bundle.stdout).unwrap();
    let page = format!(
        "<!DOCTYPE html><meta charset=utf-8><body data-base={} data-key={}>\
         <div id=root></div><script src=/bundle.js></script>",
        server.base, server.key
    );
    let answer =
        move |path: &str| (200, if path == "/bundle.js" { &script } else { &page }.clone());
    format!("http://{}", serve_text(answer).await)
}

#[tokio::test]
async fn it_lists_creates_and_edits_links_and_draws_their_visits() {
    let program = Program::new();
    let server = program.serve(&[]);
    server.create(json!({ "custom_alias": "seen", "title": "Seen once", "tags": ["news"] })).await;
    Answer::to(server.anonymous(Method::GET, "seen").header("user-agent", BROWSER)).await;
    server.metric_reaches("hopwell_clicks_stored_total", 1).await;
    let site = serve_component(&server).await;
    Browser::run(async |browser| {
        let open = async |path| {
            browser.goto(&format!("{site}/{path}")).await.unwrap();
            // The component asks for live updates, and does without them.
            browser.was_refused(501).await;
        };
        open("list-short-urls/1").await;
        browser.shows("tbody", "Seen once").await;

        browser.click("a[href$='/create-short-url']").await;
        browser.fill("[placeholder='URL to be shortened']", OTHER_URL).await;
        browser.fill("[placeholder='Custom slug']", "made").await;
        browser.click("form [type=submit]").await;
        browser.shows("#root", &format!("{}/made", server.base)).await;
        server.visit("made").await.leads_to(OTHER_URL);

        open("short-code/made/edit").await;
        browser.fill("[placeholder=Title]", "Edited").await;
        browser.click("form [type=submit]").await;
        browser.shows("#root", "properly edited").await;
        assert_eq!(server.get("links/made").await.json["title"], "Edited");

        open("short-code/seen/visits/by-time").await;
        browser.element(".recharts-line").await;
        browser.click("a[href*='/by-context']").await;
        browser.shows("#root", "Firefox").await;
        browser.shows("#root", "Linux").await;
    })
    .await;
}
