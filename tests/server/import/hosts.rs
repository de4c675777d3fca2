//! Which domain a link goes to, and which link gets a code.

use super::*;

#[tokio::test]
async fn a_link_keeps_its_host_if_that_is_a_domain_here() {
    let app = TestApp::start().await;
    app.post("domains", json!({ "host": "go.example" })).await.expect(201);
    let file = format!("short url,target\nGO.example/a,{URL}\nbit.ly/b,{URL}\nsho.rt/c,{URL}");
    let outcome = app.import(&file).await;
    let samples = outcome.each("samples", "short_url");
    assert_eq!(samples, ["https://go.example/a", "https://sho.rt/b", "https://sho.rt/c"]);
    assert!(outcome.json["notes"][0].as_str().unwrap().starts_with("Links from bit.ly go to"));
    app.get("links/a?domain=go.example").await.expect(200);
    assert_eq!(app.try_import("domain=go.example", &file).await.counts(), [2, 1, 0]);

    app.delete("domains/go.example").await.expect(204);
    app.import(&file).await.has_problems(&[(2, "retired")]);
}

#[tokio::test]
async fn an_export_goes_to_its_own_hosts_and_the_default_domain_wins_a_code() {
    let old = TestApp::start().await;
    old.post("domains", json!({ "host": "go.example" })).await.expect(201);
    old.create(json!({ "custom_alias": "Jobs" })).await;
    old.create(json!({ "custom_alias": "jobs", "domain": "go.example", "long_url": OTHER_URL }))
        .await;
    let elsewhere = |setup: &mut Setup| {
        setup.config.public_url = "https://new.example".parse().unwrap();
    };
    for format in ["csv", "jsonl"] {
        let export = old.get(&format!("export?format={format}")).await.text;

        let new = TestApp::with(elsewhere).await;
        let outcome = new.rehearse_and_import(&export).await;
        assert_eq!(outcome.counts(), [1, 0, 1]);
        assert!(outcome.json["problems"][0]["detail"].to_string().contains("on another host"));
        new.visit("jobs").await.leads_to(URL);

        for host in ["sho.rt", "go.example"] {
            new.post("domains", json!({ "host": host })).await.expect(201);
        }
        let short_urls = new.rehearse_and_import(&export).await.each("samples", "short_url");
        assert_eq!(short_urls, ["https://go.example/jobs", "https://sho.rt/Jobs"]);
    }
}

#[tokio::test]
async fn a_rows_own_code_wins_over_a_further_code_of_an_earlier_row() {
    let app = TestApp::start().await;
    let file = json!({ "a": { "slug": "b", "url": URL }, "b": { "slug": "c", "url": OTHER_URL } });
    app.rehearse_and_import(file.to_string()).await.has_problems(&[(1, "taken by row 2")]);
    app.visit("b").await.leads_to(OTHER_URL);
}
