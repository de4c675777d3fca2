use hopwell_testkit::Receiver;

use crate::harness::*;

#[tokio::test]
async fn a_webhook_is_added_tested_mended_and_removed() {
    let (program, receiver) = (Program::new(), Receiver::start().await);
    let server = program.serve(&["--outbound-allow=127.0.0.1"]);
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.open(&server, "webhooks").await;
        browser.fill("#url", &receiver.url).await;
        browser.enter("#url").await;
        assert!(browser.text(".shown-once").await.contains("whsec_"));

        receiver.answer_with(500);
        browser.follow(".webhook button").await;
        assert!(browser.text("[role=status]").await.contains("The receiver answered 500"));
        receiver.answer_with(410);
        server.create(json!({ "title": HOSTILE })).await;
        let is_paused = async || {
            browser.refresh().await.unwrap();
            browser.text("h1").await.contains("Paused")
        };
        eventually("the webhook is paused", is_paused).await;
        browser.click(".deliveries summary").await;
        browser.inspect("webhook").await;

        receiver.answer_with(200);
        browser.follow(".deliveries details[open] button").await;
        assert!(browser.text("[role=status]").await.starts_with("Delivered"));
        assert_eq!(receiver.received().last().unwrap().json["data"]["title"], HOSTILE);
        browser.follow(".webhook .primary").await;
        browser.confirm("[action$='/secret'] button").await;
        assert!(browser.text(".shown-once").await.contains("whsec_"));

        browser.open(&server, "webhooks").await;
        browser.inspect("webhooks").await;
        assert!(browser.text(".roster a").await.ends_with("/hook"));
        browser.follow(".roster a").await;
        browser.confirm("[action$='/remove'] button").await;
        assert_eq!(browser.count(".roster").await, 0);
    })
    .await;
}
