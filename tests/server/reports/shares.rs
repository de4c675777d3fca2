use super::*;

const SECRET: &str = "confidential";

/// A client's two links, and one that is not theirs.
async fn agency() -> TestApp {
    let app = TestApp::start().await;
    for (alias, tags) in
        [("flyer", ["Client", SECRET]), ("post", ["Client", "x"]), (SECRET, [SECRET, "x"])]
    {
        let long_url = format!("{URL}?utm_source={alias}");
        app.create(json!({ "custom_alias": alias, "long_url": long_url, "tags": tags, "track_conversions": true })).await;
        let click = token(&app, alias, &format!("https://{alias}.example/")).await;
        app.post("conversions", json!({ "click": click, "event": alias })).await.expect(201);
    }
    app.metric_reaches(STORED, 3).await;
    app
}

/// Returns the id, and the path under the dashboard's root.
async fn share(app: &Caller, fields: Value) -> (String, String) {
    let share = app.post("shares", fields).await.expect(201);
    (share.string("id"), share.string("url").strip_prefix("https://sho.rt/-/").unwrap().into())
}

fn clicks(page: &Answer) -> &str {
    page.between("<dd>", "<").unwrap_or_else(|| panic!("{}", page.text))
}

#[tokio::test]
async fn a_reader_sees_nothing_outside_the_scope_whatever_is_asked_for() {
    let app = agency().await;
    // An administrator's session must not widen it either.
    for reader in [Session::guest(&app), app.admin_session().await] {
        for (subject, own) in
            [(json!({ "tag": "CLIENT" }), "2"), (json!({ "short_code": "flyer" }), "1")]
        {
            let (_, path) = share(&app, subject).await;
            for query in [
                "",
                "owner=all",
                "tag=confidential",
                "tag=",
                "link=confidential",
                "domain=sho.rt",
                "range=all",
            ] {
                let page = reader.get(&format!("{path}?{query}")).await;
                assert_eq!(clicks(&page), own, "{query}");
                assert!(
                    !page.text.contains(SECRET) && !page.text.contains("/-/links/"),
                    "{}",
                    page.text
                );
                let csv = reader.get(&format!("{path}/clicks.csv?{query}")).await.expect(200).text;
                assert!(
                    csv.contains(&format!("total,clicks,{own}")) && !csv.contains(SECRET),
                    "{csv}"
                );
            }
            assert_eq!(clicks(&reader.get(&format!("{path}?utm_source=flyer")).await), "1");
            assert_eq!(clicks(&reader.get(&format!("{path}?utm_source={SECRET}")).await), "0");
            assert!(
                reader
                    .get(&format!("{path}?event={SECRET}"))
                    .await
                    .between("Conversions</dt><dd>", "<")
                    .is_none_or(|count| count == "0")
            );
        }
    }
}

#[tokio::test]
async fn a_password_opens_only_its_own_report_and_guesses_are_limited() {
    let app = agency().await;
    let protected = async || share(&app, json!({ "tag": "client", "password": "sesame" })).await.1;
    let (reader, path, other) = (Session::guest(&app), protected().await, protected().await);
    let locked = reader.get(&path).await;
    assert!(locked.text.contains("needs a password") && !locked.text.contains("Client"));
    reader.get(&format!("{path}/clicks.csv")).await.goes_on_to(&format!("/-/{path}"));
    reader.post_only(&path, &[("password", "Sesame")]).await.faults(
        403,
        "password",
        "not the password",
    );

    let opened = reader.post_only(&format!("{path}?range=7d"), &[("password", "sesame")]).await;
    opened.goes_on_to(&format!("/-/{path}?range=7d"));
    assert!(opened.header("set-cookie").contains(&format!("Path=/-/{path};")));
    assert_eq!(clicks(&reader.get(&path).await), "2");
    reader.get(&other).await.shows(200, "needs a password");
    for status in [403, 403, 403, 403, 403, 429] {
        reader.post_only(&other, &[("password", "guess")]).await.expect(status);
    }
}

#[tokio::test]
async fn a_report_ends_when_it_is_revoked_expires_or_loses_its_subject() {
    let app = agency().await;
    let reader = Session::guest(&app);
    let has_ended = async |path: &str| reader.get(path).await.shows(404, "no longer shared");

    let (id, path) = share(&app, json!({ "short_code": "flyer" })).await;
    app.delete(&format!("shares/{id}")).await.expect(204);
    has_ended(&path).await;
    let (_, path) =
        share(&app, json!({ "tag": "client", "expires_at": "2030-01-01T01:00:00Z" })).await;
    reader.get(&path).await.expect(200);
    app.clock.advance(HOUR);
    has_ended(&path).await;
    let actions = app.get("audit?action=share").await.each("events", "action");
    assert_eq!(actions, ["share.created", "share.revoked", "share.created"]);

    let ((_, of_link), (_, of_tag)) = (
        share(&app, json!({ "short_code": "post" })).await,
        share(&app, json!({ "tag": "client" })).await,
    );
    app.edit("post", json!({ "owner_id": app.add_workspace("Team").await })).await.expect(200);
    has_ended(&of_link).await;
    app.patch("tags/client", json!({ "name": "Renamed" })).await.expect(200);
    reader.get(&of_tag).await.shows(200, "Links tagged Renamed");
    assert_eq!(clicks(&reader.get(&of_tag).await), "1");
    app.patch("tags/renamed", json!({ "name": SECRET })).await.expect(200);
    has_ended(&of_tag).await;
    // The name of a tag that has vanished is used again, first on a new link and then by a renaming.
    let code = app.create(json!({ "tags": ["autumn"] })).await;
    let (_, of_tag) = share(&app, json!({ "tag": "autumn" })).await;
    app.delete(&format!("links/{code}")).await.expect(204);
    app.clock.advance(HOUR);
    let code = app.create(json!({ "tags": ["autumn"] })).await;
    has_ended(&of_tag).await;
    app.edit(&code, json!({ "tags": [] })).await.expect(200);
    app.edit("flyer", json!({ "tags": [SECRET, "older"] })).await.expect(200);
    app.patch("tags/older", json!({ "name": "Autumn" })).await.expect(200);
    has_ended(&of_tag).await;

    let (_, of_tag) = share(&app, json!({ "tag": "x" })).await;
    let merge = [("tag", "617574756d6e"), ("name", "X")];
    app.admin_session().await.post("tags", &merge).await.shows(200, "Its readers will see");
    app.delete("tags/x").await;
    has_ended(&of_tag).await;

    for (fields, status) in [
        (json!({}), 400),
        (json!({ "tag": SECRET, "short_code": "flyer" }), 400),
        (json!({ "tag": "unused" }), 404),
        (json!({ "tag": SECRET, "expires_at": "2029-01-01T00:00:00Z" }), 400),
        (json!({ "tag": SECRET, "password": "" }), 400),
    ] {
        app.post("shares", fields).await.expect(status);
    }
}
