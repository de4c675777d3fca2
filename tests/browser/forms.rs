//! Double clicks, Reload and Back.

use crate::harness::*;

/// The second click comes while the answer to the first is on its way.
async fn double_click(browser: &Browser, selector: &str) {
    let slow = |latency| json!({ "offline": false, "latency": latency, "downloadThroughput": -1, "uploadThroughput": -1 });
    browser.devtools("Network.enable", json!({})).await;
    browser.devtools("Network.emulateNetworkConditions", slow(300)).await;
    let clicks = format!(
        "const button = document.querySelector({selector:?});
         setTimeout(() => button.click());
         setTimeout(() => button.click(), 150);"
    );
    browser.leave_by(browser.script(&clicks)).await;
    browser.devtools("Network.emulateNetworkConditions", slow(0)).await;
}

async fn go_back(browser: &Browser) {
    browser.back().await.unwrap();
    browser.element("h1").await;
}

async fn is_ticked(browser: &Browser, selector: &str) -> bool {
    browser.element(selector).await.is_selected().await.unwrap()
}

async fn set(browser: &Browser, selector: &str, value: &str) {
    browser.script(&format!("document.querySelector({selector:?}).value = {value:?}")).await;
}

#[tokio::test]
async fn a_double_click_or_a_reload_acts_once_with_scripts_or_without() {
    let program = Program::new();
    let server = program.serve(&[]);
    let keys = async || server.get("keys").await.each("keys", "id").len();
    Browser::run(async |browser| {
        browser.goto(&server.set_up_link()).await.unwrap();
        browser.fill("#email", ADMIN_EMAIL).await;
        browser.fill("#password", PASSWORD).await;
        double_click(browser, "main button").await;
        browser.element("#long_url").await;

        browser.open(&server, "account").await;
        browser.fill("#current_password", PASSWORD).await;
        browser.fill("#new_password", "another long password").await;
        double_click(browser, "[action$=password] button").await;
        assert!(browser.text(".notice").await.contains("Your password is changed"));

        browser.open(&server, "keys").await;
        browser.fill("#name", "Once").await;
        double_click(browser, "main .primary").await;
        let answers =
            r#"hopwell_http_request_duration_seconds_count{route="/-/keys",status="201"}"#;
        assert_eq!(server.metric(answers).await, 2, "both clicks reached the server");
        server.with_key(&browser.text(".shown-once code").await).get("me").await.expect(200);
        browser.refresh().await.unwrap();
        assert_eq!((browser.count(".shown-once").await, keys().await), (0, 2));

        // Without the script, Reload sends the form again.
        browser.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": true })).await;
        browser.open(&server, "users").await;
        browser.fill("#email", "new@example.com").await;
        browser.follow("main .primary").await;
        let link = browser.text(".shown-once code").await;
        browser.refresh().await.unwrap();
        assert_eq!(browser.text(".shown-once code").await, link);
        browser.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": false })).await;
        browser.goto(&link).await.unwrap();
        assert_eq!(browser.text("h1").await, "Welcome to Hopwell");
    })
    .await;
}

#[tokio::test]
async fn back_brings_no_old_values_and_an_ended_session_loses_none() {
    let program = Program::new();
    let server = program.serve(&[]);
    let first = server.create(json!({})).await;
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.fill("#long_url", URL).await;
        browser.open_chip("schedule").await;
        set(browser, "#expires_at", "2099-01-02").await;
        set(browser, "#starts_at", "2099-01-01").await;
        browser.open_chip("redirect").await;
        browser.click("#redirect_status [value='301']").await;
        browser.click("[data-chip=redirect] summary").await;
        browser.click(".links li input").await;
        browser.inspect("home-options").await;
        browser.enter("#long_url").await;
        go_back(browser).await;
        assert!(!is_ticked(browser, ".links li input").await);
        browser.fill("#long_url", OTHER_URL).await;
        browser.enter("#long_url").await;
        let links = server.get("links").await.json["links"].take();
        let options = |n: usize| {
            json!(["expires_at", "starts_at", "redirect_status"].map(|it| &links[n][it]))
        };
        assert_eq!(options(0), json!([null, null, 302]));
        assert!(links[1]["expires_at"].as_str().unwrap().ends_with("59:59Z"));

        browser.open(&server, &format!("links/{first}")).await;
        browser.open_chip("status").await;
        browser.click("#paused").await;
        browser.click("[data-chip=status] summary").await;
        browser.follow("#edit .primary").await;
        server.edit(&first, json!({ "paused": false })).await.expect(200);
        go_back(browser).await;
        assert!(!is_ticked(browser, "#paused").await);

        // Without scripts, a browser restores the page from its back/forward cache.
        browser.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": true })).await;
        browser.open(&server, &format!("links/{first}")).await;
        browser.open_chip("status").await;
        browser.click("#paused").await;
        browser.click("[data-chip=status] summary").await;
        browser.follow("#edit .primary").await;
        server.edit(&first, json!({ "paused": false })).await.expect(200);
        go_back(browser).await;
        assert!(!is_ticked(browser, "#paused").await);
        browser.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": false })).await;

        browser.open_chip("title").await;
        browser.fill("#title", HOSTILE).await;
        let cookies = json!({ "name": "hopwell_session", "url": format!("{}/-/", server.base) });
        browser.devtools("Network.deleteCookies", cookies).await;
        browser.enter("#long_url").await;
        browser.inspect("sign-in-after-form").await;
        browser.fill("#email", ADMIN_EMAIL).await;
        browser.fill("#password", PASSWORD).await;
        browser.enter("#password").await;
        browser.inspect("draft").await;
        browser.follow("main .primary").await;
        assert_eq!(browser.value("#title").await, HOSTILE);

        browser.open(&server, "").await;
        browser.click("[data-ticks-all]").await;
        browser.follow("[value=delete]").await;
        browser.open(&server, "?view=bin").await;
        browser.click("[data-ticks-all]").await;
        browser.follow("[value=erase]").await;
        browser.follow(".confirmation .danger").await;
        assert_eq!(browser.text(".notice").await, "Deleted 3 links for good.");
        go_back(browser).await;
        assert_eq!(browser.text("h1").await, "Already deleted");
    })
    .await;
}
