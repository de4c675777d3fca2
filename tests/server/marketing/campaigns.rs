//! Campaigns, and UTM templates.

use super::*;

fn spring(channels: &[&str]) -> Value {
    json!({ "name": "Spring Sale!", "url": "https://example.com/?a=%2f#top", "channels": channels, "alias_prefix": "s" })
}

#[tokio::test]
async fn each_channel_gets_one_tagged_link_however_often_it_is_asked_for() {
    let app = TestApp::start().await;
    app.put(
        "utm-templates/Staff%20mail",
        json!({ "source": "staff", "medium": "email", "content": "a b" }),
    )
    .await
    .expect(200);
    let channels = ["email", "google-ads", "Staff mail", "Our podcast", "EMAIL"];
    let create =
        async |channels: &[&str]| app.post("campaigns", spring(channels)).await.expect(201);
    let (made, again) = tokio::join!(create(&channels), create(&channels));
    assert_eq!(
        made.each("links", "short_code"),
        ["s-email", "s-google-ads", "s-staff-mail", "s-our-podcast"]
    );
    assert_eq!(made.json, again.json);
    let tagged = |query| format!("https://example.com/?a=%2f&utm_source={query}#top");
    assert_eq!(
        made.each("links", "long_url"),
        [
            tagged("newsletter&utm_medium=email&utm_campaign=spring-sale"),
            tagged("google&utm_medium=cpc&utm_campaign=spring-sale"),
            tagged("staff&utm_medium=email&utm_campaign=spring-sale&utm_content=a%20b"),
            tagged("our-podcast&utm_medium=referral&utm_campaign=spring-sale"),
        ]
    );
    assert_eq!(
        create(&["print", "email"]).await.each("links", "short_code"),
        ["s-print", "s-email"]
    );
    assert_eq!(codes(&app, "tag=spring+sale!").await.len(), 5);

    app.patch("tags/Spring%20Sale!", json!({ "name": "Summer" })).await.expect(200);
    assert_eq!(app.get("campaigns").await.each("campaigns", "name"), ["Summer"]);
    app.delete("tags/summer").await.expect(204);
    assert_eq!(app.get("campaigns").await.json["campaigns"], json!([]));
    assert_eq!(codes(&app, "").await.len(), 5);
}

#[tokio::test]
async fn added_channels_get_the_campaigns_settings_even_after_a_renaming() {
    let app = TestApp::start().await;
    let mut first = spring(&["email"]);
    (first["expires_at"], first["fallback_url"]) = (json!("2099-01-01T23:59:59Z"), json!(URL));
    app.post("campaigns", first.clone()).await.expect(201);
    app.patch("tags/Spring%20Sale!", json!({ "name": "Summer" })).await.expect(200);
    let more =
        |url: &Value| json!({ "name": "summer", "url": url, "channels": ["email", "print"] });
    app.post("campaigns", more(&json!("example.org"))).await.is_problem(
        400,
        "invalid_request",
        "leads to",
    );
    app.post("campaigns", more(&first["url"])).await.expect(201);

    let session = app.admin_session().await;
    let form = session.get("campaigns/new?tag=Summer").await;
    let value = |name| {
        let input =
            form.text.split("<input").find(|tag| tag.contains(&format!(r#" name="{name}""#)));
        input
            .and_then(|tag| tag.split(" value=\"").nth(1)?.split('"').next())
            .unwrap()
            .replace("&#34;", "\"")
    };
    let names =
        ["name", "long_url", "alias", "expires_at", "expires_at_time", "fallback_url", "drawn"];
    let values = names.map(value);
    let typed =
        names.into_iter().zip(values.iter().map(String::as_str)).chain([("channel", "SMS")]);
    session.post("campaigns/new", &Vec::from_iter(typed)).await.expect(303);

    let links = app.get("links?tag=summer").await;
    assert_eq!(links.each("links", "short_code"), ["s-sms", "s-print", "s-email"]);
    assert_eq!(links.each("links", "expires_at"), ["2099-01-01T23:59:59Z"; 3]);
    assert_eq!(links.each("links", "fallback_url"), [URL; 3]);
    assert!(links.each("links", "long_url").iter().all(|url| url.contains("=spring-sale#")));
}

#[tokio::test]
async fn a_refused_campaign_leaves_nothing_behind() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "S-Print" })).await;
    app.post("campaigns", spring(&["email", "print"])).await.is_problem(
        409,
        "alias_taken",
        "s-print",
    );
    app.post("campaigns", spring(&[])).await.is_problem(400, "invalid_request", "1 to 50");
    app.post("blocklist", json!({ "entry": "example.com" })).await.expect(201);
    app.post("campaigns", spring(&["email"])).await.is_problem(400, "unsafe_url", "");
    assert_eq!(codes(&app, "").await, ["S-Print"]);
    assert_eq!(app.get("campaigns").await.json["campaigns"], json!([]));
}

#[tokio::test]
async fn templates_are_replaced_by_name_and_kept_apart_by_workspace() {
    let app = TestApp::start().await;
    let team = format!("?owner={}", app.add_workspace("Team").await);
    app.put("utm-templates/a", json!({})).await.is_problem(400, "invalid_request", "at least one");
    app.put("utm-templates/email", json!({ "source": "old" })).await.expect(200);
    app.put("utm-templates/Email", json!({ "source": "new" })).await.expect(200);
    assert_eq!(app.get("utm-templates").await.each("templates", "name"), ["Email"]);
    assert_eq!(app.get(&format!("utm-templates{team}")).await.json["templates"], json!([]));
    let made = app.post("campaigns", spring(&["email"])).await;
    assert!(made.each("links", "long_url")[0].contains("utm_source=new&utm_campaign"));
    app.delete("utm-templates/EMAIL").await.expect(204);
    app.delete("utm-templates/EMAIL").await.expect(404);
}
