use hopwell_testkit::Pebble;

use crate::harness::*;

#[tokio::test]
async fn the_dashboard_moves_to_https_and_explains_a_missing_certificate() {
    let mut pebble = Pebble::stopped();
    pebble.start();
    pebble.point("go.test", Some("127.0.0.2")).await;
    let program =
        pebble.settings().iter().fold(Program::new(), |it, (name, value)| it.env(name, value));
    let server = program.serve(&[]);
    let issued = "hopwell_certificates_issued_total";
    server.metric_reaches(issued, 1).await;
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.open(&server, "domains").await;
        let protocol = "return location.origin + ' ' + performance.getEntriesByType('navigation')[0].nextHopProtocol";
        let expected = format!("https://sho.test:{} h2", pebble.https.port());
        assert_eq!(browser.execute(protocol, Vec::new()).await.unwrap(), expected);

        browser.fill("#host", "go.test").await;
        browser.enter("#host").await;
        let has_failed = async || server.metric("hopwell_certificate_failures_total").await >= 2;
        eventually("both challenges have failed", has_failed).await;
        browser.open(&server, "domains").await;
        assert!(browser.text(".certificate .notice").await.contains("point at this server"));
        browser.inspect("certificates").await;

        pebble.point("go.test", None).await;
        browser.enter(".certificate button").await;
        server.metric_reaches(issued, 2).await;
        let has_both = async || {
            browser.open(&server, "domains").await;
            browser.count(".certificate .badge.good").await == 2
        };
        eventually("both domains have HTTPS", has_both).await;
    })
    .await;
}
