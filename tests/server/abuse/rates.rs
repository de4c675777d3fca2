//! The rate limits on creating links.

use hopwell_service::links::CreateRates;

use super::*;

async fn limited(per_key: &str, per_address: &str, total: Option<&str>) -> TestApp {
    let rate = |text: &str| text.parse().unwrap();
    TestApp::with(|setup| {
        behind_a_proxy(setup);
        setup.config.anonymous = true;
        let rates = CreateRates::new(rate(per_key), rate(per_address), total.map(rate));
        setup.config.create_rates = Some(rates);
    })
    .await
}

async fn shorten_from(app: &TestApp, address: &str) -> Answer {
    app.post_from(address, "shorten", json!({ "url": URL })).await
}

#[tokio::test]
async fn an_address_or_an_ipv6_subnet_has_a_bucket_of_its_own() {
    let app = limited("600/min", "2/h", None).await;
    for [first, second, third] in [
        ["203.0.113.1", "203.0.113.1", "::ffff:203.0.113.1"],
        ["2001:db8:0:1::1", "2001:db8:0:1::2", "2001:db8:0:1:ffff::"],
    ] {
        shorten_from(&app, first).await.expect(201);
        shorten_from(&app, second).await.expect(201);
        let refused = shorten_from(&app, third).await;
        refused.is_problem(429, "rate_limited", "your address");
        assert_eq!(refused.header("retry-after"), "1800");
    }
    shorten_from(&app, "203.0.113.2").await.expect(201);
    shorten_from(&app, "2001:db8:0:2::1").await.expect(201);
    app.clock.advance(HOUR / 2);
    shorten_from(&app, "203.0.113.1").await.expect(201);
}

#[tokio::test]
async fn one_network_cannot_multiply_its_allowance_without_end() {
    let app = limited("600/min", "1/h", None).await;
    for n in 0..10 {
        shorten_from(&app, &format!("2001:db8:0:{n}::1")).await.expect(201);
    }
    shorten_from(&app, "2001:db8:0:ffff::1").await.expect(429);
    shorten_from(&app, "2001:db8:1::1").await.expect(201);
}

#[tokio::test]
async fn strangers_cannot_use_up_the_total_that_all_keys_share() {
    let app = limited("600/min", "60/h", Some("20/h")).await;
    shorten_from(&app, "203.0.113.1").await.expect(201);
    shorten_from(&app, "198.51.100.1").await.expect(201);
    shorten_from(&app, "192.0.2.1").await.is_problem(429, "rate_limited", "without an account");
    app.create_many(28).await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let refused = member.try_link_to(URL).await;
    refused.is_problem(429, "rate_limited", "total_create_rate");
    assert_eq!(refused.header("retry-after"), (11 * 180).to_string());
}

#[tokio::test]
async fn a_dangerous_destination_costs_its_token() {
    let app = limited("600/min", "1/h", None).await;
    app.add_entry("bad.example").await;
    app.post_from("203.0.113.1", "shorten", json!({ "url": BAD_URL })).await.expect(400);
    shorten_from(&app, "203.0.113.1").await.expect(429);
}

#[tokio::test]
async fn a_member_with_many_keys_leaves_half_of_the_total() {
    let app = limited("600/min", "60/h", Some("20/h")).await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    member.create_many(10).await;
    let key = member.post("keys", json!({ "name": "another" })).await.string("key");
    member.with_key(&key).try_link_to(URL).await.is_problem(429, "rate_limited", "half");
    app.link_to(URL).await;
}
