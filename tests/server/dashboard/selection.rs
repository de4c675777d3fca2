use super::*;

async fn two_of_three(session: &Session, action: &str, more: (&str, &str)) -> Answer {
    let list = ("list", "sort=clicks&next=//example.org");
    session
        .post("selection", &[("code", "a"), ("code", "b/é"), ("action", action), list, more])
        .await
}

async fn three_links() -> (TestApp, Session) {
    let (app, session) = signed_in().await;
    for alias in ["c", "b/é", "a"] {
        app.create(json!({ "custom_alias": alias, "tags": ["Old"] })).await;
    }
    (app, session)
}

async fn each(app: &TestApp, field: &str) -> Value {
    let links = app.get("links").await.json["links"].take();
    links.as_array().unwrap().iter().map(|link| link[field].clone()).collect()
}

#[tokio::test]
async fn ticked_links_are_paused_resumed_and_tagged() {
    let (app, session) = three_links().await;
    let (old, both, new) = (json!(["Old"]), json!(["Old", "new"]), json!(["new"]));
    for (action, tags, field, expected, notice) in [
        ("pause", "", "paused", json!([true, true, false]), "Paused 2 links."),
        ("resume", "", "paused", json!([false, false, false]), "Resumed 2 links."),
        ("tag", "new, OLD", "tags", json!([both, both, old]), "Tagged 2 links."),
        ("untag", " old ", "tags", json!([new, new, old]), "Removed the tag from 2 links."),
    ] {
        let list = format!("?count=2&done={action}&sort=clicks");
        two_of_three(&session, action, ("tags", tags)).await.goes_on_to(&format!("/-/{list}"));
        assert_eq!(each(&app, field).await, expected);
        session.get(&list).await.shows(200, notice);
    }
}

#[tokio::test]
async fn deleting_for_good_asks_first() {
    let (app, session) = three_links().await;
    let ask = async || follow(&session, two_of_three(&session, "erase", ("tags", "")).await).await;
    ask().await.shows(200, "Delete these 2 links");
    app.visit("a").await.leads_to(URL);
    for _press in 0..2 {
        two_of_three(&session, "erase", ("confirmed", "true")).await.expect(303);
        assert_eq!(each(&app, "short_code").await, json!(["c"]));
    }
    session.get("links/a").await.shows(410, "was deleted");
    ask().await.shows(200, "Already deleted");
}

#[tokio::test]
async fn only_the_links_that_changed_are_counted() {
    let (app, session) = three_links().await;
    app.edit("a", json!({ "paused": true, "tags": ["new"] })).await.expect(200);
    let outcome =
        async |action, more| follow(&session, two_of_three(&session, action, more).await).await;
    outcome("pause", ("tags", ""))
        .await
        .shows(200, "Paused 1 link. 1 link had been paused already.");
    outcome("tag", ("tags", "NEW")).await.shows(200, "Tagged 1 link. 1 link had the tag");
    outcome("untag", ("tags", "none")).await.shows(200, "from 0 links. 2 links did not have it.");
    app.delete("links/a").await.expect(204);
    outcome("delete", ("tags", "")).await.shows(200, "Moved 1 link to the bin. 1 link had been");
}

#[tokio::test]
async fn a_link_that_is_refused_is_named_and_does_not_stop_the_rest() {
    let (app, session) = three_links().await;
    let fifty: Vec<_> = (0..50).map(|n| n.to_string()).collect();
    app.edit("a", json!({ "tags": fifty })).await.expect(200);
    let page = two_of_three(&session, "tag", ("tags", "new")).await;
    page.shows(400, "a: A link can have at most 50 tags.");
    page.shows(400, "Tagged 1 link.");
    page.shows(400, "aria-label=\"Select sho.rt/a\" checked");
    assert_eq!(each(&app, "tags").await[1], json!(["Old", "new"]));

    two_of_three(&session, "tag", ("tags", " , ")).await.shows(400, "Type the tag first.");
    session.post("selection", &[("action", "pause")]).await.shows(400, "Tick at least one");
    let too_many = [vec![("code", "c"); 101], vec![("action", "pause")]].concat();
    session.post("selection", &too_many).await.shows(400, "at most 100 links");
}
