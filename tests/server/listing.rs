use crate::support::*;

async fn codes(caller: &Caller, query: &str) -> Vec<String> {
    caller.get(&format!("links?{query}")).await.each("links", "short_code")
}

#[tokio::test]
async fn cursors_give_each_link_once_newest_first_while_links_come_and_go() {
    let app = TestApp::start().await;
    let mut expected = app.create_many(1_000).await;
    expected.reverse();
    let (mut listed, mut cursor) = (Vec::new(), String::new());
    for _ in 0..3 {
        let page = app.get(&format!("links?limit=250&cursor={cursor}")).await;
        listed.extend(page.each("links", "short_code"));
        cursor = page.string("next_cursor");
        app.delete(&format!("links/{}", listed.last().unwrap())).await.expect(204);
        app.create(json!({})).await;
    }
    let last = app.get(&format!("links?limit=250&cursor={cursor}")).await;
    listed.extend(last.each("links", "short_code"));
    assert_eq!((listed, &last.json["next_cursor"]), (expected, &Value::Null));
}

#[tokio::test]
async fn filters_combine() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "lunch", "title": "Café menu", "tags": ["Food"] })).await;
    app.create(json!({ "custom_alias": "dinner", "tags": ["food"], "paused": true })).await;
    app.create(json!({ "custom_alias": "other", "long_url": OTHER_URL })).await;
    for (query, expected) in [
        ("q=&tag=&status=&owner=&limit=&cursor=", &["other", "dinner", "lunch"][..]),
        ("q=MENU+café", &["lunch"]),
        ("q=example.org", &["other"]),
        ("q=https://sho.rt/dinner", &["dinner"]),
        ("tag=FOOD", &["dinner", "lunch"]),
        ("tag=food&status=active", &["lunch"]),
        ("q=%25", &[]),
    ] {
        assert_eq!(codes(&app, query).await, expected, "{query}");
    }
}

#[tokio::test]
async fn without_its_index_a_search_through_long_destinations_comes_in_short_pages() {
    let app = TestApp::start().await;
    app.chaos.search_index_down.set(true);
    app.create(json!({ "custom_alias": "a-needle" })).await;
    let long = json!({ "url": format!("{URL}{}", "a".repeat(16_000)) });
    app.post("batch", json!({ "links": vec![long; 400] })).await.expect(200);
    assert_eq!(app.get("links?q=a-needle").await.each("links", "short_code"), ["a-needle"]);
    let first = app.get("links?q=needle").await;
    assert_eq!(first.json["links"], json!([]));
    assert_eq!(
        codes(&app, &format!("q=needle&cursor={}", first.string("next_cursor"))).await,
        ["a-needle"]
    );
    let (mut listed, mut query) = (0, "limit=1000".to_owned());
    loop {
        let page = app.get(&format!("links?{query}")).await;
        listed += page.each("links", "short_code").len();
        let Some(cursor) = page.json["next_cursor"].as_str() else { break };
        query = format!("limit=1000&cursor={cursor}");
    }
    assert_eq!(listed, 401);
}

#[tokio::test]
async fn only_an_administrator_lists_the_links_of_others() {
    let app = TestApp::start().await;
    let (id, member) = app.add_user("member@example.com", "member").await;
    app.create(json!({ "custom_alias": "admins" })).await;
    member.create(json!({ "custom_alias": "members" })).await;
    assert_eq!(codes(&app, "").await, ["admins"]);
    assert_eq!(codes(&member, "").await, ["members"]);
    assert_eq!(codes(&app, &format!("owner={id}")).await, ["members"]);
    assert_eq!(codes(&app, "owner=all").await, ["members", "admins"]);
    assert!(codes(&app, "owner=anonymous").await.is_empty());
    for owner in ["all", "anonymous", &app.get("me").await.string("id")] {
        member.get(&format!("links?owner={owner}")).await.is_problem(403, "forbidden", "");
    }
}

#[tokio::test]
async fn a_bad_parameter_is_named() {
    let app = TestApp::start().await;
    for query in ["limit=0", "limit=1001", "limit=x", "cursor=x", "status=x", "owner=x", "tags=x"] {
        let name = query.split('=').next().unwrap();
        app.get(&format!("links?{query}")).await.is_problem(400, "invalid_request", name);
    }
}

#[tokio::test]
async fn pages_of_large_links_and_of_large_changes_end_early_and_miss_nothing() {
    let app = TestApp::start().await;
    let large = |n: usize| {
        let url = format!("{URL}{n}/{}", "a".repeat(16_000));
        json!({ "split": vec![json!({ "url": url, "weight": 1 }); 15] })
    };
    let mut codes = Vec::new();
    for n in 0..12 {
        codes.insert(0, app.create(large(n)).await);
        app.edit(&codes[codes.len() - 1], large(100 + n)).await.expect(200);
    }
    app.visit(&codes[0]).await.expect(302);
    app.metric_reaches("hopwell_clicks_stored_total", 1).await;
    let history = format!("links/{}/history?", codes[11]);
    for (path, list) in
        [("links?", "links"), ("links?sort=clicks&", "links"), (&history, "changes")]
    {
        let (mut items, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = app.get(&format!("{path}limit=1000{cursor}")).await.expect(200);
            assert!(page.text.len() < 1_600_000, "{path}: {}", page.text.len());
            items.extend(page.each(list, "short_code"));
            let Some(next) = page.json["next_cursor"].as_str() else { break };
            cursor = format!("&cursor={next}");
        }
        assert!(items.len() == 12 && (list == "changes" || items == codes), "{path}: {items:?}");
    }
}
