//! Campaigns, a link's campaign controls, and what a visitor then meets.

use fantoccini::key::Key;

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
        for (chip, field, text) in
            [("limit", "#max_clicks", "2"), ("password", "#link_password", "sesame")]
        {
            browser.open_chip(chip).await;
            browser.fill(field, text).await;
        }
        browser.open_chip("redirect").await;
        browser.click("#forward_query").await;
        browser.open_chip("rules").await;
        for (row, system, name) in [(1, "ios", "phone"), (2, "Linux, amiga", "desk")] {
            browser
                .fill(&format!("[data-rows=rule] li:nth-child({row}) .os [role=combobox]"), system)
                .await;
            browser.fill(&format!("[name=rule-{}-long_url]", row - 1), &page(name)).await;
            browser.click("[data-rows=rule] [data-adds]").await;
        }
        assert!(browser.has_focus("[data-rows=rule] li:nth-child(3) [role=combobox]").await);
        browser.click("[data-rows=rule] li:nth-child(2) [data-moves-up]").await;
        browser.open_chip("split").await;
        for (row, name, weight) in [(0, "a", "70"), (1, "b", "30%")] {
            browser.fill(&format!("[name=split-{row}-long_url]"), &page(name)).await;
            browser.fill(&format!("[name=split-{row}-weight]"), weight).await;
        }
        browser.enter("#long_url").await;
        browser.was_refused(400).await;
        assert!(browser.text("#rules-error").await.starts_with("Rule 1: amiga is not a system"));
        browser.inspect("campaign-refused").await;
        browser.click("[aria-label='Remove amiga']").await;
        browser.fill(".os [role=combobox]", "macos, windows").await;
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
        browser.open_chip("password").await;
        browser.click("#remove_password").await;
        browser.open_chip("rules").await;
        browser.click("[data-rows=rule] [data-removes]").await;
        browser.open_chip("limit").await;
        browser.fill("#max_clicks", "").await;
        browser.click("[data-chip=limit] [data-closes]").await;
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
        browser.click("#domain option:last-child").await;
        browser.enter("#long_url").await;
        assert!(browser.text("#made").await.starts_with("xn--bcher-kva.example"));
        browser.follow(".links .name").await;
        browser.open_chip("title").await;
        browser.fill("#title", "Books").await;
        browser.enter("#long_url").await;
        assert_eq!(browser.text(".facts .title").await, "Books");

        browser.open(&server, "domains").await;
        assert!(browser.confirm("[form=domain-2-remove]").await.contains("bücher.example"));
        assert_eq!(browser.text("#domain-2-name .badge").await, "Retired");
        browser.inspect("domains-retired").await;
    })
    .await;
}

#[tokio::test]
async fn a_campaign_is_made_in_one_form_by_keyboard() {
    let program = Program::new();
    let server = program.serve(&[]);
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.follow("nav a[href$='/utm-templates']").await;
        browser.tab_to("#name").await;
        browser.press(&format!("=Staff{0}staff{0}email", char::from(Key::Tab))).await;
        browser.leave_by(browser.press(&Key::Enter)).await;
        browser.inspect("utm-templates").await;

        browser.follow("nav a[href$='/campaigns']").await;
        browser.inspect("campaigns-empty").await;
        browser.follow("main .primary").await;
        browser.press(&format!("example.com/spring{}Spring sale", char::from(Key::Tab))).await;
        for channel in ["Email", "Instagram", "LinkedIn", "Print", "=Staff"] {
            browser.tab_to(&format!("[value='{channel}']")).await;
            browser.press(" ").await;
        }
        browser.tab_to("#alias").await;
        browser.press("spring").await;
        browser.inspect("campaign-new").await;
        browser.leave_by(browser.press(&Key::Enter)).await;
        assert_eq!(browser.count(".campaign-links tbody tr").await, 5);
        browser.tab_to(".heading .copy").await;
        browser.press(&Key::Enter).await;
        browser.element(".heading .copied").await;
        let to =
            "https://example.com/spring?utm_source=staff&utm_medium=email&utm_campaign=spring-sale";
        let last_row = format!("\n'=Staff\t{}/spring-staff\tstaff\temail\t{to}\n", server.base);
        assert!(browser.clipboard().await.ends_with(&last_row), "{}", browser.clipboard().await);

        server.visit("spring-staff").await.leads_to(to);
        let is_reported = async || {
            browser.refresh().await.unwrap();
            browser.total_clicks().await == "1"
        };
        eventually("the campaign's report has the click", is_reported).await;
        browser.inspect("campaign").await;
        browser.follow(".heading a[href*='/campaigns/new']").await;
        browser.click("[value=Email]").await;
        browser.click("[value=SMS]").await;
        browser.follow("form .primary").await;
        assert_eq!(browser.count(".campaign-links tbody tr").await, 6);
        browser.follow("nav a[href$='/campaigns']").await;
        assert_eq!(browser.text(".figures").await.replace('\n', " "), "6 links 1 click");
        browser.inspect("campaigns").await;
    })
    .await;
}
