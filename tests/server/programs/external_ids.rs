use futures_util::future::join_all;

use crate::support::*;

const PATH: &str = "external-links/shop%2F1";

#[tokio::test]
async fn a_put_creates_once_and_then_changes_only_what_it_names() {
    let app = TestApp::start().await;
    app.get(PATH).await.is_problem(404, "not_found", "link");
    let body = json!({ "url": URL, "title": "Shoe", "custom_alias": "shoe" });
    assert_eq!(app.put(PATH, body.clone()).await.expect(201).json["external_id"], "shop/1");
    assert_eq!(app.put(PATH, body).await.expect(200).header("etag"), "\"1\"");
    let changed = app.put(PATH, json!({ "url": OTHER_URL })).await.expect(200);
    assert_eq!((changed.string("title"), app.get(PATH).await.json), ("Shoe".into(), changed.json));
    app.visit("shoe").await.leads_to(OTHER_URL);

    let renamed = app.put(PATH, json!({ "url": URL, "custom_alias": "boot" })).await;
    renamed.is_problem(409, "external_id_taken", "`shoe`");
    app.put("external-links/2", json!({ "url": URL, "custom_alias": "shoe" })).await.is_problem(
        409,
        "alias_taken",
        "",
    );
    app.put("external-links/2", json!({ "url": URL })).await.expect(201);
    app.put(&format!("external-links/{}", "a".repeat(201)), json!({ "url": URL }))
        .await
        .expect(400);
}

#[tokio::test]
async fn a_put_heeds_if_match_and_the_same_password_is_no_change() {
    let app = TestApp::start().await;
    let put = async |password: &str, version: &str| {
        let request = app.api(Method::PUT, PATH).header("if-match", version);
        Answer::to(request.json(&json!({ "url": URL, "password": password }))).await
    };
    put("first", "\"1\"").await.expect(412);
    put("first", "*").await.expect(201);
    assert_eq!(put("first", "\"1\"").await.header("etag"), "\"1\"");
    assert_eq!(put("second", "\"1\"").await.header("etag"), "\"2\"");
    put("third", "\"1\"").await.is_problem(412, "version_mismatch", "");
}

#[tokio::test]
async fn an_id_is_free_again_once_its_link_is_erased_or_has_moved() {
    let app = TestApp::start().await;
    let (team, body) = (app.add_workspace("Team").await, json!({ "url": URL }));
    let put = async |path: &str| app.put(path, body.clone()).await.expect(201).string("short_code");
    let first = put(PATH).await;
    put(&format!("{PATH}?owner={team}")).await;
    app.delete(&format!("links/{first}?bin=true")).await.expect(204);
    app.put(PATH, body.clone()).await.is_problem(410, "gone", "bin");
    app.delete(&format!("links/{first}")).await.expect(204);

    let second = put(PATH).await;
    assert_eq!(
        app.edit(&second, json!({ "owner_id": team })).await.json["external_id"],
        Value::Null
    );
    let history = app.get(&format!("links/{second}/history")).await.json;
    assert_eq!(
        history["changes"][0]["fields"]["external_id"],
        json!({ "from": "shop/1", "to": null })
    );
    assert_ne!(put(PATH).await, second);
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_nodes_make_one_link() {
    let app = TestApp::start().await;
    let nodes = [&app, &app.second_node().await, &app.second_node().await];
    for round in 0..6 {
        let (path, alias) =
            (format!("external-links/{round}"), (round % 2 == 0).then(|| format!("a{round}")));
        let body = json!({ "url": URL, "custom_alias": alias });
        let answers =
            join_all(nodes.iter().cycle().take(6).map(|it| it.put(&path, body.clone()))).await;
        let mut statuses = Vec::from_iter(answers.iter().map(|answer| answer.status));
        statuses.sort_unstable();
        assert_eq!(statuses, [200, 200, 200, 200, 200, 201]);
    }
    assert_eq!(app.get("links").await.each("links", "external_id"), ["5", "4", "3", "2", "1", "0"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn another_node_completes_a_stalled_request_under_the_same_code() {
    let app = TestApp::start().await;
    let other = app.second_node().await;
    app.chaos.next_put.arm();
    let (stalled, completed) = tokio::join!(app.put(PATH, json!({ "url": URL })), async {
        app.chaos.next_put.holding().await;
        let aliased = other.put(PATH, json!({ "url": URL, "custom_alias": "a" })).await;
        aliased.is_problem(409, "external_id_taken", "");
        let completed = other.put(PATH, json!({ "url": OTHER_URL })).await.expect(201);
        app.chaos.next_put.release();
        completed
    });
    assert_eq!(stalled.expect(200).json["short_code"], completed.json["short_code"]);
    assert_eq!(app.get("links").await.each("links", "long_url"), [URL]);
}

#[tokio::test]
async fn an_export_carries_the_ids_to_another_server() {
    let old = TestApp::start().await;
    let code = old.put(PATH, json!({ "url": URL })).await.string("short_code");
    old.put("external-links/taken", json!({ "url": URL })).await.expect(201);
    for format in ["csv", "jsonl"] {
        let (new, file) =
            (TestApp::start().await, old.download(&format!("export?format={format}")).await);
        let holder = new.put("external-links/taken", json!({ "url": OTHER_URL })).await;
        let import = async || Answer::to(new.api(Method::POST, "import").body(file.clone())).await;
        assert!(import().await.each("warnings", "detail")[0].contains("stands for another link"));
        assert_eq!(import().await.json["unchanged"], 2);
        assert_eq!(
            new.put(PATH, json!({ "url": OTHER_URL })).await.expect(200).string("short_code"),
            code
        );
        assert_eq!(new.get("external-links/taken").await.json, holder.json);
    }
}
