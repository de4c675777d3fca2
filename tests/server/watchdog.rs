//! The watchdog, against sites on loopback and with a stand-in resolver.

mod fetching;
mod health;
mod scanning;

use std::{io, sync::Arc};

use hopwell_testkit::Site;

use crate::support::*;

/// Each name that starts with `site` is on 127.0.0.1, which is the only address that may be reached.
fn watching(setup: &mut Setup) {
    let look_up = |name: &str| match name.split('.').next().unwrap() {
        "refused" => Ok(vec![[127, 0, 0, 2].into()]),
        "unanswered" => Err(io::Error::other("no resolver answers")),
        name => Ok(Vec::from_iter(name.starts_with("site").then_some([127, 0, 0, 1].into()))),
    };
    let allowed = vec!["127.0.0.1/32".parse().unwrap()];
    setup.config.outbound = Arc::new(hopwell_outbound::Client::new(allowed, Arc::new(look_up)));
    setup.watch_destinations();
}

async fn start() -> (TestApp, Site) {
    (TestApp::with(watching).await, Site::start().await)
}

/// Creates a link, and returns it once its first check is done.
async fn checked(app: &Caller, fields: Value) -> Value {
    let path = format!("links/{}", app.create(fields).await);
    let is_done =
        |link: &Value| link["health"]["state"] != "unknown" || link["status"] == "quarantined";
    eventually("the link is checked", async || is_done(&app.get(&path).await.json)).await;
    app.get(&path).await.json
}

fn code(link: &Value) -> &str {
    link["short_code"].as_str().unwrap()
}

async fn check(app: &Caller, code: &str) -> Value {
    app.post(&format!("links/{code}/check"), json!({})).await.expect(200).json
}

#[track_caller]
fn assert_health(link: &Value, state: &str, cause: &str) {
    let health = &link["health"];
    assert!(
        health["state"] == state && health["detail"].as_str().unwrap().contains(cause),
        "{link}"
    );
}

#[tokio::test]
async fn nothing_is_fetched_until_it_is_turned_on() {
    let (app, site) = (TestApp::with(Setup::allow_loopback).await, Site::start().await);
    let link =
        app.try_create(json!({ "long_url": site.html("/", "<title>Old</title>") })).await.json;
    assert_eq!(link["health"], json!({ "state": "unknown", "checked_at": null, "detail": null }));
    let path = format!("links/{}", code(&link));
    app.post(&format!("{path}/check"), json!({})).await.is_problem(
        409,
        "fetching_off",
        "fetch_destinations",
    );
    app.admin_session().await.get("watchdog").await.shows(200, "What it will contact");
    let app = app.restart(Setup::allow_loopback).await;
    assert_eq!(site.requests("/"), [""; 0]);

    let app = app.restart(watching).await;
    eventually("the schedule finds the link", async || {
        app.get(&path).await.json["health"]["state"] == "ok"
    })
    .await;
    assert_eq!(app.get(&path).await.json["title"], Value::Null);
}

#[tokio::test]
async fn a_new_link_gets_its_pages_icon_and_title_but_a_typed_title_stays() {
    let (app, site) = start().await;
    site.put("/icon.png", 200, "", png(64, 64));
    let page = site.html("/page", "<title>Spring &amp; sale</title><link rel=icon href=icon.png>");
    let link = checked(&app, json!({ "long_url": site.redirect("/old", "/page") })).await;
    assert_eq!(link["title"], "Spring & sale");
    let icon = app.anonymous(
        Method::GET,
        link["icon_url"].as_str().unwrap().strip_prefix("https://sho.rt/").unwrap(),
    );
    let icon = image::load_from_memory(&icon.send().await.unwrap().bytes().await.unwrap()).unwrap();
    assert_eq!((icon.width(), icon.height()), (32, 32));
    let request = site.requests("/page").remove(0).to_lowercase();
    assert!(request.contains("user-agent: hopwell/") && !request.contains("cookie"), "{request}");

    // The form was drawn before the title arrived.
    let (session, path) = (app.admin_session().await, format!("links/{}", code(&link)));
    session.post(&path, &[("version", "1"), ("drawn", "{}"), ("tags", "new")]).await.expect(303);
    app.edit(code(&link), json!({ "url": site.html("/next", "<title>Summer</title>") })).await;
    eventually("the title follows the destination", async || {
        app.get(&path).await.json["title"] == "Summer"
    })
    .await;
    let copy = session.get(&format!("?duplicate={}", code(&link))).await.expect(200);
    assert!(copy.text.contains("/next\"") && !copy.text.contains("value=\"Summer\""));
    app.edit(code(&link), json!({ "title": null })).await;
    assert_eq!(check(&app, code(&link)).await["title"], Value::Null);
    assert_eq!(checked(&app, json!({ "long_url": page, "title": "Mine" })).await["title"], "Mine");
}

#[tokio::test]
async fn the_builder_shows_a_pages_own_card() {
    let (app, site) = start().await;
    site.put("/card.png", 200, "", png(1_200, 630));
    let page = site.html("/", "<title>Plain</title><meta property=og:title content=Card><meta property=og:image content=card.png>");
    let session = app.admin_session().await;
    let card = session.post("builder/page", &[("long_url", &page)]).await.expect(200);
    assert_eq!(card.json["title"], "Card");
    assert!(card.string("image").starts_with("data:image/jpeg;base64,"));
    let refused =
        session.post("builder/page", &[("long_url", "http://refused.example.org/")]).await;
    assert!(refused.string("description").contains("outbound_allow"));
}
