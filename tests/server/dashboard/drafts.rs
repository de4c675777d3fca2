//! Forms that arrive without a session, or at the wrong address.

use super::*;

fn query_of(answer: &Answer) -> String {
    answer.header("location").strip_prefix("/-/").unwrap().to_owned()
}

#[tokio::test]
async fn an_edit_outlasts_its_session_for_its_author_alone() {
    let (app, session) = signed_in().await;
    app.create(json!({ "custom_alias": "menu" })).await;
    let form = form_with(&session.get("links/menu").await, ">Save<");
    let typed = [("long_url", OTHER_URL), ("title", "<b>Kept"), ("redirect_status", "302")];
    app.clock.advance(31 * DAY);
    let page = session.get(&query_of(&send(&session, "links/menu", &form, &typed).await)).await;
    page.shows(200, "It is kept");
    app.visit("menu").await.leads_to(URL);

    let next = hidden(&page, "next");
    app.add_user("other@example.com", "admin").await;
    let other = app.session_of("other@example.com").await;
    other.get(&next[1..]).await.shows(404, "only for the account");

    let login = [("email", ADMIN_EMAIL), ("password", PASSWORD)];
    let draft =
        follow(&session, send(&session, "sign-in", &form_with(&page, "Sign in"), &login).await)
            .await;
    draft.shows(200, "<bdi>&#60;b&#62;Kept</bdi>");
    draft.shows(200, "edit the link menu");
    send(&session, "links/menu", &form_with(&draft, "Send it"), &[])
        .await
        .goes_on_to("/-/links/menu?done=save");
    let link = app.get("links/menu").await;
    assert_eq!([link.string("long_url"), link.string("title")], [OTHER_URL, "<b>Kept"]);
    session.get(&next[1..]).await.shows(404, "sent or discarded");

    // This tab was loaded under the earlier session.
    let stale = send(&session, "links/menu", &form, &[("title", "From a tab")]).await;
    let page = query_of(&stale);
    let draft = session.get(&page).await;
    draft.shows(200, "From a tab");
    send(&session, &page, &form_with(&draft, "id=\"discard\""), &[]).await.goes_on_to("/-/");
    session.get(&page).await.expect(404);

    let page = query_of(&send(&session, "links/menu", &form, &[("title", "Late")]).await);
    app.clock.advance(2 * HOUR);
    session.get(&page).await.shows(404, "60 minutes");
}

#[tokio::test]
async fn a_password_a_removal_or_a_strangers_text_is_never_kept() {
    let (app, session) = signed_in().await;
    let mut form = form_with(&session.get("account").await, "Change the password");
    app.clock.advance(31 * DAY);
    let typed = [("current_password", PASSWORD), ("new_password", PASSWORD)];
    let answer = send(&session, "account/password", &form, &typed).await;
    answer.goes_on_to("/-/sign-in?ended=true&next=%2Faccount%2Fpassword");
    follow(&session, answer).await.shows(200, "Sign in, and then try again.");

    let removal = format!("users/{}/remove", app.get("me").await.string("id"));
    let answer = send(&session, &removal, &form, &[("links", "delete")]).await;
    assert!(answer.header("location").ends_with("%2Fremove"), "a removal is chosen again");

    let (_, author) = form.iter_mut().find(|(name, _)| name == "form_author").unwrap();
    *author = format!("{}.{}", app.get("me").await.string("id"), "0".repeat(16));
    send(&session, "users", &form, &[("email", "a@example.com")]).await.goes_on_to("/-/sign-in");
}

#[tokio::test]
async fn opening_a_forms_address_leads_to_its_page() {
    let (app, session) = signed_in().await;
    app.create(json!({ "custom_alias": "a/b" })).await;
    let user = format!("users/{}", app.get("me").await.string("id"));
    for (address, page) in [
        ("selection", ""),
        ("sign-out", ""),
        ("account/password", "account"),
        ("keys/1/revoke", "keys"),
        ("links/a%2Fb/destination", "links/a%2Fb"),
        (&format!("{user}/invitation"), &user),
        (&format!("{user}/remove"), "users"),
        ("domains/sho.rt", "domains"),
        ("domains/sho.rt/remove", "domains"),
        ("moderation/blocklist/1/remove", "moderation/blocklist"),
        ("moderation/blocklist/release", "moderation/blocklist"),
    ] {
        session.get(address).await.goes_on_to(&format!("/-/{page}"));
        session.get(page).await.expect(200);
    }
}

#[tokio::test]
async fn the_public_form_makes_a_signed_in_users_link_theirs() {
    let app = TestApp::with(|setup| setup.config.anonymous = true).await;
    let mut session = app.admin_session().await;
    let form = form_with(&app.visit("").await, "Shorten");
    session.headers = vec![("origin", "http://neighbour.sho.rt".into())];
    send(&session, "shorten", &form, &[("long_url", OTHER_URL)]).await.shows(200, "Press Shorten");
    session.headers = vec![("origin", app.base.clone())];
    follow(&session, send(&session, "shorten", &form, &[("long_url", URL)]).await)
        .await
        .shows(200, "Your short link");
    assert_eq!(app.get("links").await.each("links", "long_url"), [URL]);
    assert_eq!(app.get("links?owner=anonymous").await.json["links"], json!([]));
}
