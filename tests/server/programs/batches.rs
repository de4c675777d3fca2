use crate::support::*;

#[tokio::test]
async fn each_edit_has_its_own_result_and_those_of_one_link_apply_in_order() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "a", "tags": ["old", "kept"] })).await;
    let links = json!([
        { "short_code": "a", "add_tags": ["new"], "remove_tags": ["OLD"], "title": "First" },
        { "short_code": "A", "title": "Second", "fallback_url": OTHER_URL },
        { "short_code": "unknown", "paused": true },
        { "short_code": "a", "titel": "Misspelt" },
        { "title": "Nameless" },
    ]);
    let answer = app.post("batch/edit", json!({ "links": links })).await.expect(200);
    assert_eq!(answer.each("results", "title")[..2], ["First", "Second"]);
    assert_eq!(
        answer.each("results", "code")[2..],
        ["not_found", "invalid_request", "invalid_request"]
    );
    assert_eq!(answer.json["results"][1]["notices"][0]["field"], "fallback_url");
    assert_eq!(app.get("links/a").await.json["tags"], json!(["kept", "new"]));

    let too_many = json!({ "links": vec![json!({ "short_code": "a" }); 1_001] });
    app.post("batch/edit", too_many).await.is_problem(400, "invalid_request", "1000");
}

#[tokio::test]
async fn a_batch_goes_to_the_bin_or_is_erased_and_a_misspelt_bin_erases_nothing() {
    let app = TestApp::start().await;
    let codes = app.create_many(40).await;
    let links = Vec::from_iter(codes.iter().map(|code| json!({ "short_code": code })));
    app.post("batch/delete?bin", json!({ "links": links })).await.expect(400);
    app.post("batch/delete", json!({ "links": links, "bin": true })).await.expect(400);
    let binned = app.post("batch/delete?bin=true", json!({ "links": links })).await;
    assert_eq!(binned.each("results", "status"), ["in_bin"; 40]);
    app.post(&format!("links/{}/restore", codes[0]), json!({})).await.expect(200);

    let erased = app.post("batch/delete", json!({ "links": [links[0], links[1], links[0]] })).await;
    assert_eq!(erased.each("results", "short_code")[..2], codes[..2]);
    assert_eq!(erased.json["results"][2]["code"], "gone");
    app.post(&format!("links/{}/restore", codes[1]), json!({})).await.expect(410);
}
