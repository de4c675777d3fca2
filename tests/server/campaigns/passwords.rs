use std::{fs, time::Duration};

use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn a_password_opens_the_link_and_is_stored_only_as_a_hash() {
    let app = TestApp::start().await;
    let fields = json!({
        "long_url": SECRET, "password": "caf\u{E9} & more", "redirect_status": 308,
        "forward_query": true, "max_clicks": 2,
    });
    let code = app.create(fields).await;
    let form = app.visit(&code).await;
    form.keeps_the_secret(200);
    form.shows(200, "type=\"password\"");
    for wrong in ["", "caf\u{E9} & more ", "CAF\u{C9} & MORE"] {
        app.submit(&code, wrong, &[]).await.keeps_the_secret(403);
    }
    let opened = app.submit(&format!("{code}?a=1"), "cafe\u{301} & more", &[]).await;
    opened.goes_on_to(&format!("{SECRET}?a=1"));
    assert_eq!(opened.header("cache-control"), "private, no-store, max-age=0");
    app.submit(&code, "wrong", &[]).await.keeps_the_secret(403);
    app.report_with(&code, 1, 0).await;

    assert_eq!(app.edit(&code, json!({ "password": "new" })).await.json["clicks_left"], 1);
    app.clock.advance(HOUR);
    app.submit(&code, "caf\u{E9} & more", &[]).await.keeps_the_secret(403);
    assert_eq!(app.edit(&code, json!({ "title": "Kept" })).await.json["has_password"], true);
    app.submit(&code, "new", &[]).await.goes_on_to(SECRET);

    let stored = fs::read(app.dir.path().join("hopwell.db-wal")).unwrap();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("$argon2id$") && !stored.contains("& more"));
}

#[tokio::test]
async fn guesses_are_throttled_by_address_and_by_link() {
    let app = behind_a_proxy().await;
    let code = app.create(json!({ "long_url": SECRET, "password": "right" })).await;
    let from = async |address: &str, password| {
        app.submit(&code, password, &[("x-forwarded-for", address)]).await
    };
    let guesses = join_all((0..20).map(|_| from("203.0.113.1", "wrong"))).await;
    assert_eq!(guesses.iter().filter(|guess| guess.status == 403).count(), 5);
    let refused = from("203.0.113.1", "right").await;
    refused.is_page(429);
    refused.keeps_the_secret(429);
    for _ in 0..40 {
        from("203.0.113.2", "right").await.goes_on_to(SECRET);
    }

    for n in 5..300 {
        from(&format!("198.51.{}.1", n / 5), "wrong").await.expect(403);
    }
    from("192.0.2.1", "wrong").await.expect(429);
    app.clock.advance(Duration::from_secs(12));
    from("203.0.113.1", "right").await.goes_on_to(SECRET);
}

#[tokio::test]
async fn neither_one_network_nor_several_can_keep_a_link_shut() {
    let app = behind_a_proxy().await;
    let code = app.create(json!({ "long_url": SECRET, "password": "right" })).await;
    let from = async |address: &str, password| {
        app.submit(&code, password, &[("x-forwarded-for", address)]).await
    };
    from("192.0.2.1", "right").await.goes_on_to(SECRET);
    // Past half of the link's 300, a network gets only its first ten.
    for (network, allowed) in [
        ("203.0.113.N", 60),
        ("2001:db8:1:N::1", 60),
        ("198.51.100.N", 30),
        ("2001:db8:2:N::1", 10),
        ("2001:db8:3:N::1", 10),
    ] {
        let mut checked = 0;
        for n in 0..128 {
            let guess = from(&network.replace('N', &(n / 2).to_string()), "wrong").await;
            checked += usize::from(guess.status == 403);
        }
        assert_eq!(checked, allowed, "{network}");
        from("192.0.2.1", "right").await.goes_on_to(SECRET);
    }
}

#[tokio::test]
async fn a_batch_may_hold_more_passwords_than_the_hasher_queues() {
    let app = TestApp::start().await;
    let links = vec![json!({ "url": URL, "password": "p" }); 70];
    let batch = app.post("batch", json!({ "links": links })).await;
    assert_eq!(batch.each("results", "status"), ["active"; 70]);
}

#[tokio::test]
async fn a_form_whose_password_was_removed_meanwhile_opens_the_link() {
    let app = TestApp::start().await;
    for forward_query in [false, true] {
        let link =
            json!({ "password": "old", "redirect_status": 307, "forward_query": forward_query });
        let code = app.create(link).await;
        app.edit(&code, json!({ "password": null })).await.expect(200);
        app.submit(&code, "old", &[]).await.goes_on_to(URL);
        Answer::to(app.anonymous(Method::POST, &code)).await.expect(307);
    }
}
