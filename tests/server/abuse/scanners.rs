//! Networks that guess codes.

use std::ops::Range;

use super::*;

async fn visit_from(app: &Caller, address: &str, code: &str) -> Answer {
    let request = app.anonymous(Method::GET, code).header("user-agent", BROWSER);
    Answer::to(request.header("x-forwarded-for", address)).await
}

async fn guess(app: &Caller, address: impl Fn(u32) -> String, numbers: Range<u32>) {
    for n in numbers {
        visit_from(app, &address(n), &format!("guess{n}")).await.expect(404);
    }
}

#[tokio::test]
async fn a_scanning_network_gets_only_cached_links_for_a_while() {
    for (network, elsewhere) in
        [("203.0.113.N", "203.0.112.1"), ("2001:db8:0:N::1", "2001:db8:1::")]
    {
        let app = TestApp::with(behind_a_proxy).await;
        let address = |n: u32| network.replace('N', &n.to_string());
        let (popular, cold) = (app.link_to(URL).await, app.link_to(URL).await);
        app.visit(&popular).await.expect(302);
        guess(&app, address, 0..60).await;

        let (neighbour, reads) = (address(200), app.chaos.reads());
        let (unknown, known) = (
            visit_from(&app, &neighbour, "guess").await,
            visit_from(&app, &neighbour, &cold).await,
        );
        unknown.is_page(429);
        assert_eq!(unknown.header("retry-after"), "300");
        assert_eq!((known.status, known.text, app.chaos.reads()), (429, unknown.text, reads));
        visit_from(&app, &neighbour, &popular).await.leads_to(URL);
        visit_from(&app, &neighbour, &format!("{popular}).")).await.leads_to(URL);
        visit_from(&app, elsewhere, "guess").await.is_page(404);
        assert_eq!(app.metric("hopwell_scanners_caught_total").await, 1);

        app.clock.advance(300 * SECOND);
        visit_from(&app, &neighbour, &cold).await.leads_to(URL);
    }
}

#[tokio::test]
async fn a_busy_gateway_is_not_caught_by_its_typos_or_by_one_broken_link() {
    let app = TestApp::with(behind_a_proxy).await;
    let (code, gateway) = (app.link_to(URL).await, |_| "203.0.113.1".to_owned());
    for n in 0..200 {
        guess(&app, gateway, n..n + 1).await;
        for _ in 0..5 {
            visit_from(&app, "203.0.113.1", &code).await.expect(302);
        }
        visit_from(&app, "198.51.100.1", &format!("broken{}", n % 10)).await.expect(404);
    }
}

#[tokio::test]
async fn typos_fade() {
    let app = TestApp::with(behind_a_proxy).await;
    for round in 0..6 {
        guess(&app, |_| "203.0.113.1".into(), round * 25..(round + 1) * 25).await;
        app.clock.advance(60 * SECOND);
    }
}

#[tokio::test]
async fn the_defence_can_be_turned_off_and_the_miss_ratio_is_still_measured() {
    let app = TestApp::with(|setup| {
        behind_a_proxy(setup);
        setup.config.scanner_defence = false;
    })
    .await;
    guess(&app, |_| "203.0.113.1".into(), 0..100).await;
    assert_eq!(app.metric("hopwell_unknown_codes_total").await, 100);
    let ratio = async || app.metric_as::<f64>("hopwell_miss_ratio").await;
    eventually("the ratio is high", async || ratio().await > 0.9).await;
}

#[tokio::test]
async fn an_untrusted_private_peer_is_spared_and_the_log_says_why() {
    let program = Program::new();
    let server = program.serve(&["--trusted-proxies=none"]);
    guess(&server, |_| "203.0.113.1".into(), 0..200).await;
    let log = server.log();
    assert_eq!(log.matches("trusted_proxies looks unset").count(), 1, "{log}");
    assert!(!log.contains("203.0.113"));
}

#[tokio::test]
async fn robots_are_kept_from_the_dashboard_and_not_from_links() {
    let app = TestApp::with(|setup| setup.config.public_url = "https://sho.rt/s".parse().unwrap());
    let app = app.await;
    let at_root = Caller::new(format!("http://{}", app.address), "").visit("robots.txt").await;
    let expected = "User-agent: *\nDisallow: /s/-/\nDisallow: /s/api/\nDisallow: /s/rest/\n\
        Disallow: /s/v4/\nDisallow: /s/yourls-api.php\n";
    assert_eq!(at_root.text, expected);
    assert_eq!(at_root.header("content-type"), "text/plain; charset=utf-8");
}
