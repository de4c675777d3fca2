//! Which proxies the server trusts by default, and what happens behind an untrusted one.

use crate::support::*;

async fn visit_from(server: &Caller, code: &str, address: &str) {
    let visit = server.anonymous(Method::GET, code).header("user-agent", BROWSER);
    let visit = visit.header("x-forwarded-for", address).header("cf-ipcountry", "GB");
    Answer::to(visit).await.leads_to(URL);
}

#[tokio::test]
async fn a_proxy_on_loopback_is_trusted_and_a_country_header_only_once_it_is_named() {
    for (flags, visitors, country) in [
        (&[][..], 3, "unknown"),
        (&["--country-header=CF-IPCountry"], 3, "GB"),
        (&["--country-header=CF-IPCountry", "--trusted-proxies=none"], 1, "unknown"),
    ] {
        let program = Program::new();
        let server = program.serve(flags);
        let code = server.create(json!({})).await;
        for address in ["192.0.2.1", "192.0.2.2", "2001:db8::1"] {
            visit_from(&server, &code, address).await;
        }
        server.metric_reaches("hopwell_clicks_stored_total", 3).await;
        let report = server.get("stats").await.json;
        assert_eq!(report["unique_visitors"], visitors, "{flags:?}");
        assert_eq!(report["breakdowns"]["country"][0]["value"], country, "{flags:?}");
    }
}

#[tokio::test]
async fn administrators_are_shown_the_setting_that_would_trust_a_proxy() {
    let app =
        TestApp::with(|setup| setup.proxies.trusted.push("10.0.0.0/8".parse().unwrap())).await;
    app.add_user("member@example.com", "member").await;
    let (admin, member) = (app.admin_session().await, app.session_of("member@example.com").await);
    assert!(!admin.get("").await.text.contains("TRUSTED_PROXIES"));

    visit_from(&app, &app.create(json!({})).await, "192.0.2.1").await;
    admin.get("").await.shows(200, "HOPWELL_TRUSTED_PROXIES=10.0.0.0/8,127.0.0.1");
    assert!(!member.get("").await.text.contains("TRUSTED_PROXIES"));
}

#[tokio::test]
async fn behind_a_proxy_that_is_not_trusted_one_stranger_locks_nobody_else_out() {
    let app = TestApp::start().await;
    let code = app.create(json!({ "password": "right" })).await;
    let try_password = async |address: &str, password: &str| {
        let request = app.anonymous(Method::POST, &code).header("x-forwarded-for", address);
        Answer::to(request.body(format!("password={password}"))).await.status
    };
    while try_password("192.0.2.1", "wrong").await == 403 {}
    assert_eq!(try_password("192.0.2.1", "right").await, 429);
    assert_eq!(try_password("192.0.2.2", "right").await, 303);
}
