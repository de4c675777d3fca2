use super::*;

#[tokio::test]
async fn every_page_is_guarded_and_never_cached() {
    let (app, session) = signed_in().await;
    app.create(json!({ "custom_alias": "menu" })).await;
    for (path, status) in [
        ("", 200),
        ("tags", 200),
        ("analytics", 200),
        ("links/menu", 200),
        ("links/none", 404),
        ("no/such/page", 404),
        ("selection?code=menu", 200),
        ("?status=odd", 400),
    ] {
        let page = session.get(path).await;
        page.shows(status, "<h1");
        let policy = page.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'; script-src 'self'; style-src 'self';"));
        assert!(policy.contains("frame-ancestors 'none'"), "{path}");
        assert_eq!(page.header("referrer-policy"), "same-origin");
        assert_eq!(page.header("cache-control"), "private, no-store, max-age=0");
    }
}

#[tokio::test]
async fn assets_are_kept_for_ever_only_under_their_own_fingerprint() {
    let (_app, session) = signed_in().await;
    let home = session.get("").await;
    let style = home.between("rel=\"stylesheet\" href=\"/-/", "\"").unwrap();
    let current = session.get(style).await.expect(200);
    assert_eq!(current.header("content-type"), "text/css; charset=utf-8");
    assert_eq!(current.header("cache-control"), "public, max-age=31536000, immutable");
    let other = session.get("assets/0123456789ab/style.css").await.expect(200);
    assert_eq!(other.header("cache-control"), "private, no-store, max-age=0");
    session.get(&style.replace("style.css", "package.json")).await.expect(404);
}

#[tokio::test]
async fn a_time_zone_that_is_not_known_is_taken_for_utc() {
    let (_app, session) = signed_in().await;
    for (cookie, zone) in [
        ("Asia/Calcutta", "Asia/Calcutta"),
        ("Etc/GMT+5", "Etc/GMT+5"),
        ("Etc/Unknown", "UTC"),
        ("../<b>", "UTC"),
    ] {
        move_to(&session, cookie);
        session.get("").await.shows(200, &format!("In {zone} time."));
    }
}
