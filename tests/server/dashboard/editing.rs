use std::collections::BTreeMap;

use super::*;

/// Sends the form that `page` has, with some fields typed over.
async fn save(session: &Session, page: &Answer, typed: &[(&str, &str)]) -> Answer {
    let (version, drawn) = (hidden(page, "version"), hidden(page, "drawn"));
    let shown: BTreeMap<String, String> = serde_json::from_str(&drawn).unwrap();
    let mut fields: BTreeMap<_, _> = shown.iter().map(|(k, v)| (k.as_str(), v.as_str())).collect();
    fields.extend([("version", version.as_str()), ("drawn", &drawn)]);
    fields.extend(typed.iter().copied());
    session.post("links/menu", &fields.into_iter().collect::<Vec<_>>()).await
}

async fn menu() -> (TestApp, Session, Answer) {
    let (app, session) = signed_in().await;
    move_to(&session, "Europe/Berlin");
    let link = json!({ "custom_alias": "menu", "title": "Two\nlines", "tags": ["a, b", "c"],
                       "expires_at": "2031-10-26T01:30:45.5Z" });
    app.create(link).await;
    let page = session.get("links/menu").await.expect(200);
    (app, session, page)
}

#[tokio::test]
async fn saving_changes_only_what_was_typed() {
    let (app, session, page) = menu().await;
    page.shows(200, "value=\"2031-10-26\" id=\"expires_at\"");
    page.shows(200, "value=\"02:30\" id=\"expires_at_time\"");
    for _press in 0..2 {
        let saved = save(&session, &page, &[("long_url", OTHER_URL), ("paused", "true")]).await;
        saved.goes_on_to("/-/links/menu?done=save");
    }
    let changes = app.get("links/menu/history").await.json["changes"].take();
    let fields = json!({ "long_url": { "from": URL, "to": OTHER_URL },
                         "paused": { "from": false, "to": true } });
    assert_eq!((&changes[0]["fields"], &changes[1]), (&fields, &Value::Null));

    let page = session.get("links/menu?done=save").await;
    page.shows(200, "Saved.");
    let emptied = ["title", "tags", "expires_at", "paused"].map(|name| (name, ""));
    save(&session, &page, &emptied).await.expect(303);
    let link = app.get("links/menu").await.json;
    let found = emptied.map(|(name, _)| link[name].clone());
    assert_eq!(found, [Value::Null, json!([]), Value::Null, json!(false)]);
}

#[tokio::test]
async fn a_wrong_field_saves_nothing_and_keeps_the_input() {
    let (app, session, page) = menu().await;
    let page = save(&session, &page, &[("long_url", "nowhere"), ("title", "Kept")]).await;
    page.faults(400, "long_url", "not a web address");
    page.shows(400, "value=\"nowhere\"");
    page.shows(400, "value=\"Kept\"");
    assert_eq!(app.get("links/menu").await.header("etag"), "\"1\"");
}

#[tokio::test]
async fn an_edit_from_elsewhere_is_not_overwritten() {
    let (app, session, stale) = menu().await;
    app.edit("menu", json!({ "long_url": OTHER_URL })).await.expect(200);
    let wrong = save(&session, &stale, &[("expires_at", "soon")]).await;
    wrong.shows(400, "changed while you had it open");

    let page = save(&session, &stale, &[("title", "Mine")]).await;
    page.shows(412, "changed while you had it open");
    page.shows(412, "value=\"Mine\"");
    page.shows(412, &format!("value=\"{OTHER_URL}\" id=\"long_url\""));
    assert_eq!(app.get("links/menu").await.json["title"], "Two\nlines");

    save(&session, &page, &[("title", "Mine")]).await.expect(303);
    let link = app.get("links/menu").await;
    assert_eq!([link.string("title"), link.string("long_url")], ["Mine", OTHER_URL]);
}

#[tokio::test]
async fn the_history_leads_back_to_an_earlier_destination() {
    let (app, session, _) = menu().await;
    app.edit("menu", json!({ "long_url": OTHER_URL, "expires_at": null })).await.expect(200);
    let page = session.get("links/menu").await;
    page.shows(200, "1 Jan 2030, 01:00<br>by <bdi>you<");
    page.shows(200, "<bdi>26 Oct 2031, 02:30</bdi>");
    let ways_back = |page| all_between(page, "name=\"long_url\" value=\"", "\"");
    assert_eq!(ways_back(&page), [URL]);

    let restore = async |version| {
        session.post("links/menu/destination", &[("version", version), ("long_url", URL)]).await
    };
    restore("1").await.shows(412, "changed while you had it open");
    app.visit("menu").await.leads_to(OTHER_URL);
    restore("2").await.expect(303);
    app.visit("menu").await.leads_to(URL);
    let page = session.get("links/menu").await;
    assert_eq!(ways_back(&page), [OTHER_URL]);

    for number in 0..20 {
        app.edit("menu", json!({ "title": number.to_string() })).await.expect(200);
    }
    session.get("links/menu").await.shows(200, "href=\"/-/links/menu?history=4#history\"");
    assert_eq!(ways_back(&session.get("links/menu?history=4").await), [OTHER_URL]);
}

#[tokio::test]
async fn the_qr_code_is_the_apis_and_downloads_under_the_links_name() {
    let (app, session) = signed_in().await;
    app.create(json!({ "custom_alias": "é/qr.svg" })).await;
    for file in ["qr.svg", "qr.png"] {
        let path = format!("links/é%2Fqr.svg/{file}?size=300&margin=1&error_correction=H");
        let download = session.get(&path).await.expect(200);
        assert_eq!(download.text, app.get(&path).await.text);
        let name = format!("attachment; filename*=UTF-8''%C3%A9%2Dqr%2Esvg-{file}");
        assert_eq!(download.header("content-disposition"), name);
    }
    session.get("links/é%2Fqr.svg/qr.png?size=1").await.shows(400, "from 64 to 4096");
}
