//! The link form's campaign controls, and what a visitor then meets.

use crate::harness::*;

#[tokio::test]
async fn a_marketer_sets_up_a_campaign_and_a_visitor_gets_through() {
    let program = Program::new();
    let server = program.serve(&[]);
    // The server's own pages, under another host name, serve as destinations.
    let page = |name| format!("{}/-/sign-in?{name}", server.base.replace("127.0.0.1", "localhost"));
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.fill("#long_url", &page("own")).await;
        browser.click(".campaign summary").await;
        browser.fill("#max_clicks", "2").await;
        browser.fill("#link_password", "sesame").await;
        browser.click("#forward_query").await;
        for (row, system, name) in [(0, "ios", "phone"), (1, "Linux, amiga", "desk")] {
            browser.fill(&format!("[name=rule-{row}-os]"), system).await;
            browser.fill(&format!("[name=rule-{row}-long_url]"), &page(name)).await;
            browser.click("[data-rows=rule] [data-adds]").await;
        }
        assert!(browser.has_focus("[name=rule-2-country]").await);
        browser.click("[data-rows=rule] li:nth-child(2) [data-moves-up]").await;
        for (row, name, weight) in [(0, "a", "70"), (1, "b", "30%")] {
            browser.fill(&format!("[name=split-{row}-long_url]"), &page(name)).await;
            browser.fill(&format!("[name=split-{row}-weight]"), weight).await;
        }
        browser.enter("#long_url").await;
        browser.was_refused(400).await;
        assert!(browser.text("#rules-error").await.starts_with("Rule 1: amiga is not a system"));
        browser.inspect("campaign-refused").await;
        browser.fill("[name=rule-0-os]", "linux, macos, windows").await;
        browser.enter("#long_url").await;
        assert!(browser.text(".links .badges").await.contains("2 clicks left"));
        browser.inspect("campaign-made").await;
        let link = server.get("links").await.json["links"][0].take();
        assert_eq!(link["rules"][1], json!({ "os": ["ios"], "long_url": page("phone") }));
        assert_eq!(link["split"][1], json!({ "long_url": page("b"), "weight": 30 }));
        let (short_url, code) = (link["short_url"].as_str().unwrap(), &link["short_code"]);

        browser.goto(&format!("{short_url}?qr&from=poster")).await.unwrap();
        assert!(browser.has_focus("#password").await);
        browser.fill("#password", "wrong").await;
        browser.enter("#password").await;
        browser.was_refused(403).await;
        browser.inspect("password").await;
        browser.fill("#password", "sesame").await;
        browser.enter("#password").await;
        assert_eq!(browser.current_url().await.unwrap().as_str(), page("desk") + "&from=poster");

        browser.open(&server, &format!("links/{}", code.as_str().unwrap())).await;
        browser.click("#remove_password").await;
        browser.click("[data-rows=rule] [data-removes]").await;
        browser.fill("#max_clicks", "").await;
        browser.follow("#edit .primary").await;
        assert!(browser.text(".history").await.contains("Password from yes to no"));
        assert_eq!(browser.value("[name=rule-0-os]").await, "ios");
        browser.inspect("campaign-edited").await;

        browser.goto(&format!("{short_url}+")).await.unwrap();
        assert_eq!(browser.count(".host").await, 3);
        browser.inspect("preview").await;
        browser.follow("#go-on").await;
        let landed = browser.current_url().await.unwrap().to_string();
        assert!([page("a"), page("b")].contains(&landed), "{landed}");
    })
    .await;
}

#[tokio::test]
async fn an_administrator_adds_a_domain_and_retires_it() {
    let program = Program::new();
    let server = program.serve(&[]);
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.follow("nav a[href$='/domains']").await;
        browser.fill("#host", "Bücher.example").await;
        browser.enter("#host").await;
        browser.fill("#domain-2-home_url", "example.com").await;
        browser.enter("#domain-2-home_url").await;
        assert_eq!(browser.value("#domain-2-home_url").await, "https://example.com/");
        browser.inspect("domains").await;

        browser.open(&server, "").await;
        browser.fill("#long_url", "example.com").await;
        browser.click(".shorten summary").await;
        browser.click("#domain option:last-child").await;
        browser.enter("#long_url").await;
        assert!(browser.text("#made").await.starts_with("xn--bcher-kva.example"));
        browser.follow(".links .name").await;
        browser.fill("#title", "Books").await;
        browser.enter("#title").await;
        assert_eq!(browser.text(".facts .title").await, "Books");

        browser.open(&server, "domains").await;
        assert!(browser.confirm("[form=domain-2-remove]").await.contains("bücher.example"));
        assert_eq!(browser.text("#domain-2-name .badge").await, "Retired");
        browser.inspect("domains-retired").await;
    })
    .await;
}
