use super::*;

#[tokio::test]
async fn a_code_or_a_pasted_short_link_comes_first_and_only_once() {
    let (app, session) = signed_in().await;
    app.create(json!({ "custom_alias": "sale" })).await;
    let others = vec![json!({ "long_url": "https://example.com/sale" }); 30];
    app.post("batch", json!({ "links": others })).await.expect(200);
    for search in [
        "sale",
        "SALE",
        "sale.",
        "/sale",
        "<https://sho.rt/sale>",
        "sho.rt/sale",
        " https://sho.rt/sale/ ",
        "http://sho.rt/sale.",
        "https://sho.rt/sale+",
        "https://sho.rt/sale?qr",
    ] {
        let query = serde_urlencoded::to_string([("q", search)]).unwrap();
        for sort in ["newest", "clicks"] {
            assert_eq!(
                listed(&session.get(&format!("?{query}&sort={sort}")).await)[0],
                "sale",
                "{search}"
            );
        }
    }
    for (limit, sort) in [(1, "newest"), (1, "clicks"), (7, "newest"), (7, "clicks")] {
        let (mut codes, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(at) = cursor {
            let page =
                app.get(&format!("links?q=sale&limit={limit}&sort={sort}&cursor={at}")).await;
            assert!(page.each("links", "short_code").len() <= limit);
            codes.extend(page.each("links", "short_code"));
            cursor = page.json["next_cursor"].as_str().map(str::to_owned);
        }
        assert_eq!((codes.len(), codes.iter().rposition(|code| code == "sale")), (31, Some(0)));
    }

    assert_eq!(app.get("links?q=sale&status=paused").await.json["links"], json!([]));
    let (_, member) = app.add_user("member@example.com", "member").await;
    assert_eq!(member.get("links?q=sale").await.json["links"], json!([]));
}
