use hopwell_testkit::Site;

use crate::harness::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_go_link_is_made_on_a_private_domain_followed_and_watched() {
    let (program, site) = (Program::new(), Site::start().await);
    let server = program.serve(&[
        "--fetch-destinations",
        "--fetch-host-rate=100/s",
        "--outbound-allow=127.0.0.1",
    ]);
    server.post("domains", json!({ "host": "go.test", "private": true })).await.expect(201);
    let go = server.base.replace("127.0.0.1", "go.test");
    site.put("/favicon.ico", 200, "", png(16, 16));
    site.put("/card.png", 200, "", png(120, 63));
    let page = site.html(
        "/issues",
        "<title>Issues &lt;b&gt;</title><meta property=og:image content=card.png>",
    );
    let ticket = site.html("/issues/123", "");
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.delete_all_cookies().await.unwrap();
        browser.goto(&format!("{go}/jira")).await.unwrap();
        browser.fill("#email", ADMIN_EMAIL).await;
        browser.fill("#password", PASSWORD).await;
        browser.enter("#password").await;
        browser.element("#create").await;
        browser.was_refused(404).await;
        browser.follow("#create").await;
        browser.fill("#long_url", &page).await;
        browser.click(".card-preview button").await;
        browser.shows("[data-card=title]", "Issues <b>").await;
        browser.open_chip("path").await;
        browser.click("#forward_path").await;
        browser.inspect("go-link").await;
        browser.enter("#long_url").await;

        browser.goto(&format!("{go}/-/go?q=jira+123")).await.unwrap();
        assert_eq!(browser.current_url().await.unwrap().as_str(), ticket);
        let link = "links/jira?domain=go.test";
        eventually("the title arrives", async || {
            server.get(link).await.json["icon_url"].is_string()
        })
        .await;
        browser.goto(&go).await.unwrap();
        assert!(browser.text("li").await.contains("Issues <b>"));
        browser.inspect("directory").await;

        site.put("/issues", 404, "", "");
        browser.open(&server, "domains/go.test/links/jira").await;
        for _ in 0..3 {
            browser.follow("#health button").await;
        }
        browser.fill("#further_alias", "tickets").await;
        browser.enter("#further_alias").await;
        assert!(browser.text("#health").await.starts_with("Broken since"));
        assert!(browser.text("#aliases bdi").await.ends_with("/tickets"));
        browser.inspect("broken-link").await;
    })
    .await;
}
