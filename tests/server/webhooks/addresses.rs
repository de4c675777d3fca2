use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use super::*;

#[tokio::test]
async fn by_default_no_spelling_of_a_private_address_is_taken() {
    let (app, receiver) = (TestApp::start().await, Receiver::start().await);
    let try_url =
        async |url: &str| app.post("webhooks", json!({ "url": url, "events": CHANGES })).await;
    for host in ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        try_url(&receiver.url.replace("127.0.0.1", host)).await.is_problem(
            400,
            "invalid_request",
            "outbound_allow",
        );
    }
    for (url, cause) in [
        ("https://a:b@example.com/", "password"),
        ("ftp://example.com/", "http"),
        ("https://sho.rt/a", "short link"),
    ] {
        try_url(url).await.is_problem(400, "invalid_request", cause);
    }
    for (events, cause) in [(json!([]), "at least one"), (json!(["link.made"]), "link.created")] {
        let answer = app.post("webhooks", json!({ "url": URL, "events": events })).await;
        answer.is_problem(400, "invalid_request", cause);
    }
    for _ in 0..10 {
        try_url(URL).await.expect(201);
    }
    try_url(URL).await.is_problem(400, "invalid_request", "10 webhooks");
    assert!(!app.get("webhooks").await.text.contains("whsec_"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_name_is_checked_at_each_connection() {
    let (resolves, receiver) = (Arc::new(AtomicBool::new(false)), Receiver::start().await);
    let with_allowed = |allowed: Vec<_>| {
        let resolves = resolves.clone();
        let look_up = move |_: &str| {
            Ok(Vec::from_iter(resolves.load(Ordering::SeqCst).then_some([127, 0, 0, 1].into())))
        };
        |setup: &mut Setup| {
            setup.config.outbound =
                Arc::new(hopwell_outbound::Client::new(allowed, Arc::new(look_up)))
        }
    };
    let (app, url) = (
        TestApp::with(with_allowed(vec![])).await,
        receiver.url.replace("127.0.0.1", "hooks.test"),
    );
    let test = format!("webhooks/{}/test", app.add_webhook(&url, CHANGES).await.string("id"));
    assert_eq!(app.post(&test, json!({})).await.json["answer"], "The host's name cannot be found.");

    resolves.store(true, Ordering::SeqCst);
    assert!(app.post(&test, json!({})).await.string("answer").contains("private or reserved"));
    app.post("webhooks", json!({ "url": url, "events": CHANGES })).await.expect(400);
    assert!(receiver.received().is_empty());

    let app = app.restart(with_allowed(vec!["127.0.0.1/32".parse().unwrap()])).await;
    assert_eq!(app.post(&test, json!({})).await.json["state"], "delivered");
}

#[tokio::test]
async fn a_read_only_key_is_not_told_the_secret_part_of_an_address() {
    let (app, receiver, path) = hooked(CHANGES).await;
    let reader = app.issue_key(json!({ "read_only": true })).await;
    let origin = receiver.url.trim_end_matches("hook");
    assert_eq!(reader.get("webhooks").await.each("webhooks", "url"), [origin]);
    assert_eq!(reader.get(&path).await.string("url"), origin);
    assert_eq!(app.get(&path).await.string("url"), receiver.url);
    assert_ne!(app.post(&format!("{path}/test"), json!({})).await.string("answer"), "");
    assert_eq!(reader.get(&format!("{path}/deliveries")).await.each("deliveries", "answer"), [""]);
}
