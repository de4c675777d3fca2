//! Blocks, and the entries that administrators add.

use hopwell_core::Pattern;

use super::*;

#[tokio::test]
async fn a_block_is_in_force_at_once_and_lasts_until_it_is_released() {
    let app = TestApp::start().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let code = member.create(json!({ "custom_alias": "Prize" })).await;
    app.visit("prize").await.leads_to(URL);
    member.block(&code).await.is_problem(403, "forbidden", "administrator");
    app.post("links/PRIZE/block", json!({ "reason": "a <b>scam" })).await.expect(204);
    app.block(&code).await.expect(204);

    let app = app.restart(|_| {}).await;
    let member = app.with_key(&member.key);
    let page = app.visit("prize").await;
    page.is_page(451);
    assert!(!page.text.contains("example.com") && !page.text.contains("scam"));
    assert_eq!(member.get("links?status=blocked").await.each("links", "status"), ["blocked"]);
    member.edit(&code, json!({ "url": OTHER_URL })).await.is_problem(
        403,
        "link_blocked",
        "release",
    );
    member.delete("links/Prize/block").await.expect(403);
    for patch in [json!({ "paused": true }), json!({ "paused": false, "long_url": URL })] {
        assert_eq!(member.edit(&code, patch).await.expect(200).string("status"), "blocked");
        app.visit(&code).await.is_page(451);
    }

    app.release(&code).await;
    app.visit("prize").await.leads_to(URL);
    let reasons =
        ["Released by an administrator.", "", "", "Blocked by an administrator: a <b>scam"];
    assert_eq!(member.reasons(&code).await, reasons);
    let first = &member.get("links/Prize/history").await.json["changes"][3];
    assert_eq!(first["fields"]["status"], json!({ "from": "active", "to": "blocked" }));
    assert_eq!(first["user_id"], app.get("me").await.json["id"]);
    for reason in ["one", "two"] {
        app.post("links/Prize/block", json!({ "reason": reason })).await.expect(204);
    }
    assert!(member.reasons(&code).await[0].ends_with("two"));
    app.block("nothing").await.expect(404);
}

#[tokio::test]
async fn an_entry_refuses_every_spelling_on_every_way_in() {
    let app = TestApp::start().await;
    let code = app.link_to(URL).await;
    for entry in ["BAD.example", "203.0.113.7", "http://shared.example/a/login.php"] {
        app.add_entry(entry).await;
    }
    let app = app.restart(|_| {}).await;
    for url in [
        "https://good.example@WWW.Bad.Example.:8443/#x",
        "http://0xcb007107/",
        "http://[::ffff:203.0.113.7]/x",
        "https://shared.example/x/../a//%256cogin.PHP?utm=1#top",
    ] {
        app.try_link_to(url).await.is_problem(400, "unsafe_url", "blocklist");
        app.edit(&code, json!({ "url": url })).await.is_problem(400, "unsafe_url", "blocklist");
        let repeatable = app.api(Method::POST, "links").header("idempotency-key", "once");
        Answer::to(repeatable.json(&json!({ "url": url }))).await.expect(400);
        let batch = json!({ "links": [{ "url": url }, { "url": "https://shared.example/a/" }] });
        assert_eq!(app.post("batch", batch).await.each("results", "code"), ["unsafe_url", ""]);
    }
    app.visit(&code).await.leads_to(URL);
}

#[tokio::test]
async fn an_entry_takes_down_its_links_and_its_removal_brings_them_back() {
    let app = TestApp::start().await;
    let (old, blocked) = (app.link_to(BAD_URL).await, app.link_to(BAD_URL).await);
    let spared = app.create_many(600).await;
    app.visit(&old).await.leads_to(BAD_URL);
    app.block(&blocked).await.expect(204);
    let entry = app.add_entry("bad.example").await;
    assert_eq!(app.add_entry("Bad.Example.").await, entry);
    app.comes_to_answer(&old, 451).await;
    app.visit(&spared[0]).await.leads_to(URL);
    let quarantined = app.get("links?status=quarantined&owner=all").await;
    assert_eq!(quarantined.each("links", "short_code"), [old.as_str()]);

    app.delete(&format!("blocklist/{entry}")).await.expect(204);
    app.comes_to_answer(&old, 302).await;
    app.visit(&blocked).await.is_page(451);
    let reasons = app.reasons(&old).await;
    assert!(reasons[0].contains("removed") && reasons[1].contains("bad.example"), "{reasons:?}");
    app.link_to(BAD_URL).await;
    app.delete(&format!("blocklist/{entry}")).await.expect(404);
}

#[tokio::test]
async fn a_release_outranks_the_entries_that_were_there_and_no_later_one() {
    let app = TestApp::start().await;
    let code = app.link_to("https://a.bad.example/login").await;
    app.add_entry("bad.example").await;
    app.add_entry("a.bad.example").await;
    app.release(&code).await;
    app.add_entry("other.example").await;
    app.visit(&code).await.expect(302);
    app.add_entry("a.bad.example/login").await;
    app.comes_to_answer(&code, 451).await;
}

#[tokio::test]
async fn a_link_that_is_written_while_its_host_is_blocked_does_not_escape() {
    // The rescan gets no further than the newest link, so only the takedown can block the rest.
    let app = TestApp::with(|setup| setup.config.safety.rescan_rate = "1/d".parse().unwrap()).await;
    app.chaos.next_put.arm();
    let (code, ()) = tokio::join!(app.link_to(BAD_URL), async {
        app.chaos.next_put.holding().await;
        app.link_to(URL).await;
        app.add_entry("bad.example").await;
        app.chaos.next_put.release();
    });
    app.comes_to_answer(&code, 451).await;
}

#[tokio::test]
async fn entries_are_listed_in_pages_for_administrators_alone() {
    let app = TestApp::start().await;
    for entry in ["a.example", "https://b.example/Page", "*.zip"] {
        app.add_entry(entry).await;
    }
    let first = app.get("blocklist?limit=2").await;
    assert_eq!(first.each("entries", "entry"), ["*.zip", "b.example/page"]);
    let rest = app.get(&format!("blocklist?cursor={}", first.string("next_cursor"))).await;
    assert_eq!(rest.each("entries", "entry"), ["a.example"]);
    assert!(rest.json["next_cursor"].is_null());
    for (entry, cause) in [("com", "*.example"), ("192.0.2.0/24", "range")] {
        app.post("blocklist", json!({ "host": entry })).await.is_problem(
            400,
            "invalid_request",
            cause,
        );
    }
    let (_, member) = app.add_user("member@example.com", "member").await;
    member.get("blocklist").await.expect(403);
    member.post("blocklist", json!({ "entry": "c.example" })).await.expect(403);
    member.delete(&format!("blocklist/{}", rest.each("entries", "id")[0])).await.expect(403);
}

#[tokio::test]
async fn an_allowlist_refuses_all_else_and_leaves_old_links_alone() {
    let app = TestApp::start().await;
    let old = app.link_to(URL).await;
    let hosts = ["corp.example", "wiki"].map(|host| Pattern::of_host_name(host).unwrap());
    let app = app.restart(|setup| setup.config.safety.allowlist = hosts.into()).await;
    let code = app.link_to("https://Docs.Corp.Example./a").await;
    app.link_to("http://wiki/page").await;
    for url in [URL, "https://corp.example@bad.example/", "https://notcorp.example/"] {
        app.try_link_to(url).await.is_problem(400, "unsafe_url", "allowlist");
        app.edit(&code, json!({ "url": url })).await.is_problem(400, "unsafe_url", "allowlist");
    }
    app.edit(&old, json!({ "title": "Kept", "url": URL })).await.expect(200);
    app.visit(&old).await.leads_to(URL);
}

#[tokio::test]
async fn a_disguised_destination_gets_a_warning_that_names_the_real_host() {
    let app = TestApp::start().await;
    let code = app.link_to("https://p\u{430}ypal.example/?a=1&b=\"><i>").await;
    let page = app.visit(&code).await;
    page.is_page(200);
    page.shows(200, "<strong>xn--pypal-4ve.example</strong>");
    page.shows(200, "<bdi>p\u{430}ypal.example</bdi>");
    page.shows(200, "href=\"https://xn--pypal-4ve.example/?a=1&#38;b=%22%3E%3Ci%3E\"");
    assert!(app.reasons(&code).await[0].contains("look like"));

    app.edit(&code, json!({ "url": "https://bank.example@bad.example/" })).await.expect(200);
    app.visit(&code).await.shows(200, "<strong>bad.example</strong>");
    app.edit(&code, json!({ "paused": true })).await.expect(200);
    app.visit(&code).await.is_page(404);
    app.edit(&code, json!({ "url": URL, "paused": false })).await.expect(200);
    app.visit(&code).await.leads_to(URL);
}
