use hopwell_core::LinkKey;

use crate::support::*;

#[tokio::test]
async fn a_change_moves_the_time_and_the_filter_finds_it() {
    let app = TestApp::start().await;
    for alias in ["changed", "clicked", "same", "earlier"] {
        app.create(json!({ "custom_alias": alias })).await;
    }
    let made = app.get("links/same").await;
    assert_eq!(made.json["updated_at"], made.json["created_at"]);
    app.edit("earlier", json!({ "title": "New" })).await;
    app.clock.advance(HOUR);
    let now = app.edit("changed", json!({ "title": "New" })).await.string("updated_at");
    app.visit("clicked").await;
    assert_eq!(
        app.edit("same", json!({ "url": URL })).await.json["updated_at"],
        made.json["created_at"]
    );

    let list = app.get(&format!("links?updated_since={now}&total=true")).await;
    assert_eq!(
        (list.each("links", "short_code"), &list.json["total"]),
        (vec!["changed".into()], &json!(1))
    );
    assert_eq!(app.get(&format!("export?updated_since={now}")).await.text.lines().count(), 2);
    let change = &app.get("links/changed/history").await.json["changes"][0];
    assert_eq!((&change["at"], change["fields"].as_object().unwrap().len()), (&json!(now), 1));
}

#[tokio::test]
async fn an_edit_by_the_first_release_has_the_time_in_its_history() {
    let (app, key) = (TestApp::start().await, LinkKey::from_stored("", "old"));
    app.create(json!({ "custom_alias": "old" })).await;
    app.clock.advance(HOUR);
    let (store, at) = (&app.chaos.real.links, hopwell_core::time::whole_seconds(app.service.now()));
    let link = store.get(&key).await.unwrap().unwrap().into_link().unwrap();
    let (mut link, change) = link.revised(None, at, |link| link.settings.paused = true).unwrap();
    link.settings.extra.updated_at = None;
    let _ = store.update(&link, &change).await.unwrap();

    assert_eq!(app.get("links/old").await.json["updated_at"], json!(at));
    for (since, count) in [(at, 1), (at + SECOND, 0)] {
        let list = app.get(&format!("links?updated_since={since}&total=true")).await;
        assert_eq!(list.each("links", "updated_at"), vec![at.to_string(); count]);
        assert_eq!(list.json["total"], count);
    }
}
