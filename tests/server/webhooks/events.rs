use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_change_of_a_link_arrives_once_and_in_order() {
    let (app, receiver, path) = hooked(CHANGES).await;
    let (team, (_, member)) =
        (app.add_workspace("Team").await, app.add_user("a@example.com", "member").await);
    member.create(json!({})).await;
    let made = app.try_create(json!({ "custom_alias": "a", "password": "secret" })).await;
    app.try_create(json!({ "custom_alias": "a" })).await.expect(409);
    let edited = app.edit("a", json!({ "title": "New" })).await;
    app.edit("a", json!({ "title": "New" })).await;
    app.delete("links/a?bin=true").await.expect(204);
    app.post("links/a/restore", json!({})).await.expect(200);
    app.edit("a", json!({ "owner_id": team })).await;
    app.delete("links/a").await.expect(204);
    arrival(&receiver, 5).await;
    Answer::to(app.api(Method::POST, "import").body(format!("code,url\na,{URL}\nb,{URL}"))).await;
    app.delete("links/b").await.expect(204);

    arrival(&receiver, 7).await;
    field_becomes(&app, &path, "/waiting", json!(0)).await;
    let events = receiver.received();
    let expected = "created a,updated a,deleted a,updated a,updated a,created b,deleted b";
    assert_eq!(summary(&events).join(",").replace("link.", ""), expected);
    assert_eq!([&events[0].json["data"], &events[1].json["data"]], [&made.json, &edited.json]);
    assert_eq!(events[4].json["data"]["owner_id"], team);
    assert_eq!(events[0].headers["content-type"], "application/json");
}

#[tokio::test(flavor = "multi_thread")]
async fn clicks_come_in_batches_without_an_address() {
    let (app, receiver, _) = hooked(&["link.clicked"]).await;
    let code = app.create(json!({ "long_url": format!("{URL}?utm_source=news") })).await;
    futures_util::future::join_all((0..300).map(|_| app.visit(&code))).await;
    let clicks = || -> Vec<Value> {
        receiver
            .received()
            .iter()
            .flat_map(|it| it.json["data"]["clicks"].as_array().unwrap().clone())
            .collect()
    };
    eventually("all clicks arrive", async || clicks().len() == 300).await;
    let (batches, click) = (receiver.received(), &clicks()[0]);
    assert!(
        batches.len() < 30
            && batches.iter().all(|it| it.body.len() < 70_000 && !it.body.contains("127.0.0.1"))
    );
    let fields = ["short_code", "is_bot", "browser", "utm_source"].map(|name| &click[name]);
    assert_eq!(json!(fields), json!([code, false, "Firefox", "news"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conversion_comes_once_and_a_report_reaches_the_owner_and_administrators() {
    let events = ["conversion.created", "abuse.reported", "link.broken"];
    let ((app, of_admin, _), of_member) = (hooked(&events).await, Receiver::start().await);
    let (_, member) = app.add_user("a@example.com", "member").await;
    let path =
        format!("webhooks/{}", member.add_webhook(&of_member.url, &events).await.string("id"));
    app.create(json!({ "custom_alias": "own" })).await;
    member.create(json!({ "custom_alias": "shop", "track_conversions": true })).await;
    let visit = app.visit("shop").await;
    let token = visit.header("location").rsplit('=').next();
    let sale =
        json!({ "click": token, "event": "sale", "id": "o-1", "value": 1999, "currency": "EUR" });
    for status in [201, 200] {
        member.post("conversions", sale.clone()).await.expect(status);
    }
    let data = &arrival(&of_member, 1).await[0].json["data"];
    assert_eq!(json!([data["id"], data["value"], data["currency"]]), json!(["o-1", 1999, "EUR"]));

    for (code, count) in [("own", 1), ("shop", 2)] {
        let report = json!({ "short_url": format!("sho.rt/{code}"), "reason": "Private words" });
        app.post("reports", report).await.expect(202);
        arrival(&of_admin, count).await;
    }
    field_becomes(&member, &path, "/waiting", json!(0)).await;
    assert_eq!(summary(&of_admin.received()), ["abuse.reported own", "abuse.reported shop"]);
    assert_eq!(summary(&of_member.received()), ["conversion.created shop", "abuse.reported shop"]);
    assert!(!of_member.received()[1].body.contains("Private words"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_chat_gets_text_in_which_nothing_is_markup_or_a_mention() {
    let (app, receiver, path) = hooked(CHANGES).await;
    app.patch(&path, json!({ "format": "text" })).await.expect(200);
    let title = "<!channel> @everyone `[a](b)`";
    app.create(json!({ "custom_alias": "a", "title": title, "long_url": format!("{URL}?a&b") }))
        .await;
    let message = &arrival(&receiver, 1).await[0].json;
    assert_eq!(
        message["text"],
        "Link created: https://sho.rt/a → https://example.com/?a&amp;b · &lt;!channel&gt; @everyone `[a](b)`"
    );
    assert_eq!(
        message["content"],
        "Link created: <https://sho.rt/a> → <https://example.com/?a&b> · `<!channel> @everyone '[a](b)'`"
    );
    assert_eq!(
        json!([message["mrkdwn"], message["allowed_mentions"]["parse"]]),
        json!([false, []])
    );

    app.create(
        json!({ "title": "é".repeat(1_000), "long_url": URL.to_owned() + &"a".repeat(9_000) }),
    )
    .await;
    assert!(
        arrival(&receiver, 2).await[1].json["content"].as_str().unwrap().chars().count() < 2_000
    );
    let slack = app.add_webhook("https://hooks.slack.com/services/a", &["abuse.reported"]).await;
    assert_eq!(slack.json["format"], "text");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_huge_link_arrives_without_its_rules() {
    let (app, receiver, _) = hooked(CHANGES).await;
    let rule = json!({ "os": ["ios"], "long_url": URL.to_owned() + &"a".repeat(16_000) });
    app.create(json!({ "rules": vec![rule; 10] })).await;
    let data = &arrival(&receiver, 1).await[0].json["data"];
    assert_eq!(
        (data.get("rules"), &data["truncated"], &data["long_url"]),
        (None, &json!(true), &json!(URL))
    );
}
