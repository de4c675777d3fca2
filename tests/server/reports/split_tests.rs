use super::*;

#[tokio::test]
async fn a_test_has_too_little_data_and_then_a_winner_that_becomes_the_destination() {
    let app = TestApp::start().await;
    let long = format!("{OTHER_URL}?{}", "long".repeat(60));
    let split = json!([{ "long_url": URL, "weight": 1 }, { "long_url": long, "weight": 1 }, { "long_url": OTHER_URL, "weight": 0 }]);
    app.create(json!({ "custom_alias": "ab", "split": split, "track_conversions": true })).await;
    let session = app.admin_session().await;
    let test = async || app.get("links/ab/stats").await.json["split_test"].clone();
    assert_eq!(test().await["verdict"], "too_little_data");
    session.get("links/ab").await.shows(200, "Too little data so far.");

    let mut tokens = [Vec::new(), Vec::new()];
    while tokens.iter().any(|some| some.len() < 100) {
        let agent = format!("{BROWSER}.{}", tokens.concat().len());
        let visit = Answer::to(app.anonymous(Method::GET, "ab").header("user-agent", agent)).await;
        tokens[usize::from(visit.header("location").starts_with(&long))]
            .push(token_in(visit.header("location")));
    }
    app.metric_reaches(STORED, tokens.concat().len() as u64).await;
    let convert = async |tokens: &[String]| {
        for click in tokens {
            sale(&app, click, click, 1, "EUR").await.expect(201);
        }
    };
    convert(&[&tokens[0][..10], &tokens[1][..10]].concat()).await;
    assert_eq!(test().await["verdict"], "too_close");
    let page = session.get("links/ab").await;
    assert!(
        page.text.contains("could be chance") && !page.text.contains("Make it the destination")
    );

    convert(&tokens[1][10..50]).await;
    let result = test().await;
    let [_, second] = &result["variants"].as_array().unwrap()[..] else { panic!("{result}") };
    assert_eq!(
        (&result["winner"], &second["converted_clicks"], &second["clicks"]),
        (&json!(long), &json!(50), &json!(tokens[1].len()))
    );
    assert!(
        ["rate_low", "rate", "rate_high"]
            .map(|name| second[name].as_f64())
            .is_sorted_by(|a, b| a < b)
    );
    session.get("links/ab").await.shows(200, "Make it the destination");
    assert!(!session.get("links/ab?source=link").await.text.contains("Make it the destination"));

    session.post("links/ab/winner", &[("version", "9"), ("long_url", &long)]).await.expect(412);
    let ended = session.post("links/ab/winner", &[("version", "1"), ("long_url", &long)]).await;
    ended.goes_on_to("/-/links/ab?done=winner");
    let link = app.get("links/ab").await.json;
    assert_eq!(
        (&link["long_url"], &link["split"], test().await),
        (&json!(long), &json!([]), Value::Null)
    );
}
