//! No dashboard route accepts a cross-site form, or serves a visitor who is not signed in.

use crate::support::*;

/// The routes are read from the router's source, so that a new one is covered without being listed.
const ROUTER: &str = include_str!("../../crates/web/src/dashboard.rs");
const FOR_GUESTS: [&str; 7] =
    ["sign-in", "welcome/", "two-factor", "forgot-password", "oidc/", "enter/", "private/"];
const OPEN_TO_ALL: [&str; 4] = ["api", "assets/", "icons/", "images/"];

/// The paths that take a method, with a real link's code or a real user's id for each parameter.
async fn routes(app: &TestApp, method: &str) -> Vec<String> {
    assert!(!ROUTER.contains(".merge(") && !ROUTER.contains(".nest("), "some routes are elsewhere");
    let (id, code) = (app.get("me").await.string("id"), app.create(json!({})).await);
    let fill = |segment| match segment {
        "{id}" | "{user_id}" => id.as_str(),
        "{host}" => "sho.rt",
        _ if str::starts_with(segment, '{') => &code,
        _ => segment,
    };
    (ROUTER.split(".route(").skip(1))
        .filter(|route| route.contains(&format!("{method}(")))
        .map(|route| route.split('"').nth(1).unwrap().strip_prefix("/-/").unwrap())
        .map(|path| path.split('/').map(fill).collect::<Vec<_>>().join("/"))
        .collect()
}

#[tokio::test]
async fn every_form_needs_its_own_token_and_must_come_from_this_site() {
    let app = TestApp::start().await;
    let (mut admin, stranger) = (app.admin_session().await, Session::guest(&app));
    stranger.get("sign-in").await;
    let tokens = [&stranger, &app.admin_session().await].map(|s| s.csrf.lock().unwrap().clone());
    let paths = routes(&app, "post").await;
    assert!(paths.len() >= 11, "{paths:?}");
    // A script's upload is refused in JSON, and a form with a page.
    let is_refused = |answer: Answer, cause| {
        assert!(answer.status == 403 && answer.text.contains(cause), "{}", answer.text)
    };
    for path in &paths {
        is_refused(admin.post_only(path, &[]).await, "out of date");
        for token in ["", &tokens[0], &tokens[1]] {
            is_refused(admin.post_only(path, &[("csrf", token)]).await, "out of date");
        }
        for site in ["cross-site", "same-site"] {
            admin.headers = vec![("sec-fetch-site", site.into())];
            is_refused(admin.post(path, &[]).await, "from another site");
        }
        admin.headers.clear();
    }
    assert!(admin.is_signed_in().await);
}

#[tokio::test]
async fn a_planted_guest_cookie_does_not_vouch_for_a_signed_in_form() {
    let app = TestApp::start().await;
    let (admin, stranger) = (app.admin_session().await, Session::guest(&app));
    stranger.get("sign-in").await;
    admin.cookies.lock().unwrap().extend(stranger.cookies.into_inner().unwrap());
    let csrf = stranger.csrf.into_inner().unwrap();
    admin.post_only("sign-out", &[("csrf", &csrf)]).await.shows(403, "out of date");
}

#[tokio::test]
async fn a_guest_is_sent_to_sign_in_from_every_other_route() {
    let app = TestApp::start().await;
    let guest = Session::guest(&app);
    guest.get("sign-in").await;
    for method in ["get", "post"] {
        for path in routes(&app, method).await {
            if FOR_GUESTS.iter().chain(&OPEN_TO_ALL).any(|open| path.starts_with(open)) {
                continue;
            }
            let answer =
                if method == "get" { guest.get(&path).await } else { guest.post(&path, &[]).await };
            assert!(answer.header("location").starts_with("/-/sign-in"), "{method} {path}");
        }
    }
}

#[tokio::test]
async fn forms_work_behind_a_proxy_that_ends_tls_and_rewrites_the_host() {
    let app = TestApp::start().await;
    app.admin_session().await;
    let mut visitor = Session::guest(&app);
    visitor.headers =
        [("host", "upstream"), ("origin", "https://sho.rt"), ("sec-fetch-site", "same-origin")]
            .map(|(name, value)| (name, value.to_owned()))
            .to_vec();
    visitor.sign_in(ADMIN_EMAIL, PASSWORD).await.goes_on_to("/-/");
}

#[tokio::test]
async fn a_browser_that_drops_the_cookie_is_told_why() {
    let app = TestApp::start().await;
    let guest = Session::guest(&app);
    guest.get("sign-in").await;
    guest.cookies.lock().unwrap().clear();
    guest.post("sign-in", &[]).await.shows(403, "only over https, so use https://sho.rt/-/");
}

#[tokio::test]
async fn a_form_is_limited_in_size_and_must_make_sense() {
    let app = TestApp::start().await;
    let admin = app.admin_session().await;
    admin.post("users", &[("role", "owner")]).await.shows(400, "Cannot read the form");
    admin.post("keys", &[("name", &"a".repeat(256 * 1_024))]).await.shows(413, "too large");
}
