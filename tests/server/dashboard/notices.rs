//! Pages report only what really happened.

use hopwell_core::{Code, LinkKey};

use super::*;

#[tokio::test]
async fn a_setting_that_has_no_effect_is_accepted_with_a_notice() {
    let (app, session) = signed_in().await;
    let rules = json!([{ "country": ["DE"], "long_url": URL }]);
    let split = json!([{ "long_url": URL, "weight": 1 }]);
    let made = app.try_create(json!({ "custom_alias": "a", "rules": rules, "split": split })).await;
    assert_eq!(made.each("notices", "field"), ["rules"]);
    let edited = app.edit("a", json!({ "long_url": OTHER_URL })).await.expect(200);
    assert_eq!(edited.each("notices", "field"), ["long_url"]);
    assert_eq!(app.edit("a", json!({ "title": "T" })).await.json.get("notices"), None);

    let restore = [("version", "3"), ("long_url", URL)];
    let page = follow(&session, session.post("links/a/destination", &restore).await).await;
    page.shows(200, "class=\"notice warn\">The split is used in place");
    let cautions = all_between(&page, "class=\"caution\">", "<");
    assert!(cautions[0].contains("The split") && cautions[1].contains("geoip"), "{cautions:?}");

    let app = app.restart(|setup| setup.config.countries_from_proxy = true).await;
    assert_eq!(app.edit("a", json!({ "rules": rules })).await.json.get("notices"), None);
}

#[tokio::test]
async fn a_code_that_does_not_exist_is_refused_unless_the_link_has_it() {
    let (app, session) = signed_in().await;
    let rule = |field: &str, codes: &[&str]| json!({ field: codes, "long_url": OTHER_URL });
    let create =
        async |field, codes| app.try_create(json!({ "rules": [rule(field, codes)] })).await;
    create("language", &["de", "pt_BR", "zh-Hans", "es-419", "fil"]).await.expect(201);
    create("country", &["de", "XK", "SS"]).await.expect(201);
    for (field, code) in [
        ("language", &["ger"]),
        ("language", &["deu"]),
        ("language", &["de-EN"]),
        ("country", &["EN"]),
    ] {
        create(field, code).await.is_problem(400, "invalid_request", code[0]);
    }
    let fields = [("long_url", URL), ("rule-0-language", "ger"), ("rule-0-long_url", URL)];
    session.post("", &fields).await.faults(400, "rules", "language ger");

    // Store the link as the first release did.
    app.create(json!({ "custom_alias": "old" })).await;
    let (store, key) = (
        &app.chaos.real.links,
        LinkKey { domain: Default::default(), code: Code::from_stored("old") },
    );
    let link = store.get(&key).await.unwrap().unwrap().into_link().unwrap();
    let stored = serde_json::from_value(json!([rule("language", &["ger"])])).unwrap();
    let revised = link.revised(None, app.service.now(), |it| it.settings.campaign.rules = stored);
    let (link, change) = revised.unwrap();
    _ = store.update(&link, &change).await.unwrap();
    session.get("links/old").await.shows(200, "No browser sends the language ger");
    app.edit("old", json!({ "rules": [rule("os", &["ios"]), rule("language", &["ger", "de"])] }))
        .await
        .expect(200);
    app.edit("old", json!({ "rules": [rule("language", &["ger", "deu"])] })).await.expect(400);
    app.visit("old").await.leads_to(URL);
}

#[tokio::test]
async fn a_date_alone_is_a_whole_day_in_the_zone_that_the_form_named() {
    let (app, session) = signed_in().await;
    move_to(&session, "Asia/Tokyo");
    let days = [
        ("long_url", URL),
        ("alias", "a"),
        ("starts_at", "2031-07-01"),
        ("expires_at", "2031-07-01"),
    ];
    session.post("", &[&days[..], &[("zone", "Europe/Berlin")]].concat()).await.expect(303);
    let link = app.get("links/a").await;
    assert_eq!(
        [link.string("starts_at"), link.string("expires_at")],
        ["2031-06-30T22:00:00Z", "2031-07-01T21:59:59Z"]
    );
    session.get("links/a").await.shows(200, "until 2 Jul 2031, 06:59, Asia/Tokyo time");

    let fields = [
        ("long_url", URL),
        ("expires_at_time", "09:00"),
        ("alias", "b"),
        ("expires_at", "2031-07-01"),
    ];
    session.post("", &fields[..2]).await.faults(400, "expires_at", "Give a date");
    session.post("", &fields).await.expect(303);
    assert_eq!(app.get("links/b").await.string("expires_at"), "2031-07-01T00:00:00Z");
}

#[tokio::test]
async fn the_history_shows_where_two_long_values_differ() {
    let (app, session) = signed_in().await;
    let long = |middle| format!("{URL}{}{middle}{}", "a".repeat(900), "z".repeat(900));
    let link = json!({ "custom_alias": "a", "long_url": long("OLD"), "expires_at": "2031-01-01T00:00:01Z" });
    app.create(link).await;
    app.edit("a", json!({ "long_url": long("NEW"), "expires_at": "2031-01-01T00:00:02Z" })).await;
    let page = session.get("links/a").await;
    let [from, to] =
        ["from", "to"].map(|word| all_between(&page, &format!("{word}</span> <bdi>"), "<"));
    assert_eq!([&from[0], &to[0]], ["2031-01-01T00:00:01Z", "2031-01-01T00:00:02Z"]);
    assert!(from[1].starts_with(URL) && from[1].contains("aOLDz") && to[1].contains("aNEWz"));
    assert!(to[1].len() < 400);
}

#[tokio::test]
async fn a_domain_asks_before_it_hides_links_and_says_when_it_is_retired() {
    let (app, session) = signed_in().await;
    session.post("domains", &[("host", "123")]).await.faults(400, "host", "host name");
    session.post("domains", &[("host", "old.example")]).await.expect(303);
    app.create(json!({ "custom_alias": "a" })).await;
    let question = session.post("domains", &[("host", "go.example")]).await;
    question.shows(200, "stop working");
    assert_eq!(app.get("domains").await.each("domains", "host"), ["old.example"]);
    send(&session, "domains", &form_with(&question, "Add the domain"), &[]).await.expect(303);
    let add = async |body: Value| {
        Answer::to(app.api(Method::POST, "domains").header("host", "www.sho.rt").json(&body)).await
    };
    add(json!({ "host": "www.sho.rt" })).await.is_problem(409, "domain_in_use", "confirm");
    add(json!({ "host": "www.sho.rt", "confirm": true })).await.expect(201);

    app.create(json!({ "custom_alias": "b", "domain": "go.example" })).await;
    app.delete("domains/go.example").await.expect(204);
    assert_eq!(app.get("links/b?domain=go.example").await.json["domain_retired"], true);
    session.get("").await.shows(200, "Domain retired");
    session.get("domains/go.example/links/b").await.shows(200, "domain is retired");
    assert_eq!(listed(&session.get("?status=active").await), ["a"]);
}

#[tokio::test]
async fn a_server_without_a_public_address_says_so() {
    const BANNER: &str = "HOPWELL_PUBLIC_URL=";
    let at =
        |url: &'static str| move |setup: &mut Setup| setup.config.public_url = url.parse().unwrap();
    let app = TestApp::with(at("http://127.0.0.1:8080")).await;
    let mut session = app.admin_session().await;
    let invitation = session.post("users", &[("email", "a@example.com")]).await;
    invitation.shows(201, "opens only on the server’s own machine");
    assert!(!invitation.text.contains(BANNER));
    follow(&session, session.post("", &[("long_url", URL)]).await).await.shows(200, "public_url");
    session.headers.push(("host", "links.example".into()));
    session.get("").await.shows(200, BANNER);

    let app = app.restart(at("http://0.0.0.0:8080")).await;
    app.admin_session().await.get("").await.shows(200, BANNER);
}

#[tokio::test]
async fn a_suspension_is_explained_and_ends_with_a_removal_only_if_that_is_chosen() {
    let (app, admin) = signed_in().await;
    for (email, choice, status) in [
        ("a@example.com", "blocked", 451),
        ("b@example.com", "keep", 302),
        ("c@example.com", "", 302),
    ] {
        let (id, member) = app.add_user(email, "member").await;
        let (code, user) = (member.create(json!({})).await, format!("users/{id}"));
        admin.get(&user).await.shows(200, "blocks the links that its user made");
        app.post(&format!("{user}/suspension"), json!({})).await.expect(204);
        admin.get(&user).await.shows(200, "value=\"blocked\" checked>Stay blocked");
        if choice.is_empty() {
            app.session_of(email).await.get("").await.shows(200, "Your account is suspended.");
            app.delete(&format!("{user}?links=release")).await.expect(204);
        } else {
            admin.post(&format!("{user}/remove"), &[("links", choice)]).await.expect(303);
        }
        app.visit(&code).await.expect(status);
    }
}

#[tokio::test]
async fn a_damaged_links_page_says_so_and_leads_to_its_deletion() {
    let (app, session) = signed_in().await;
    app.create(json!({ "custom_alias": "a" })).await;
    app.damage("a").await;
    let page = session.get("links/a").await;
    page.shows(503, "<h1>This link is damaged</h1>");
    page.shows(503, "The link <code>a</code> is damaged");
    page.shows(503, "href=\"/-/selection?code=a\">Delete this link");
    let form = form_with(&session.get("selection?code=a").await, "for good?");
    send(&session, "selection", &form, &[]).await.goes_on_to("/-/?count=1&done=erase");
    app.visit("a").await.expect(410);
}
