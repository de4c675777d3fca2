//! The campaign controls of a link's form, without a script.

use crate::support::*;

#[tokio::test]
async fn blank_rows_are_no_rows_and_a_refused_form_keeps_all_that_was_typed() {
    let app = TestApp::start().await;
    app.post("domains", json!({ "host": "go.example" })).await.expect(201);
    let admin = app.admin_session().await;
    let mut form = vec![
        ("long_url", URL),
        ("alias", "a/b"),
        ("domain", "go.example"),
        ("link_password", "sesame"),
        ("rule-0-country", " "),
        ("rule-1-os", "ios; Android"),
        ("rule-1-long_url", OTHER_URL),
        ("split-0-long_url", URL),
        ("split-1-long_url", OTHER_URL),
        ("rule-1-country", "Germany"),
    ];
    let refused = admin.post("", &form).await;
    refused.faults(400, "rules", "Rule 1: Germany");
    for typed in ["sesame", "ios; Android", "go.example\" selected"] {
        refused.shows(400, &format!("value=\"{typed}"));
    }
    form.pop();
    admin.post("", &form).await.goes_on_to("/-/?made=%2F%2Fgo.example%2Fa%2Fb");
    let link = app.get("links/a%2Fb?domain=go.example").await.json;
    assert_eq!(link["rules"], json!([{ "os": ["ios", "android"], "long_url": OTHER_URL }]));
    assert_eq!(json!([link["split"][1]["weight"], link["has_password"]]), json!([1, true]));

    let page = admin.get("domains/go.example/links/a%2Fb").await;
    page.shows(200, "action=\"/-/domains/go.example/links/a%2Fb\"");
    assert!(!page.text.contains("sesame") && !page.text.contains("argon2"));
    admin.get("domains/go.example/links/a%2Fb/qr.svg").await.expect(200);
    admin.get("links/a%2Fb").await.expect(404);
}
