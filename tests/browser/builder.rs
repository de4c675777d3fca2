//! The link builder, by keyboard alone.

use fantoccini::key::Key;

use crate::harness::*;

async fn open_chip(browser: &Browser, name: &str) {
    browser.tab_to(&format!("[data-chip={name}] summary")).await;
    browser.press(&Key::Enter).await;
}

#[tokio::test]
async fn a_link_is_built_tried_and_edited_by_keyboard() {
    let program = Program::new();
    let server = program.serve(&["--country-header=x-country"]);
    server.create(json!({ "custom_alias": "taken", "tags": ["Newsletter"], "long_url": "example.com/?utm_source=earlier" })).await;
    let [tab, enter, down, escape] = [Key::Tab, Key::Enter, Key::Down, Key::Escape].map(char::from);
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.press(&format!("https://example.com/p?q=a%2fb+c#top{tab}{tab}Taken")).await;
        browser.shows("#alias-error", "This alias is taken").await;
        browser.press("-2").await;
        browser.shows("#alias-error", "This alias is free").await;
        browser.element(".qr-preview:not(.sample) img[src*='code=Taken-2']").await;
        browser.press(&format!("{tab}news")).await;
        browser.inspect("builder-tags").await;
        browser.press(&format!("{enter}Q1 launch{enter}")).await;

        open_chip(browser, "utm").await;
        browser.element("#known-utm_source [value=earlier]").await;
        browser.press(&format!("a&b{tab}email")).await;
        let tagged = "https://example.com/p?q=a%2fb+c&utm_source=a%26b&utm_medium=email#top";
        browser.shows("#long_url", tagged).await;
        browser.tab_to(".templates input").await;
        browser.press(&format!("Mail{enter}")).await;
        browser.shows(".templates p", "Saved the template").await;
        browser.inspect("builder-utm").await;
        browser.press(&escape.to_string()).await;
        assert_eq!(browser.text("[data-chip=utm]:not([open]) .value").await, "a&b / email");

        open_chip(browser, "card").await;
        browser.press(&format!("{HOSTILE}{tab}Until Sunday{enter}")).await;
        browser.shows("[data-card=title]", HOSTILE).await;
        open_chip(browser, "rules").await;
        browser.press(&format!("germ{enter}UK{enter}cote{tab}portug{enter}{tab}iphone{enter}{tab}{tab}example.com/de")).await;
        browser.shows("[data-chip=rules] .value", "1 rule").await;
        browser.inspect("builder-targeting").await;
        open_chip(browser, "try").await;
        browser.shows("#trial", "No rule matches").await;
        browser.press(&format!("{tab}Germany{tab}Portuguese")).await;
        browser.shows("#trial", "/de?utm_source=a%26b&utm_medium=emailRule 1 matches").await;
        browser.inspect("builder-try").await;

        // What was typed is still there after a look at another page.
        browser.press(&Key::Escape).await;
        browser.follow(".links .name").await;
        browser.back().await.unwrap();
        browser.shows("[data-chip=rules] .value", "1 rule").await;
        browser.tab_to("#long_url").await;
        browser.leave_by(browser.press(&Key::Enter)).await;
        let link = server.get("links/Taken-2").await.json;
        assert_eq!([&link["long_url"], &link["card"]["title"]], [tagged, HOSTILE]);
        assert_eq!(link["tags"], json!(["Newsletter", "Q1 launch"]));
        let rule = json!({ "country": ["DE", "GB", "CI"], "language": ["pt"], "os": ["ios"], "long_url": "https://example.com/de?utm_source=a%26b&utm_medium=email" });
        assert_eq!(link["rules"], json!([rule]));

        // An untouched form changes nothing, and a change that is sent at once is not lost.
        browser.open(&server, "links/Taken-2").await;
        browser.inspect("builder-saved").await;
        browser.enter("#long_url").await;
        assert_eq!(server.get("links/Taken-2").await.json, link);
        open_chip(browser, "utm").await;
        browser.press(&Key::End).await;
        browser.inspect("builder-saved-utm").await;
        let keys = String::from_iter(['c', Key::Control.into(), enter]);
        browser.leave_by(browser.element("#utm_source").await.send_keys(&keys)).await.unwrap();
        server.visit("Taken-2").await.leads_to(&tagged.replace("%26b", "%26bc"));

        browser.open(&server, "").await;
        open_chip(browser, "utm").await;
        browser.tab_to(".templates select").await;
        browser.press(&format!("{down}{escape}")).await;
        browser.tab_to("#long_url").await;
        browser.press("example.org").await;
        browser.leave_by(browser.press(&Key::Enter)).await;
        assert_eq!(server.get("links").await.each("links", "long_url")[0], "https://example.org/?utm_source=a%26b&utm_medium=email");
    })
    .await;
}

#[tokio::test]
async fn the_bookmarklet_fills_in_the_form_from_another_site() {
    let program = Program::new();
    let server = program.serve(&[]);
    let page = |_: &str| (200, "<!DOCTYPE html><title>Tea &amp; cake</title>".to_owned());
    let port = hopwell_testkit::serve_text(page).await.port();
    let address = format!("http://localhost:{port}/menu?a=1&b=%26#top");
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.open(&server, "account").await;
        let bookmarklet = browser.element("[data-bookmarklet]").await.attr("href").await.unwrap();
        browser.goto(&address).await.unwrap();
        browser.script(bookmarklet.unwrap().trim_start_matches("javascript:")).await;
        eventually("a tab opens", async || browser.windows().await.unwrap().len() == 2).await;
        let first = browser.window().await.unwrap();
        let tab = browser.windows().await.unwrap().into_iter().find(|it| *it != first);
        browser.switch_to_window(tab.unwrap()).await.unwrap();
        assert_eq!(browser.value("#long_url").await, address);
        assert_eq!(browser.value("#title").await, "Tea & cake");
    })
    .await;
}
