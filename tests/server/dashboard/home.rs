use super::*;

#[tokio::test]
async fn a_pasted_address_becomes_a_link_with_its_options() {
    let (app, session) = signed_in().await;
    move_to(&session, "Asia/Kathmandu");
    session.get("").await.shows(200, "No links yet");
    let fields = [
        ("long_url", " example.com/page "),
        ("alias", "été/v1.2"),
        ("title", "Summer"),
        ("tags", "print, \"Paris, Texas\""),
        ("expires_at", "2031-01-01T09:00"),
        ("redirect_status", "307"),
    ];
    session.post("", &fields).await.goes_on_to("/-/?made=%C3%A9t%C3%A9%2Fv1.2");
    let home = session.get("?made=%C3%A9t%C3%A9%2Fv1.2").await;
    home.shows(200, "id=\"made\"><span class=\"site\">sho.rt/</span><bdi>été/v1.2<");
    home.shows(200, "data-copy=\"https://sho.rt/%C3%A9t%C3%A9/v1.2\"");
    home.shows(200, "href=\"/-/links/%C3%A9t%C3%A9%2Fv1.2\"");

    let link = app.get("links/été%2Fv1.2").await.json;
    assert_eq!(
        ["long_url", "title", "tags", "expires_at", "redirect_status"]
            .map(|name| link[name].clone()),
        [
            json!("https://example.com/page"),
            json!("Summer"),
            json!(["print", "Paris, Texas"]),
            json!("2031-01-01T03:15:00Z"),
            json!(307)
        ]
    );
}

#[tokio::test]
async fn a_form_that_is_sent_twice_makes_one_link() {
    let (_app, session) = signed_in().await;
    let send = async |once: &str, url| {
        let answer = session.post("", &[("once", once), ("long_url", url)]).await.expect(303);
        answer.header("location").to_owned()
    };
    let once = hidden(&session.get("").await, "once");
    let (first, second) = tokio::join!(send(&once, URL), send(&once, URL));
    assert_eq!(first, second);
    assert_ne!(send(&once, OTHER_URL).await, first, "after going back and typing another");
    assert_ne!(send(&hidden(&session.get("").await, "once"), URL).await, first, "from a new form");
    assert_eq!(listed(&session.get("").await).len(), 3);
}

#[tokio::test]
async fn a_wrong_field_is_named_and_everything_typed_is_kept() {
    let (app, session) = signed_in().await;
    app.create(json!({ "custom_alias": "taken" })).await;
    let (long_title, long_tag) = ("t".repeat(1_001), "t".repeat(101));
    for (field, typed, status, cause) in [
        ("long_url", "javascript:alert(1)", 400, "can run code"),
        ("long_url", "https://sho.rt/taken", 400, "itself a short link"),
        ("alias", "Taken", 409, "is taken"),
        ("alias", "api", 400, "api"),
        ("title", &long_title, 400, "1000 characters"),
        ("tags", &long_tag, 400, "100 characters"),
        ("expires_at", "2029-12-31T23:59", 400, "The expiry is in the past"),
        ("expires_at", "soon", 400, "a date and a time"),
    ] {
        let mut fields = vec![("long_url", URL), ("title", "Kept")];
        fields.retain(|(name, _)| *name != field);
        fields.push((field, typed));
        let page = session.post("", &fields).await;
        page.faults(status, field, cause);
        let is_in_a_panel = ["title", "expires_at"].contains(&field);
        assert_eq!(page.text.contains(r#"class="wrong" open>"#), is_in_a_panel, "{field}");
        fields.iter().for_each(|(_, value)| page.shows(status, &format!("value=\"{value}\"")));
        assert_eq!(listed(&page), ["taken"]);
    }
}

#[tokio::test]
async fn an_outage_keeps_the_form_and_a_retry_makes_no_second_link() {
    let (app, session) = signed_in().await;
    let once = hidden(&session.get("").await, "once");
    let fields = [("once", once.as_str()), ("long_url", OTHER_URL)];
    app.chaos.link_store_down.set(true);
    let page = session.post("", &fields).await;
    page.shows(503, OTHER_URL);
    assert_eq!(hidden(&page, "once"), once);
    app.chaos.link_store_down.set(false);
    session.post("", &fields).await.expect(303);
    assert_eq!(listed(&session.get("").await).len(), 1);
}

#[tokio::test]
async fn the_list_is_searched_narrowed_and_sorted() {
    let (app, session) = signed_in().await;
    app.create(json!({ "custom_alias": "a", "title": "Spring sale", "tags": ["R&D"] })).await;
    app.create(json!({ "custom_alias": "b", "paused": true, "tags": ["r&d", ".."] })).await;
    app.create(json!({ "custom_alias": "c" })).await;
    app.visit("a").await.leads_to(URL);
    app.metric_reaches("hopwell_clicks_stored_total", 1).await;
    for (query, codes) in [
        ("?q=&tag=&status=&sort=", &["c", "b", "a"][..]),
        ("?q=SALE+spring", &["a"]),
        ("?tag=R%26D", &["b", "a"]),
        ("?tag=..", &["b"]),
        ("?tag=R%26D&status=paused", &["b"]),
        ("?sort=clicks", &["a", "c", "b"]),
    ] {
        assert_eq!(listed(&session.get(query).await), codes, "{query}");
    }
    session.get("?tag=R%26D").await.shows(200, "<option value=\"r&#38;d\" selected>");
    session.get("?q=spring").await.shows(200, "aria-label=\"1 click in the last 30 days\"");
    session.get("?q=winter").await.shows(200, "No link matches");
}

#[tokio::test]
async fn pages_keep_their_filter_and_an_empty_one_offers_to_go_on() {
    let (app, session) = signed_in().await;
    app.create(json!({ "custom_alias": "needle" })).await;
    app.chaos.search_index_down.set(true);
    // A scan gives up after 20,000 links, and counts each of these as more than 60.
    let long = json!({ "url": format!("{URL}{}", "hay/".repeat(4_000)) });
    app.post("batch", json!({ "links": vec![long; 340] })).await.expect(200);

    let first = session.get("?q=hay").await;
    let next = next_page(&first).unwrap();
    assert!(next.ends_with("&q=hay"), "{next}");
    let newest = app.get("links?limit=50").await.each("links", "short_code");
    assert_eq!([listed(&first), listed(&session.get(&next).await)].concat(), newest);

    let empty = session.get("?q=eedle").await;
    empty.shows(200, "Keep searching");
    assert_eq!(listed(&session.get(&next_page(&empty).unwrap()).await), ["needle"]);
}

#[tokio::test]
async fn tags_are_listed_in_pages_with_their_links_and_stats() {
    let (app, session) = signed_in().await;
    session.get("tags").await.shows(200, "No tags yet");
    let names: Vec<_> = (0..101).map(|n| format!("Tag/{n:03}?")).collect();
    for tags in names.chunks(50).chain([&names[..1]]) {
        app.create(json!({ "tags": tags })).await;
    }
    let first = session.get("tags").await;
    first.shows(200, "href=\"/-/?tag=Tag%2F000%3F&#38;view=all\">2 links<");
    first.shows(200, "href=\"/-/analytics?tag=Tag%2F000%3F\"");
    let second = session.get(&next_page(&first).unwrap()).await;
    assert_eq!(
        [&first, &second].map(|page| all_between(page, "clipped\"><bdi>", "<")).concat(),
        names
    );
    assert_eq!(next_page(&second), None);
}

#[tokio::test]
async fn a_default_lifetime_is_stated_before_and_after() {
    let app = TestApp::with(|setup| setup.config.default_ttl = Some(10 * DAY)).await;
    let session = app.admin_session().await;
    session.get("").await.shows(200, ">until 11 Jan 2030<");
    session.post("", &[("long_url", URL), ("alias", "a")]).await.expect(303);
    session.get("?made=a").await.shows(200, "It works until 11 Jan 2030");
}
