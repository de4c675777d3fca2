//! Sessions and their cookies.

use std::fs;

use crate::support::*;

#[tokio::test]
async fn signing_in_leads_back_to_the_page_that_was_asked_for() {
    let app = TestApp::start().await;
    app.admin_session().await;
    let guest = Session::guest(&app);
    guest.get("account?a=b%26c").await.goes_on_to("/-/sign-in?next=%2Faccount%3Fa%3Db%2526c");
    let page = guest.get("sign-in?next=%2Faccount%3Fa%3Db%2526c").await;
    let next = page.between("name=\"next\" value=\"", "\"").unwrap();
    let fields = [("email", " Admin@Example.com "), ("password", PASSWORD), ("next", next)];
    guest.post("sign-in", &fields).await.goes_on_to("/-/account?a=b%26c");
    guest.get("account").await.shows(200, ADMIN_EMAIL);
}

#[tokio::test]
async fn signing_in_never_leads_out_of_the_dashboard() {
    let app = TestApp::start().await;
    let admin = app.admin_session().await;
    for (next, location) in [
        ("https://example.org/", "/-/"),
        ("//example.org/", "/-//example.org/"),
        ("/../a-short-link", "/-/"),
        ("/keys/%2E./.%2e/a-short-link", "/-/"),
        ("/..\\a-short-link", "/-/"),
        ("/.\t./a-short-link", "/-/"),
        ("/..?a", "/-/"),
        ("/keys\r\nx: y", "/-/"),
        ("/?q=/../", "/-/?q=/../"),
    ] {
        let query = serde_urlencoded::to_string([("next", next)]).unwrap();
        admin.get(&format!("sign-in?{query}")).await.goes_on_to(location);
        let guest = Session::guest(&app);
        guest.get("sign-in").await;
        let fields = [("email", ADMIN_EMAIL), ("password", PASSWORD), ("next", next)];
        guest.post("sign-in", &fields).await.goes_on_to(location);
    }
}

#[tokio::test]
async fn a_refusal_does_not_tell_who_has_an_account() {
    let app = TestApp::start().await;
    app.admin_session().await;
    app.add_user("no-password@example.com", "member").await;
    let guest = Session::guest(&app);
    let wrong = guest.sign_in(ADMIN_EMAIL, "not the password").await;
    wrong.faults(403, "password", "address or the password is wrong");
    assert!(wrong.text.contains(ADMIN_EMAIL) && !wrong.text.contains("not the password"));
    let without_id =
        |page: &Answer| page.text.replace(page.between("form_id\" value=\"", "\"").unwrap(), "");
    for email in ["nobody@example.com", "no-password@example.com", "no address"] {
        let refusal = guest.sign_in(email, PASSWORD).await.expect(403);
        assert_eq!(without_id(&refusal).replace(email, ADMIN_EMAIL), without_id(&wrong));
    }
    assert!(!guest.is_signed_in().await);
}

#[tokio::test]
async fn cookies_are_guarded_and_keep_to_the_dashboard() {
    for (public_url, root, secure) in
        [("http://sho.rt", "/-/", ""), ("https://example.com/go/to", "/go/to/-/", "; Secure")]
    {
        let app =
            TestApp::with(|setup| setup.config.public_url = public_url.parse().unwrap()).await;
        app.admin_session().await;
        let guest = Session::guest(&app);
        let (form, entry) =
            (guest.get("sign-in").await, guest.sign_in(ADMIN_EMAIL, PASSWORD).await);
        form.shows(200, &format!("action=\"{root}sign-in\""));
        entry.goes_on_to(root);
        guest.get("account").await;
        let exit = guest.post("sign-out", &[]).await;
        exit.goes_on_to(&format!("{root}sign-in"));

        let cookies: Vec<_> = ([&form, &entry, &exit].into_iter())
            .flat_map(|answer| answer.headers.get_all("set-cookie"))
            .map(|cookie| cookie.to_str().unwrap().split_once("; ").unwrap().1)
            .collect();
        let expected = [365, 30, 365, 0].map(|days| {
            format!("Path={root}; Max-Age={}; HttpOnly; SameSite=Lax{secure}", days * 86_400)
        });
        assert_eq!(cookies, expected);
    }
}

#[tokio::test]
async fn signing_out_voids_the_cookie_on_every_node_and_no_other_session() {
    let app = TestApp::start().await;
    let (one, other) = (app.admin_session().await, app.admin_session().await);
    let second_node = app.second_node().await;
    let copy = Session::guest(&second_node);
    *copy.cookies.lock().unwrap() = one.cookies.lock().unwrap().clone();
    assert!(copy.is_signed_in().await);
    one.get("sign-out").await.goes_on_to("/-/");
    assert!(one.is_signed_in().await);
    one.post("sign-out", &[]).await.goes_on_to("/-/sign-in");
    assert_eq!((copy.is_signed_in().await, other.is_signed_in().await), (false, true));
}

#[tokio::test]
async fn a_session_outlives_a_restart_but_not_thirty_days() {
    let app = TestApp::start().await;
    let cookies = app.admin_session().await.cookies;
    let app = app.restart(|_| {}).await;
    let mut admin = Session::guest(&app);
    admin.cookies = cookies;
    app.clock.advance(30 * DAY - SECOND);
    assert!(admin.is_signed_in().await);
    app.clock.advance(SECOND);
    assert!(!admin.is_signed_in().await);

    let app = app.after_the_erasure_delay(|_| {}).await;
    let db = rusqlite::Connection::open(app.dir.path().join("hopwell.db")).unwrap();
    let sessions = || db.query_one("SELECT count(*) FROM sessions", [], |row| row.get(0));
    eventually("the session is swept", async || sessions() == Ok(0)).await;
}

#[tokio::test]
async fn the_twenty_first_session_ends_the_oldest() {
    let app = TestApp::start().await;
    let mut sessions = Vec::new();
    for _ in 0..21 {
        sessions.push(app.admin_session().await);
        app.clock.advance(SECOND);
    }
    assert_eq!((sessions[0].is_signed_in().await, sessions[1].is_signed_in().await), (false, true));
}

#[tokio::test]
async fn neither_a_password_nor_a_cookie_is_stored() {
    let app = TestApp::start().await;
    let cookies = app.admin_session().await.cookies.into_inner().unwrap();
    let files = ["hopwell.db", "hopwell.db-wal"].map(|file| fs::read(app.dir.path().join(file)));
    let stored = String::from_utf8_lossy(&files.map(Result::unwrap).concat()).into_owned();
    assert!(stored.contains("$argon2id$") && !stored.contains(PASSWORD));
    assert_eq!(cookies.values().filter(|token| !stored.contains(*token)).count(), 3);
}

#[tokio::test]
async fn a_cookie_does_not_open_the_api_nor_a_key_the_dashboard() {
    let app = TestApp::start().await;
    let admin = app.admin_session().await;
    for path in ["api/v1/me", "-/metrics"] {
        let request = app.anonymous(Method::GET, path).header("cookie", admin.cookie_header());
        Answer::to(request).await.is_problem(401, "unauthorized", "API key");
    }
    let session = admin.cookies.lock().unwrap()["hopwell_session"].clone();
    app.with_key(&session).get("me").await.expect(401);
    let mut guest = Session::guest(&app);
    guest.headers.push(("authorization", format!("Bearer {ADMIN_KEY}")));
    assert!(!guest.is_signed_in().await);
}

#[tokio::test]
async fn a_new_password_needs_the_old_one_and_signs_out_everywhere_else() {
    let app = TestApp::start().await;
    let (here, elsewhere) = (app.admin_session().await, app.admin_session().await);
    let copy = Session::guest(&app);
    *copy.cookies.lock().unwrap() = here.cookies.lock().unwrap().clone();
    let change = async |old, new| {
        here.post("account/password", &[("current_password", old), ("new_password", new)]).await
    };
    change("a wrong guess", "a new password").await.faults(403, "current_password", "wrong");
    change(PASSWORD, "short").await.faults(400, "new_password", "10 to 256 characters");
    assert!(elsewhere.is_signed_in().await);

    change(PASSWORD, "a new password").await.goes_on_to("/-/account?changed=password");
    assert!(here.is_signed_in().await);
    assert_eq!((elsewhere.is_signed_in().await, copy.is_signed_in().await), (false, false));
    elsewhere.sign_in(ADMIN_EMAIL, PASSWORD).await.expect(403);
    elsewhere.sign_in(ADMIN_EMAIL, "a new password").await.expect(303);
    app.get("me").await.expect(200);
}

#[tokio::test]
async fn a_new_address_needs_the_password_and_must_be_free() {
    let app = TestApp::start().await;
    app.add_user("taken@example.com", "member").await;
    let admin = app.admin_session().await;
    let change = async |email, password| {
        admin.post("account/email", &[("email", email), ("current_password", password)]).await
    };
    let refusal = change("new@example.com", "a wrong guess").await;
    refusal.faults(403, "email-current_password", "wrong");
    refusal.shows(403, "value=\"new@example.com\"");
    change("no address", PASSWORD).await.faults(400, "email", "name@example.com");
    change("Taken@example.com", PASSWORD).await.faults(409, "email", "exists already");
    change("new@example.com", PASSWORD).await.goes_on_to("/-/account?changed=email");
    Session::guest(&app).sign_in(ADMIN_EMAIL, PASSWORD).await.expect(403);
    Session::signed_in(&app, "new@example.com").await;
}

#[tokio::test]
async fn a_stranger_cannot_send_a_large_form() {
    let app = TestApp::start().await;
    Session::guest(&app).sign_in(ADMIN_EMAIL, &"x".repeat(20_000)).await.shows(413, "16384 bytes");
}
