//! The abuse report form and the moderators' pages.

use super::*;

/// A member's link to [`BAD_URL`] that has been reported, the member's id, and an administrator.
async fn reported() -> (TestApp, String, String, Session) {
    let app = TestApp::start().await;
    let (id, member) = app.add_user("member@example.com", "member").await;
    let code = member.link_to("https://www.bad.example/login").await;
    let (guest, short_url) = (Session::guest(&app), format!(" sho.rt/{code} "));
    let fields = [("short_url", short_url.as_str()), ("reason", "<script>\r\nfake bank")];
    guest.post_only("report", &fields).await.goes_on_to("/-/report?done=report");
    let admin = app.admin_session().await;
    (app, code, id, admin)
}

async fn act(admin: &Session, action: &str, fields: &[(&str, &str)]) {
    let fields = [fields, &[("action", action), ("back", "/moderation"), ("version", "")]].concat();
    admin.post("moderation", &fields).await.goes_on_to(&format!("/-/moderation?done={action}"));
    admin.get(&format!("moderation?done={action}")).await.shows(200, "notice good");
}

#[tokio::test]
async fn the_queue_shows_what_was_reported_even_if_the_owner_covers_it_up() {
    let (app, code, id, admin) = reported().await;
    app.edit(&code, json!({ "url": URL })).await.expect(200);
    let queue = admin.get("moderation").await;
    for text in [
        "&#60;script&#62;",
        "www.bad.example/login",
        "Earlier, with 1 report",
        "Now, with 0 reports",
        "Block example.com",
        "Block bad.example",
    ] {
        queue.shows(200, text);
    }
    app.delete(&format!("links/{code}")).await.expect(204);
    admin.get("moderation").await.shows(200, "Deleted");
    act(&admin, "uphold", &[("code", &code)]).await;
    admin.get("moderation").await.shows(200, "No open reports");
    for page in ["moderation/accounts".to_owned(), format!("users/{id}")] {
        admin.get(&page).await.shows(200, "30 for 1 link blocked after reports");
    }
    app.session_of("member@example.com").await.get("account").await.shows(200, "is limited");
}

#[tokio::test]
async fn blocking_the_host_takes_down_every_link_to_it() {
    let (app, code, _, admin) = reported().await;
    let other = app.link_to("http://cdn.bad.example/").await;
    act(&admin, "uphold_and_block_host", &[("code", &code), ("host", "bad.example")]).await;
    app.comes_to_answer(&other, 451).await;
    app.try_link_to(BAD_URL).await.expect(400);
    admin.get("moderation/blocklist").await.shows(200, &format!("Reports of /{code}"));
    admin.get("moderation/links?show=blocked").await.shows(200, &code);
    admin.get("moderation/links?show=quarantined").await.shows(200, &other);
    admin.get("moderation/links?show=review").await.shows(200, "No link is held for review");
    admin.get(&format!("links/{other}")).await.shows(200, "by <bdi>Hopwell</bdi>");
    act(&admin, "release", &[("code", &other)]).await;
    app.visit(&other).await.expect(302);
}

#[tokio::test]
async fn the_account_can_be_suspended_or_the_reports_dismissed() {
    let (app, code, id, admin) = reported().await;
    act(&admin, "dismiss", &[("code", &code)]).await;
    app.visit(&code).await.expect(302);
    admin.get("moderation").await.shows(200, "No open reports");
    act(&admin, "uphold_and_suspend", &[("code", &code), ("user", &id)]).await;
    admin.get("users").await.shows(200, "Suspended");
    admin.post(&format!("users/{id}/role"), &[("role", "admin")]).await.faults(400, "role", "susp");
    act(&admin, "reinstate", &[("user", &id)]).await;
    assert_eq!(app.restrictions(&code).await, ["blocked"]);
}

#[tokio::test]
async fn a_member_can_neither_see_nor_use_these_pages() {
    let (app, code, id, _) = reported().await;
    app.block(&code).await.expect(204);
    let member = app.session_of("member@example.com").await;
    for page in ["", "/links", "/blocklist", "/accounts"] {
        member.get(&format!("moderation{page}")).await.expect(403);
    }
    let actions = "block release dismiss uphold uphold_and_block_host uphold_and_suspend suspend \
                   reinstate clear_score";
    for action in actions.split(' ') {
        let about = [("code", code.as_str()), ("user", &id), ("host", "example.com")];
        let fields = [&about[..], &[("action", action), ("back", "/")]].concat();
        member.post("moderation", &fields).await.shows(403, "administrator");
    }
    member.post("moderation/blocklist", &[("entry", "example.com")]).await.expect(403);
    let own = member.get(&format!("links/{code}")).await;
    own.shows(200, "Blocked by an administrator.");
    assert!(!own.text.contains("/-/moderation"));
}

#[tokio::test]
async fn forms_come_back_with_what_was_typed() {
    let (app, _, _, admin) = reported().await;
    let guest = Session::guest(&app);
    guest.get("report?short_url=%22%3E").await.shows(200, "value=\"&#34;&#62;\"");
    let refused = guest.post_only("report", &[("short_url", URL), ("reason", "My words")]).await;
    refused.faults(400, "short_url", "https://sho.rt/");
    refused.shows(400, ">My words</textarea>");
    let refused = admin.post("moderation/blocklist", &[("entry", "com"), ("reason", "Why")]).await;
    refused.faults(400, "entry", "Give a host");
    refused.shows(400, "value=\"Why\"");
    admin.post("moderation/blocklist", &[("entry", "bad.example")]).await.expect(303);
    admin.post("", &[("long_url", BAD_URL)]).await.faults(400, "long_url", "blocklist");
}

#[tokio::test]
async fn a_destination_that_was_swapped_after_the_look_is_not_approved() {
    let (app, code, _, admin) = reported().await;
    let queue = admin.get("moderation").await;
    let seen = queue.text.rsplit("name=\"version\" value=\"").next().unwrap().split('"').next();
    app.edit(&code, json!({ "url": OTHER_URL })).await.expect(200);
    for (action, route) in [("dismiss", "reports"), ("release", "block")] {
        let fields =
            [("action", action), ("back", "/"), ("code", &code), ("version", seen.unwrap())];
        admin.post("moderation", &fields).await.shows(412, "has changed");
        let request = app.api(Method::DELETE, &format!("links/{code}/{route}"));
        Answer::to(request.header("if-match", "\"1\"")).await.expect(412);
    }
    assert_eq!(app.get("reports").await.each("reports", "short_code"), [code]);
}
