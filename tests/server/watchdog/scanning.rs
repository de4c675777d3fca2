//! What is behind a link. The tests with ClamAV's daemon are in `tests/cluster`.

use std::time::Duration;

use super::*;

#[tokio::test]
async fn a_clean_page_that_forwards_to_a_listed_one_is_quarantined() {
    let (app, site) = start().await;
    let entry =
        app.post("blocklist", json!({ "entry": "site-bad.example.org" })).await.string("id");
    let bad = site.url_on("site-bad.example.org", "/bad");
    site.redirect("/second", &bad);
    let mut codes = Vec::new();
    for url in [
        site.redirect("/first", "/second"),
        site.html("/meta", &format!("<meta http-equiv=refresh content='1; url={bad}'>")),
        site.put("/header", 200, &format!("refresh: 0;url={bad}"), ""),
    ] {
        let link = checked(&app, json!({ "long_url": url })).await;
        assert_eq!(link["restrictions"][0]["kind"], "forwards", "{link}");
        app.visit(code(&link)).await.is_page(451);
        codes.push(code(&link).to_owned());
    }
    assert_eq!(site.requests("/bad"), [""; 0]);
    app.delete(&format!("links/{}/block", codes[0])).await.expect(204);
    assert_eq!(check(&app, &codes[0]).await["status"], "active");
    app.delete(&format!("blocklist/{entry}")).await.expect(204);
    eventually("the quarantine ends with the entry", async || {
        app.visit(&codes[1]).await.status == 302
    })
    .await;
}

#[tokio::test]
async fn a_forwarding_link_is_released_like_the_other_links_of_its_feed() {
    let (site, dir) = (Site::start().await, tempfile::tempdir().unwrap());
    let file = dir.path().join("threats.txt");
    std::fs::write(&file, "one.example.org\ntwo.example.org\n").unwrap();
    let app = TestApp::with(|setup| {
        watching(setup);
        let feed = hopwell_threat_feeds::open(file.to_str().unwrap()).unwrap();
        setup.config.safety.threat_feeds = vec![feed];
        setup.config.safety.threat_feed_refresh = Duration::from_millis(50);
    })
    .await;
    let mut codes = Vec::new();
    for name in ["one", "two"] {
        let url = site.redirect(&format!("/{name}"), &format!("https://{name}.example.org/"));
        codes.push(code(&checked(&app, json!({ "long_url": url })).await).to_owned());
    }
    app.admin_session().await.get("moderation/blocklist").await.shows(200, "Holds 2 links");
    std::fs::write(&file, "three.example.org\ntwo.example.org\n").unwrap();
    eventually("the unlisted one is free", async || app.visit(&codes[0]).await.status == 302).await;

    let feed = app.get("blocklist").await.json["feeds"][0]["name"].clone();
    for (even_if_listed, released, status) in [(false, 0, 451), (true, 1, 302)] {
        let body = json!({ "feed": feed, "even_if_listed": even_if_listed });
        assert_eq!(app.post("blocklist/release", body).await.json["released"], released);
        app.visit(&codes[1]).await.expect(status);
    }
}

#[tokio::test]
async fn nothing_exempts_a_strangers_link_or_that_of_an_account_with_a_score() {
    let site = Site::start().await;
    let app = TestApp::with(|setup| {
        watching(setup);
        setup.config.anonymous = true;
    })
    .await;
    app.post("blocklist", json!({ "entry": "bad.example.org" })).await.expect(201);
    site.html("/robots.txt", "User-agent: *\nDisallow: /\n");
    site.redirect("/on", "https://bad.example.org/");
    let (_, suspect) = app.add_user("ann@example.com", "member").await;
    for number in 0..2 {
        suspect
            .try_create(json!({ "long_url": format!("https://bad.example.org/{number}") }))
            .await
            .expect(400);
    }
    let (clean, forwarding) =
        (site.url_on("site.example.org", "/clean"), site.url_on("site.example.org", "/on"));
    for fields in [
        json!({ "url": forwarding, "skip_health_checks": true }),
        json!({ "url": forwarding, "max_clicks": 5 }),
        json!({ "url": clean, "fallback_url": forwarding }),
    ] {
        for request in
            [app.anonymous(Method::POST, "api/v1/links"), suspect.api(Method::POST, "links")]
        {
            let made = Answer::to(request.json(&fields)).await.expect(201);
            let path = format!("links/{}", made.string("short_code"));
            eventually("it is found out", async || {
                app.get(&path).await.text.contains("\"forwards\"")
            })
            .await;
        }
    }
}
