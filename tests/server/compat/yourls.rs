use super::*;

async fn ask(app: &Caller, query: &str) -> Answer {
    call(app, &format!("GET yourls-api.php?signature=KEY&{query}")).await
}

#[tokio::test]
async fn it_answers_in_xml_json_and_plain_text() {
    let app = TestApp::start().await;
    let made = ask(&app, "action=shorturl&url=example.com&keyword=a&title=%3Cb%3E%26%0Cc")
        .await
        .expect(200);
    assert!(made.text.contains(
        "<status>success</status><statusCode>200</statusCode><title>&lt;b&gt;&amp;\u{FFFD}c</title>"
    ));
    assert_eq!(made.header("content-type"), "application/xml; charset=utf-8");
    for (query, status, text) in [
        ("action=shorturl&url=example.com", 200, "https://sho.rt/a"),
        ("action=expand&shorturl=https://sho.rt/a", 200, URL),
        ("action=expand&shorturl=b", 404, "not found"),
        ("action=version", 200, "1.10.4"),
    ] {
        assert_eq!(ask(&app, &format!("{query}&format=simple")).await.expect(status).text, text);
    }
    app.create_many(10).await;
    for format in ["xml", "json"] {
        let last =
            ask(&app, &format!("action=stats&filter=last&limit=20&format={format}")).await.text;
        assert!(last.find("link_9").unwrap() < last.find("link_11").unwrap(), "{last}");
    }
}

#[tokio::test]
async fn each_error_has_its_code() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "a" })).await;
    for (query, status, code, cause) in [
        ("action=shorturl", 400, "error:nourl", "empty"),
        ("action=shorturl&url=https://sho.rt/a", 400, "error:noloop", "short link"),
        ("action=shorturl&url=example.com", 200, "error:url", "https://sho.rt/a"),
        ("action=shorturl&url=example.org&keyword=A", 200, "error:keyword", "taken"),
        ("action=shorturl&url=example.org&expiry=clock", 400, "error:request", "expiry"),
        ("action=url-stats&shorturl=b", 404, "error:notfound", "not found"),
        ("action=delete", 400, "error:request", "Unknown or missing"),
        ("action=version&timestamp=1", 403, "error:auth", "time-limited"),
    ] {
        let answer = ask(&app, &format!("{query}&format=json")).await.expect(status);
        assert_eq!(
            json!([answer.json["status"], answer.json["code"]]),
            json!(["fail", code]),
            "{query}"
        );
        assert!(answer.string("message").contains(cause), "{}", answer.text);
    }
    assert!(
        ask(&app, "action=version&format=jsonp")
            .await
            .expect(400)
            .text
            .contains("json, xml, simple")
    );
}

#[tokio::test]
async fn a_multipart_form_works_and_no_key_reaches_the_log() {
    let program = Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY);
    let server = program.serve(&["--log-level=trace"]);
    let fields = [
        ("username", "any"),
        ("password", ADMIN_KEY),
        ("action", "shorturl"),
        ("url", URL),
        ("keyword", "a"),
    ];
    let parts = fields.map(|(name, value)| {
        format!("--x\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    });
    let request = server
        .anonymous(Method::POST, "yourls-api.php")
        .header("content-type", "multipart/form-data; boundary=x");
    Answer::to(request.body(parts.concat() + "--x--\r\n")).await.expect(200);
    server.visit("a").await.leads_to(URL);

    let admin = server.with_key(ADMIN_KEY);
    ask(&admin, "action=db-stats").await.expect(200);
    call(&admin, "GET rest/v3/short-urls/shorten?apiKey=KEY").await.expect(400);
    assert!(server.log().contains("yourls-api.php") && !server.log().contains(ADMIN_KEY));
}
