//! Follows an anonymous link through abuse reports and a warning page to a moderator's decision.

use crate::harness::*;

const LOOK_ALIKE: &str = "https://p\u{430}ypal.example/sign-in";

#[tokio::test]
async fn a_strangers_link_is_reported_blocked_and_released() {
    let program = Program::new();
    let server = program.serve(&["--anonymous", "--anonymous-aliases", "--reports-to-warn=1"]);
    let destination = format!("{}/-/report", server.base.replace("127.0.0.1", "localhost"));
    let disguised = destination.replace("//", "//bank.example@");
    let harmless = server.create(json!({ "long_url": disguised })).await;
    let report = json!({ "short_url": format!("{}/{harmless}", server.base), "reason": "Spam" });
    server.post("reports", report).await.expect(202);
    Browser::run(async |browser| {
        browser.goto(&format!("{}/{harmless}", server.base)).await.unwrap();
        browser.follow("#go-on").await;
        let arrived_at = browser.current_url().await.unwrap();
        assert_eq!(arrived_at.as_str().replace("bank.example@", ""), destination);

        browser.goto(&server.base).await.unwrap();
        assert!(browser.has_focus("#long_url").await);
        browser.inspect("front-page").await;
        browser.fill("#long_url", LOOK_ALIKE).await;
        browser.enter("#long_url").await;
        browser.click(".made .copy").await;
        browser.element(".copied").await;
        let short_url = browser.clipboard().await;
        browser.inspect("front-page-made").await;

        browser.goto(&short_url).await.unwrap();
        assert_eq!(browser.text(".host strong").await, "xn--pypal-4ve.example");
        browser.inspect("warning").await;
        browser.follow("a[href*='/report']").await;
        assert_eq!(browser.value("#short_url").await, short_url);
        browser.fill("#reason", HOSTILE).await;
        browser.inspect("report-form").await;
        browser.follow("form button").await;
        assert!(browser.text(".notice").await.contains("Thank you"));

        browser.set_up(&server).await;
        browser.follow("nav a[href$='/moderation']").await;
        browser.inspect("queue").await;
        browser.follow("button[value=dismiss]").await;
        assert_eq!(browser.text(".quotes bdi").await, HOSTILE);
        let question = browser.confirm("button[value=uphold_and_block_host]").await;
        assert!(question.contains("xn--pypal-4ve.example"));
        assert!(browser.text(".empty").await.contains("No open reports"));
        browser.follow(".subtabs a[href$='blocklist']").await;
        browser.inspect("blocklist").await;

        browser.goto(&short_url).await.unwrap();
        browser.was_refused(451).await;
        browser.inspect("blocked").await;
        browser.open(&server, "moderation/links?show=blocked").await;
        browser.inspect("blocked-links").await;
        browser.follow(".cases a").await;
        browser.inspect("blocked-link").await;
        browser.follow("button[value=release]").await;
        assert!(browser.text(".history").await.contains("Released by an administrator"));
        server.visit(short_url.rsplit('/').next().unwrap()).await.expect(302);
    })
    .await;
}

#[tokio::test]
async fn a_moderator_sees_why_an_account_is_held_and_suspends_it() {
    let program = Program::new();
    let server = program.serve(&["--blocklist=missing.txt"]);
    server
        .post("blocklist", json!({ "entry": "bad.example", "reason": HOSTILE }))
        .await
        .expect(201);
    let (_, member) = server.add_user("member@example.com", "member").await;
    for n in 0..5 {
        let url = format!("https://bad.example/{n}/{}", "long".repeat(40));
        member.try_create(json!({ "long_url": url })).await.expect(400);
    }
    let held = member.create(json!({})).await;
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.open(&server, "moderation/blocklist").await;
        assert_eq!(browser.text("[aria-label=Feeds] .badge").await, "Failing");
        browser.inspect("feeds").await;
        browser.follow(".subtabs a[href$='review']").await;
        browser.inspect("review").await;
        browser.follow("button[value=release]").await;
        server.visit(&held).await.leads_to(URL);

        browser.follow(".subtabs a[href$='accounts']").await;
        assert_eq!(browser.text(".score summary").await, "50 for 5 refused destinations");
        browser.click(".score summary").await;
        browser.inspect("scores").await;
        browser.follow(".cases a").await;
        browser.confirm("button[value=suspend]").await;
        assert!(browser.text("#abuse .badge").await.contains("Suspended"));
        browser.inspect("suspended-user").await;
        server.visit(&held).await.expect(451);
    })
    .await;
}
