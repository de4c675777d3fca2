//! When a link is broken, who hears of it, and what its visitors get.

use hopwell_testkit::Receiver;

use super::*;

#[tokio::test]
async fn only_repeated_clear_failures_break_a_link() {
    let (app, site) = start().await;
    let link = checked(&app, json!({ "long_url": site.html("/", "") })).await;
    let unclear = [401, 403, 500, 503, 429].map(|status| (status, "unsure"));
    let clear = [
        (404, "unsure"),
        (410, "unsure"),
        (200, "ok"),
        (404, "unsure"),
        (404, "unsure"),
        (410, "broken"),
        (204, "ok"),
    ];
    for (status, state) in unclear.into_iter().chain(clear) {
        site.put("/", status, "", "");
        assert_health(&check(&app, code(&link)).await, state, &status.to_string());
    }
    assert_eq!(app.get(&format!("links/{}", code(&link))).await.header("etag"), "\"1\"");
}

#[tokio::test]
async fn the_schedule_finds_a_broken_link_and_its_workspace_is_told_once() {
    let (outbox, receiver, site) =
        (Arc::new(Outbox::default()), Receiver::start().await, Site::start().await);
    let app = TestApp::with(|setup| {
        watching(setup);
        setup.config.mailer = Some(outbox.clone());
    })
    .await;
    let session = app.admin_session().await;
    app.add_webhook(&receiver.url, &["link.broken"]).await;
    let chat = Receiver::start().await;
    let webhook = json!({ "url": chat.url, "events": ["link.broken"], "format": "text" });
    app.post("webhooks", webhook).await.expect(201);
    let fine = checked(&app, json!({ "long_url": site.html("/fine", "") })).await;
    let page = site.html("/page", "");
    let link = checked(&app, json!({ "long_url": page, "custom_alias": "sale" })).await;
    let read = async || app.get("links/sale").await.json;
    let click = async |total: u64| {
        app.visit("sale").await.leads_to(&page);
        eventually("the click is counted", async || read().await["clicks"] == total).await;
    };
    click(1).await;

    site.put("/page", 404, "", "");
    let mut checked_at = link["health"]["checked_at"].clone();
    for (wait, state) in [(DAY, "unsure"), (HOUR, "unsure"), (HOUR, "broken")] {
        app.clock.advance(wait);
        eventually("it is checked again", async || {
            read().await["health"]["checked_at"] != checked_at
        })
        .await;
        checked_at = read().await["health"]["checked_at"].clone();
        assert_health(&read().await, state, "404");
        if wait == DAY {
            click(2).await;
            click(3).await;
        }
    }
    assert_eq!(read().await["health"]["clicks_since"], 2);
    for (state, codes) in [("broken", vec!["sale"]), ("ok", vec![code(&fine)]), ("unsure", vec![])]
    {
        for sort in ["newest", "clicks"] {
            let list = app.get(&format!("links?health={state}&sort={sort}&total=true")).await;
            assert_eq!(
                (list.each("links", "short_code"), &list.json["total"]),
                (Vec::from_iter(codes.iter().map(|it| it.to_string())), &json!(codes.len()))
            );
        }
    }
    session.get("?health=broken").await.shows(200, "day · 2 clicks</span>");
    session.get("links/sale").await.shows(200, "day, and people have clicked it 2 times.");

    check(&app, "sale").await;
    app.clock.advance(10 * SECOND);
    let mail = outbox.next_to(ADMIN_EMAIL).await;
    assert!(
        mail.contains(&format!("https://sho.rt/sale → {page}\nBroken since "))
            && mail.contains("clicked it 2 times"),
        "{mail}"
    );
    eventually("the webhook is called", async || !receiver.received().is_empty()).await;
    let [event] = &receiver.received()[..] else { panic!("{:?}", receiver.received()) };
    assert_eq!(
        (&event.json["type"], &event.json["data"]["health"]["state"]),
        (&json!("link.broken"), &json!("broken"))
    );

    eventually("the chat is told", async || !chat.received().is_empty()).await;
    let text = chat.received()[0].json["text"].to_string();
    assert!(text.contains("clicked it 2 times. ") && text.contains("status 404"), "{text}");

    let mended = app.edit("sale", json!({ "url": site.silent("/new") })).await;
    assert_eq!(mended.json["health"]["state"], "unknown");
    assert_eq!(app.get("links?health=broken").await.json["links"], json!([]));
}

#[tokio::test]
async fn only_visitors_of_a_broken_destination_get_the_fallback_and_only_by_choice() {
    let (app, site) = start().await;
    let (gone, fine) = (site.url("/gone"), site.html("/fine", ""));
    let fields = json!({ "long_url": gone, "fallback_url": OTHER_URL, "redirect_status": 301 });
    let link = checked(&app, fields).await;
    let code = code(&link);
    check(&app, code).await;
    assert_health(&check(&app, code).await, "broken", "404");
    assert_eq!(app.visit(code).await.header("location"), gone);
    app.edit(code, json!({ "fallback_when_broken": true })).await.expect(200);
    eventually("visitors get the fallback", async || app.visit(code).await.status == 302).await;
    let app = app.restart(watching).await;
    eventually("they still do", async || app.visit(code).await.header("location") == OTHER_URL)
        .await;
    assert_eq!(app.visit(code).await.header("cache-control"), "private, no-store, max-age=0");

    app.edit(code, json!({ "rules": [{ "os": ["ios"], "url": fine }] })).await.expect(200);
    for _ in 0..3 {
        check(&app, code).await;
    }
    assert_health(&check(&app, code).await, "broken", &gone);
    let phone = app.anonymous(Method::GET, code).header("user-agent", "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 Version/17.0 Mobile/15E148 Safari/604.1");
    Answer::to(phone).await.leads_to(&fine);
    app.visit(code).await.leads_to(OTHER_URL);
    site.html("/gone", "");
    check(&app, code).await;
    app.visit(code).await.leads_to(&gone);
}

#[tokio::test]
async fn a_link_that_is_checked_is_not_reused_for_one_that_opts_out() {
    let app = TestApp::start().await;
    let checked = app.create(json!({})).await;
    assert_ne!(app.create(json!({ "reuse": true, "skip_health_checks": true })).await, checked);
}

#[tokio::test]
async fn a_link_that_opts_out_or_may_work_only_once_is_not_fetched() {
    let (app, site) = start().await;
    for (field, value, cause) in [
        ("skip_health_checks", json!(true), "turned off"),
        ("max_clicks", json!(1), "only once"),
        ("password", json!("x"), "only once"),
    ] {
        let code = app.create(json!({ "long_url": site.html("/once", ""), field: value })).await;
        assert_health(&check(&app, &code).await, "unknown", cause);
    }
    checked(&app, json!({ "long_url": site.html("/later", "") })).await;
    assert_eq!(site.requests("/once"), [""; 0]);
}
