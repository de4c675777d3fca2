//! Domains that answer only signed-in users.

use crate::support::*;

async fn visit(app: &TestApp, host: &str, path: &str, cookie: &str) -> Answer {
    let request = app.anonymous(Method::GET, path).header("user-agent", BROWSER);
    Answer::to(request.header("host", host).header("cookie", cookie)).await
}

/// Follows the redirects from a short link to its domain's cookie.
async fn pass_for(app: &TestApp, session: &Session, host: &str) -> String {
    let stranger = visit(app, host, "wiki?a=b", "").await;
    let handed =
        session.get(stranger.header("location").strip_prefix("https://sho.rt/-/").unwrap()).await;
    let token = handed.header("location").strip_prefix(&format!("https://{host}/")).unwrap();
    visit(app, if host == "sho.rt" { "go.example" } else { "sho.rt" }, token, "")
        .await
        .is_page(403);
    let redeemed = visit(app, host, token, "").await;
    redeemed.goes_on_to(&format!("https://{host}/wiki?a=b"));
    visit(app, host, token, "").await.is_page(403);
    let (cookie, attributes) = redeemed.header("set-cookie").split_once("; ").unwrap();
    assert_eq!(attributes, "Path=/; Max-Age=2592000; HttpOnly; SameSite=Lax; Secure");
    cookie.into()
}

async fn with_links() -> TestApp {
    let app =
        TestApp::with(|setup| (setup.config.edge.ttl, setup.config.anonymous) = (HOUR, true)).await;
    app.post("domains", json!({ "host": "go.example", "private": true })).await.expect(201);
    for mut fields in [
        json!({ "custom_alias": "wiki", "title": "Team <wiki>", "redirect_status": 301 }),
        json!({ "custom_alias": "jira", "path_template": "https://example.com/T-{1}" }),
        json!({ "custom_alias": "wiki-once", "max_clicks": 1 }),
        json!({ "custom_alias": "wiki-paused", "paused": true }),
    ] {
        fields["domain"] = json!("go.example");
        app.create(fields).await;
    }
    app
}

#[tokio::test]
async fn strangers_learn_nothing() {
    let app = with_links().await;
    let lookups = async || app.metric("hopwell_store_reads_total").await;
    let (before, invented) = (lookups().await, format!("hopwell_pass={}.0", "a".repeat(40)));
    for (path, to) in [
        ("wiki", "&to=wiki"),
        ("none", "&to=none"),
        ("wiki+", "&to=wiki%2B"),
        ("jira/1", "&to=jira%2F1"),
        ("", "&to="),
    ] {
        for cookie in ["", &invented] {
            let answer = visit(&app, "go.example", path, cookie).await;
            answer.leads_to(&format!("https://sho.rt/-/private?domain=go.example{to}"));
            answer.is_page(302);
        }
    }
    assert_eq!(lookups().await, before);
    let probe = app
        .anonymous(Method::POST, "api/v1/links")
        .json(&json!({ "url": URL, "domain": "go.example" }));
    Answer::to(probe).await.is_problem(403, "domain_reserved", "");
    let guest = Session::guest(&app).get("private?domain=go.example&to=wiki").await;
    assert!(guest.header("location").starts_with("/-/sign-in?next=%2Fprivate"));
}

#[tokio::test]
async fn members_get_links_a_directory_and_close_matches_until_they_sign_out() {
    let app = with_links().await;
    app.add_user("ann@example.com", "member").await;
    let session = app.session_of("ann@example.com").await;
    let cookie = pass_for(&app, &session, "go.example").await;
    let open = async |path| visit(&app, "go.example", path, &cookie).await;
    for (path, status) in [("wiki", 301), ("jira", 302), ("jira/1", 302)] {
        assert_eq!(
            open(path).await.expect(status).header("cache-control"),
            "private, no-store, max-age=0"
        );
    }
    let directory = open("").await;
    directory.shows(200, "Team &#60;wiki&#62;");
    assert!(directory.text.contains("/jira\"") && !directory.text.contains("wiki-"));
    assert!(!open("?q=team").await.text.contains("/jira\""));
    let typo = open("jria/12").await;
    typo.shows(404, "href=\"https://go.example/jira/12\"");
    typo.shows(404, "https://sho.rt/-/?on=go.example&#38;alias=jria%2F12");
    assert!(!typo.text.contains("/wiki"));
    open("wiki-paused").await.shows(404, "is paused");
    session.get("?on=go.example&alias=new").await.shows(200, "name=\"alias\" value=\"new\"");

    let board = json!({ "custom_alias": "hr/board", "domain": "go.example", "forward_path": true });
    app.create(board).await;
    open("hr").await.shows(404, "href=\"https://go.example/hr/board\"");
    open("hr/bord/12").await.shows(404, "href=\"https://go.example/hr/board/12\"");
    let admins = app.get("me").await.string("id");
    app.patch("domains/go.example", json!({ "workspaces": [admins] })).await.expect(200);
    assert!(!open("new").await.expect(404).text.contains("Create"));
    let builder = session.get("?on=go.example&alias=new").await;
    builder.shows(200, "cannot make links on that domain");
    assert!(!builder.text.contains("name=\"alias\" value=\"new\""));

    app.patch("domains/sho.rt", json!({ "private": true })).await.expect(200);
    let code = app.create(json!({})).await;
    assert!(visit(&app, "sho.rt", &code, &cookie).await.header("location").contains("/-/private?"));
    visit(&app, "sho.rt", &code, &pass_for(&app, &session, "sho.rt").await).await.leads_to(URL);
    session.post("sign-out", &[]).await.expect(303);
    assert!(open("wiki").await.header("location").contains("/-/private?"));
}

#[tokio::test]
async fn the_hand_over_leads_only_to_our_domains_and_lasts_a_minute() {
    let app = with_links().await;
    let session = app.admin_session().await;
    session.get("private?domain=evil.example&to=x").await.expect(404);
    session
        .get("private?domain=sho.rt&to=/evil.example%0D%0A")
        .await
        .goes_on_to("https://sho.rt//evil.example%0D%0A");
    let handed = session.get("private?domain=go.example").await;
    app.clock.advance(61 * SECOND);
    let token = handed.header("location").strip_prefix("https://go.example/").unwrap();
    visit(&app, "go.example", token, "").await.shows(403, "has expired");
}
