use super::*;

async fn codes(app: &TestApp, query: &str) -> String {
    let list = call(app, &format!("GET rest/v3/short-urls?{query}")).await.expect(200).json;
    list["shortUrls"]["data"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["shortCode"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn the_list_is_filtered_sorted_and_paged() {
    let app = TestApp::start().await;
    let soon = app.service.now() + HOUR;
    app.create(json!({ "custom_alias": "b", "title": "x", "tags": ["1"], "expires_at": soon }))
        .await;
    app.create(json!({ "custom_alias": "c", "title": "Y", "tags": ["1", "2"], "max_clicks": 1 }))
        .await;
    app.clock.advance(DAY);
    app.create(json!({ "custom_alias": "a", "title": "z", "tags": ["2"], "long_url": OTHER_URL }))
        .await;
    app.visit("c").await;
    app.metric_reaches("hopwell_clicks_stored_total", 1).await;
    for (query, expected) in [
        ("", "acb"),
        ("itemsPerPage=2&page=2", "b"),
        ("itemsPerPage=-1&orderBy=shortCode-ASC", "abc"),
        ("orderBy=title-DESC", "acb"),
        ("orderBy=dateCreated-ASC&itemsPerPage=1&page=2", "c"),
        ("orderBy=visits-DESC", "cab"),
        ("tags[]=1&tags[]=2", "acb"),
        ("tags%5B0%5D=1&tags%5B1%5D=2&tagsMode=all", "c"),
        ("excludeTags[]=1", "a"),
        ("searchTerm=other&domain=DEFAULT", "a"),
        ("excludeMaxVisitsReached=true&excludePastValidUntil=true", "a"),
        (&format!("startDate={soon}"), "a"),
        (&format!("endDate={soon}"), "cb"),
    ] {
        assert_eq!(codes(&app, query).await, expected, "{query}");
    }
    let page = call(&app, "GET rest/v1/short-urls?itemsPerPage=2").await.json;
    let expected = json!({ "currentPage": 1, "pagesCount": 2, "itemsPerPage": 2, "itemsInCurrentPage": 2, "totalItems": 3 });
    assert_eq!(page["shortUrls"]["pagination"], expected);
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused_in_shlinks_form() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "a/b" })).await;
    let create =
        |fields: &str| format!(r#"POST rest/v3/short-urls {{"longUrl": "{URL}", {fields}}}"#);
    let rule = r#"{"redirectRules": [{"longUrl": "https://example.com/", "conditions": [{"type": "ip-address"}]}]}"#;
    for (line, status, kind, cause) in [
        (&*create(r#""shortCodeLength": 4"#), 400, "invalid-data", "shortCodeLength"),
        (&create(r#""pathPrefix": "x-""#), 400, "invalid-data", "pathPrefix"),
        (&create(r#""validateUrl": true"#), 400, "invalid-data", "validateUrl"),
        (&create(r#""domain": "new.example""#), 400, "invalid-data", "administrator"),
        (
            &create(r#""validUntil": "2001-01-01T00:00:00Z""#),
            400,
            "invalid-data",
            "validUntil is in the past",
        ),
        (&create(r#""customSlug": "A/B""#), 400, "non-unique-slug", "A/B"),
        (
            &format!("POST rest/v3/short-urls/a/b/redirect-rules {rule}"),
            400,
            "invalid-data",
            "ip-address",
        ),
        (r#"PATCH rest/v3/short-urls/a/b {"customSlug": "c"}"#, 400, "invalid-data", "customSlug"),
        ("POST rest/v3/short-urls {", 400, "invalid-data", "JSON"),
        ("GET rest/v3/short-urls?apiKeyName=a", 400, "invalid-data", "apiKeyName"),
        ("GET rest/v3/short-urls?page=999999", 400, "invalid-data", "Pages end"),
        ("GET rest/v2/short-urls/nothing", 404, "short-url-not-found", "nothing"),
        ("GET rest/v3/tags/none/visits", 404, "tag-not-found", ""),
        ("GET rest/v3/domains/none.example/visits", 404, "domain-not-found", ""),
        ("DELETE rest/v3/short-urls/a/b/visits", 501, "not-implemented", "together with the link"),
        ("PUT rest/v3/visits", 405, "method-not-allowed", ""),
        ("GET rest/v4/tags", 404, "not-found", ""),
    ] {
        let answer = call(&app, line).await.expect(status);
        assert_eq!(answer.json["type"], format!("https://shlink.io/api/error/{kind}"), "{line}");
        assert!(
            answer.text.contains(cause) && answer.header("content-type").contains("problem"),
            "{}",
            answer.text
        );
    }
    let old_client = r#""validateUrl": false, "crawlable": false, "deviceLongUrls": {"ios": null}, "pathPrefix": "x-", "customSlug": "y""#;
    assert_eq!(call(&app, &create(old_client)).await.json["shortCode"], "x-y");
}

#[tokio::test]
async fn one_step_answers_in_text_or_json() {
    let app = TestApp::start().await;
    let line = "GET rest/v2/short-urls/shorten?apiKey=KEY&longUrl=https://example.com/?a%3D1";
    let link = call(&app, &format!("{line}&format=txt")).await.expect(200).text;
    app.visit(&(link.replace("https://sho.rt/", "") + "?a=2"))
        .await
        .leads_to("https://example.com/?a=2");
    assert_eq!(call(&app, line).await.json["forwardQuery"], true);
    let refused =
        call(&app, "GET rest/v3/short-urls/shorten?longUrl=example.com").await.expect(401);
    assert!(refused.string("type").ends_with("missing-authentication"));
}

#[tokio::test]
async fn our_rules_survive_a_round_trip() {
    let app = TestApp::start().await;
    let rules = json!([{ "country": ["DE", "AT"], "device": ["mobile"], "long_url": OTHER_URL }]);
    app.create(json!({ "custom_alias": "a", "rules": rules })).await;
    let listed = call(&app, "GET rest/v3/short-urls/a/redirect-rules").await;
    assert_eq!(
        call(&app, &format!("POST rest/v3/short-urls/a/redirect-rules {}", listed.text)).await.json,
        listed.json
    );
    let rule =
        |country| json!({ "country": [country], "device": ["mobile"], "long_url": OTHER_URL });
    assert_eq!(app.get("links/a").await.json["rules"], json!([rule("DE"), rule("AT")]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deep_page_of_visits_is_the_right_one() {
    let (app, key) = (TestApp::start().await, hopwell_core::LinkKey::from_stored("", "a"));
    app.create(json!({ "custom_alias": "a" })).await;
    let link = app.chaos.real.links.get(&key).await.unwrap().unwrap().into_link().unwrap();
    // Each minute has two people and a bot.
    let (start, minutes) = (app.service.now(), 4_000);
    let click = |n: u32| hopwell_core::Click {
        link: (&link).into(),
        at: start + (n / 3) * 60 * SECOND,
        visitor: if n % 3 == 1 {
            hopwell_core::Visitor::Bot
        } else {
            hopwell_core::Visitor::Person(n)
        },
        traits: Default::default(),
    };
    app.clock.advance(minutes * 60 * SECOND);
    let (id, made_at, clicks) = (
        hopwell_core::BatchId::generate(),
        app.service.now(),
        (0..3 * minutes).map(click).collect(),
    );
    app.chaos
        .real
        .click_sink
        .accept(hopwell_core::ClickBatch { id, made_at, clicks }.into())
        .await
        .unwrap();

    for (query, per_minute) in [("", 3), ("&excludeBots=true", 2)] {
        let line = format!(
            "GET rest/v3/short-urls/a/visits?itemsPerPage={per_minute}&page={}{query}",
            minutes - 9
        );
        let visits = &call(&app, &line).await.expect(200).json["visits"];
        assert_eq!(visits["pagination"]["totalItems"], per_minute * minutes);
        let date = (start + 9 * 60 * SECOND).strftime("%FT%R:00+00:00").to_string();
        let dates =
            Vec::from_iter(visits["data"].as_array().unwrap().iter().map(|visit| &visit["date"]));
        assert_eq!(json!(dates), json!(vec![date; per_minute as usize]));
    }
    assert!(
        call(&app, "GET rest/v3/visits/non-orphan").await.expect(400).text.contains("itemsPerPage")
    );
}

#[tokio::test]
async fn a_slug_may_end_like_a_route_and_forwarding_can_be_turned_on() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "a/visits", "long_url": format!("{URL}?a=1") })).await;
    let path = "rest/v3/short-urls/a%2Fvisits";
    call(&app, &format!(r#"PATCH {path} {{"forwardQuery": true}}"#)).await.expect(200);
    app.visit("a/visits?a=2").await.leads_to(&format!("{URL}?a=2"));
    assert_eq!(call(&app, &format!("GET {path}")).await.json["shortCode"], "a/visits");
    call(&app, &format!("DELETE {path}")).await.expect(204);
}
