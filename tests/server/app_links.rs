//! Links to apps, and the files with which apps open a domain's links.

use crate::support::*;

#[tokio::test]
async fn a_scheme_needs_the_setting_and_an_account() {
    let app = TestApp::with(|setup| {
        setup.config.anonymous = true;
        setup
            .config
            .safety
            .schemes
            .extend(["mailto", "tel", "com.example.app"].map(|it| it.parse().unwrap()));
    })
    .await;
    for url in ["mailto:a@example.com?subject=Hi", "tel:112", "com.example.app://item/1"] {
        app.visit(&app.create(json!({ "long_url": url })).await).await.leads_to(url);
        let request = app.anonymous(Method::POST, "api/v1/links").json(&json!({ "url": url }));
        Answer::to(request).await.is_problem(400, "invalid_url", "needs an account");
    }
    let code =
        app.create(json!({ "rules": [{ "device": ["desktop"], "url": "tel:+15550100" }] })).await;
    app.visit(&code).await.leads_to("tel:+15550100");
    let phone = json!({ "long_url": "tel:+1 555 0100", "track_conversions": true });
    app.visit(&app.create(phone).await).await.leads_to("tel:+15550100");
    let market = "market://details?id=a";
    for patch in [
        json!({ "url": market }),
        json!({ "fallback_url": market }),
        json!({ "rules": [{ "os": ["android"], "url": market }] }),
    ] {
        app.edit(&code, patch).await.is_problem(
            400,
            "invalid_url",
            "add market to destination_schemes",
        );
    }
    for url in
        ["javascript:alert(1)", " JavaScript:alert(1)", "data:text/html,x", "file:///etc/passwd"]
    {
        app.try_create(json!({ "long_url": url })).await.is_problem(
            400,
            "invalid_url",
            "run code or read files",
        );
    }
}

#[test]
fn a_dangerous_scheme_cannot_be_allowed() {
    for (schemes, cause) in
        [("https,JavaScript", "can never be allowed"), ("mailto", "http,https,mailto")]
    {
        Program::new().fails(&["serve", "--destination-schemes", schemes], cause);
    }
}

#[tokio::test]
async fn each_domain_serves_its_own_files_even_if_it_is_private() {
    let app = TestApp::start().await;
    let apple =
        json!({ "applinks": { "details": [{ "appIDs": ["ABCDE12345.com.example.app"] }] } });
    let android = json!([{ "relation": ["delegate_permission/common.handle_all_urls"], "target": { "namespace": "android_app" } }]);
    let domain = json!({ "host": "go.example", "private": true, "apple_app_site_association": apple, "assetlinks": android });
    assert_eq!(app.post("domains", domain).await.expect(201).json["assetlinks"], android);
    let app = app.restart(|_| {}).await;
    let fetch = |host, file| {
        Answer::to(app.anonymous(Method::GET, &format!(".well-known/{file}")).header("host", host))
    };
    for (file, json) in [("apple-app-site-association", &apple), ("assetlinks.json", &android)] {
        let served = fetch("go.example", file).await.expect(200);
        assert_eq!((served.header("content-type"), &served.json), ("application/json", json));
        fetch("sho.rt", file).await.is_page(404);
    }
    let swapped = app.patch("domains/go.example", json!({ "assetlinks": apple })).await;
    swapped.is_problem(400, "invalid_request", "a list of statements");
    app.patch("domains/go.example", json!({ "assetlinks": null })).await.expect(200);
    fetch("go.example", "assetlinks.json").await.is_page(404);
}
