//! Social cards: who gets one, and what it gives away.

use super::*;

const SECRET_URL: &str = "https://example.com/secret";

#[tokio::test]
async fn only_link_preview_bots_get_the_card() {
    let app = TestApp::start().await;
    let card = json!({ "title": "Sale \"><script>", "description": "Two\nlines", "image_url": "example.com/a.png" });
    let code = app.create(json!({ "card": card, "title": "internal" })).await;
    let previews = [
        SLACK,
        "facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)",
        "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_11_1) AppleWebKit/601.2.4 (KHTML, like Gecko) \
         Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
        "Twitterbot/1.0",
        "LinkedInBot/1.0 (compatible; Mozilla/5.0; Apache-HttpClient +http://www.linkedin.com)",
        "WhatsApp/2.23.20.0 A",
        "TelegramBot (like TwitterBot)",
        "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
    ];
    for agent in previews {
        let answer = visit_as(&app, &code, agent).await;
        answer
            .shows(200, r#"<meta property="og:title" content="Sale &#34;&#62;&#60;script&#62;">"#);
        answer.shows(200, r#"<meta property="og:description" content="Two lines">"#);
        answer.shows(200, r#"<meta property="og:image" content="https://example.com/a.png">"#);
        assert!(
            answer.header("cache-control").contains("no-store")
                && !answer.text.contains("internal")
        );
    }
    for agent in [
        BROWSER,
        "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
        "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)",
        "meta-externalagent/1.1 (+https://developers.facebook.com/docs/sharing/webmasters/crawler)",
        "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) \
         Mobile/15E148 [FBAN/FBIOS;FBAV/470.0.0]",
        "curl/8.5.0",
    ] {
        visit_as(&app, &code, agent).await.leads_to(URL);
    }
    let counts = async || {
        let stats = app.get(&format!("links/{code}/stats")).await.json;
        stats["clicks"] == 2 && stats["bot_clicks"] == previews.len() + 4
    };
    eventually("a card counts as a bot's click", counts).await;
}

#[tokio::test]
async fn a_card_never_reveals_a_protected_destination() {
    let app = TestApp::start().await;
    for mut link in [json!({ "password": "sesame" }), json!({ "max_clicks": 1 })] {
        (link["long_url"], link["card"]) = (json!(SECRET_URL), json!({ "title": "Sale" }));
        let code = app.create(link).await;
        let answer = visit_as(&app, &code, SLACK).await;
        answer.shows(200, "og:title");
        assert!(
            !format!("{}{:?}", answer.text, answer.headers).contains("example.com"),
            "{}",
            answer.text
        );
        assert_eq!(app.get(&format!("links/{code}")).await.json["status"], "active");
    }
}

#[tokio::test]
async fn a_link_that_is_not_open_has_no_card() {
    let app = TestApp::with(|setup| setup.config.anonymous = true).await;
    let card = json!({ "title": "Sale" });
    let blocked = app.create(json!({ "card": card })).await;
    app.post(&format!("links/{blocked}/block"), json!({})).await.expect(204);
    let paused = app.create(json!({ "card": card, "paused": true })).await;
    let warned = app
        .create(json!({ "card": card, "long_url": "https://bank.example@other.example/" }))
        .await;
    for (code, status) in [(blocked, 451), (paused, 404), (warned, 200)] {
        assert!(!visit_as(&app, &code, SLACK).await.expect(status).text.contains("Sale"));
    }
    let stranger =
        app.anonymous(Method::POST, "api/v1/links").json(&json!({ "url": URL, "card": card }));
    Answer::to(stranger).await.is_problem(403, "forbidden", "needs an account");
}

#[tokio::test]
async fn a_patch_changes_only_the_parts_that_it_names() {
    let app = TestApp::start().await;
    let code = app.create(json!({ "card": { "title": "A", "description": "B" } })).await;
    let patched = async |card| app.edit(&code, json!({ "card": card })).await;
    let card = patched(json!({ "title": "C" })).await.json["card"].take();
    assert_eq!(card, json!({ "title": "C", "description": "B", "image_url": null }));
    patched(json!({ "image_url": "javascript:x" })).await.is_problem(
        400,
        "invalid_request",
        "card's image",
    );
    patched(json!({ "title": "x".repeat(301) })).await.is_problem(400, "invalid_request", "300");
    assert!(patched(json!({ "title": null, "description": "" })).await.json["card"].is_null());
    visit_as(&app, &code, SLACK).await.leads_to(URL);
}

#[tokio::test]
async fn an_uploaded_image_is_served_by_the_links_domain_until_it_is_deleted() {
    let app = TestApp::start().await;
    app.post("domains", json!({ "host": "go.example" })).await.expect(201);
    let image = app.upload("", png(4, 4)).await;
    let (id, url) = (image.string("id"), image.string("url"));
    for (alias, url) in [("now", url.clone()), ("moved", url.replace("sho.rt", "old.example"))] {
        app.create(
            json!({ "domain": "go.example", "custom_alias": alias, "card": { "image_url": url } }),
        )
        .await;
    }
    let card = async |alias| {
        Answer::to(
            app.anonymous(Method::GET, alias)
                .header("host", "go.example")
                .header("user-agent", SLACK),
        )
        .await
    };
    for alias in ["now", "moved"] {
        card(alias).await.shows(200, &format!(r#"content="https://go.example/-/images/{id}""#));
    }
    app.delete(&format!("images/{id}")).await.expect(204);
    assert!(!card("now").await.expect(200).text.contains("image"));
}

#[tokio::test]
async fn an_imported_card_loses_only_its_control_characters() {
    let app = TestApp::start().await;
    let file = format!("short_code,long_url,card_title,card_description\na,{URL},Sale,Now\0\n");
    Answer::to(app.api(Method::POST, "import").body(file)).await.expect(200);
    assert_eq!(app.get("links/a").await.json["card"]["description"], "Now");
}
