use super::*;

#[tokio::test]
async fn a_bitlink_is_created_changed_and_deleted() {
    let app = TestApp::start().await;
    let create =
        format!(r#"POST v4/bitlinks {{"long_url": "{URL}", "title": "A", "deeplinks": []}}"#);
    let mut link = call(&app, &create).await.expect(201).json;
    assert_eq!(call(&app, &create).await.expect(200).json, link);
    call(&app, &create.replace("\"A\"", "\"B\"")).await.expect(201);

    let path = format!("v4/bitlinks/{}", link["id"].as_str().unwrap());
    (link["archived"], link["tags"], link["long_url"]) =
        (json!(true), json!(["t"]), json!(OTHER_URL));
    assert_eq!(call(&app, &format!("PATCH {path} {link}")).await.json, link);
    assert_eq!(
        call(
            &app,
            &format!("GET v4/bitlinks/{}", link["id"].as_str().unwrap().replace('/', "%2F"))
        )
        .await
        .json,
        link
    );
    assert_eq!(
        call(&app, &format!("DELETE {path}")).await.json["links_deleted"][0]["id"],
        link["id"]
    );

    let shorten = |fields: &str| format!(r#"POST v4/shorten {{"long_url": "{URL}", {fields}}}"#);
    for (line, status, message) in [
        (format!("GET {path}"), 404, "NOT_FOUND"),
        (shorten(r#""domain": "other.example""#), 400, "INVALID_ARG_DOMAIN"),
        (shorten(r#""group_guid": "Ba1bc23dE4F""#), 400, "INVALID_ARG_GROUP_GUID"),
        (shorten(r#""deeplinks": [{"app_id": "a"}]"#), 400, "INVALID_REQUEST"),
        (r#"POST v4/shorten {"long_url": "https://sho.rt/a"}"#.into(), 400, "ALREADY_A_BITLY_LINK"),
        ("GET v4/campaigns".into(), 501, "NOT_IMPLEMENTED"),
        (format!("GET {path}/qr"), 501, "NOT_IMPLEMENTED"),
    ] {
        assert_eq!(call(&app, &line).await.expect(status).json["message"], message);
    }
}

#[tokio::test]
async fn a_group_is_a_workspace_whose_links_come_in_pages() {
    let app = TestApp::start().await;
    let team = app.add_workspace("Team").await;
    let groups = call(&app, "GET v4/groups").await.each("groups", "guid");
    assert_eq!(
        groups,
        [call(&app, "GET v4/user").await.string("default_group_guid"), team.clone()]
    );
    for (code, archived) in [("a", false), ("b", true), ("c", false), ("d", false)] {
        let link =
            json!({ "long_url": URL, "keyword": code, "group_guid": team, "archived": archived });
        call(&app, &format!("POST v4/bitlinks {link}")).await.expect(201);
    }
    let (mut next, mut pages) =
        (format!("https://sho.rt/v4/groups/{team}/bitlinks?size=2"), Vec::new());
    while let Some(path) = next.strip_prefix("https://sho.rt/") {
        let page = call(&app, &format!("GET {path}")).await;
        pages.push(page.each("links", "id").join(" "));
        next = page.json["pagination"]["next"].as_str().unwrap().into();
    }
    assert_eq!(pages, ["sho.rt/d sho.rt/c", "sho.rt/a"]);
    let second =
        call(&app, &format!("GET v4/groups/{team}/bitlinks?size=2&page=2&archived=both")).await;
    assert_eq!(second.each("links", "id"), ["sho.rt/b", "sho.rt/a"]);
}

#[tokio::test]
async fn clicks_are_counted_by_the_unit() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "clicks" })).await;
    for (count, wait) in [(1, 14 * DAY), (2, SECOND), (3, SECOND)] {
        app.visit("clicks").await;
        app.metric_reaches("hopwell_clicks_stored_total", count).await;
        app.clock.advance(wait);
    }
    let get = async |rest: &str| {
        call(&app, &format!("GET v4/bitlinks/sho.rt/clicks{rest}")).await.expect(200).json
    };
    assert_eq!(get("").await["id"], "sho.rt/clicks");
    for (query, expected) in [
        ("", json!([2, 1])),
        ("unit=day&units=3", json!([2, 0, 0])),
        ("unit=week&units=3", json!([2, 0, 1])),
        ("unit=minute", json!([2, 1])),
    ] {
        let series = get(&format!("/clicks?{query}")).await;
        assert_eq!(
            Value::from_iter(
                series["link_clicks"].as_array().unwrap().iter().map(|it| it["clicks"].clone())
            ),
            expected
        );
    }
    let earlier = (app.service.now() - DAY).strftime("%FT%T-0700").to_string();
    for (query, total) in
        [("", 3), ("unit=hour&units=2", 2), (&format!("unit_reference={earlier}"), 1)]
    {
        assert_eq!(get(&format!("/clicks/summary?{query}")).await["total_clicks"], total);
    }
}
