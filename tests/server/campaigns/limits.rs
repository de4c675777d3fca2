use std::cell::Cell;

use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn a_limit_is_exact_among_racing_visitors_on_two_nodes() {
    let app = TestApp::start().await;
    let other = app.second_node().await;
    let code = app.create(json!({ "max_clicks": 7 })).await;
    let visits =
        join_all([&app, &other].repeat(50).into_iter().map(|node| node.visit(&code))).await;
    let count = |status| visits.iter().filter(|visit| visit.status == status).count();
    assert_eq!((count(302), count(410)), (7, 93));
    let link = app.get("links?status=used_up").await.json["links"][0].take();
    assert_eq!((&link["short_code"], &link["clicks_left"]), (&json!(code), &json!(0)));

    assert_eq!(app.edit(&code, json!({ "max_clicks": 8 })).await.json["status"], "active");
    app.visit(&code).await.leads_to(URL);
    Answer::to(app.anonymous(Method::HEAD, &code)).await.expect(410);
    app.chaos.link_store_down.set(true);
    app.visit(&code).await.is_page(410);
}

#[tokio::test]
async fn a_crash_gives_no_click_twice() {
    let program = Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY);
    let server = program.serve(&[]);
    let code = server.with_key(ADMIN_KEY).create(json!({ "max_clicks": 200 })).await;
    let (visitor, through) = (server.with_key(""), Cell::new(0));
    let visit_until_refused = async |visitor: &Caller| {
        let request = || visitor.anonymous(Method::GET, &code).header("user-agent", BROWSER);
        while Answer::if_any(request()).await.is_ok_and(|answer| answer.status == 302) {
            through.set(through.get() + 1);
        }
    };
    tokio::join!(join_all((0..4).map(|_| visit_until_refused(&visitor))), async {
        eventually("visitors are getting through", async || through.get() >= 20).await;
        drop(server);
    });
    let server = program.serve(&[]);
    visit_until_refused(&server).await;
    // Those who were waiting for their answer may have spent a click.
    assert!((196..=200).contains(&through.get()), "{through:?}");
    server.visit(&code).await.is_page(410);
}

#[tokio::test]
async fn only_a_person_uses_a_click_or_learns_the_destination() {
    let app = TestApp::start().await;
    let code = app.create(json!({ "long_url": SECRET, "max_clicks": 1 })).await;
    let prefetch = [("user-agent", BROWSER), ("sec-purpose", "prefetch")];
    let office =
        [("user-agent", "Microsoft Office/16.0 (Windows NT 10.0; Microsoft Word 16.0; Pro)")];
    for headers in [&[("user-agent", SLACK)][..], &[], &prefetch, &office] {
        let page = app.visit_with(&code, headers).await;
        page.keeps_the_secret(200);
        page.shows(200, "<button>Open the link");
    }
    with_headers(app.anonymous(Method::HEAD, &code), &prefetch[..1]).await.keeps_the_secret(200);

    app.submit(&code, "", &[("user-agent", SLACK)]).await.goes_on_to(SECRET);
    app.submit(&code, "", &[]).await.keeps_the_secret(410);
    app.report_with(&code, 1, 2).await;
}

#[tokio::test]
async fn nobody_gets_through_while_the_click_cannot_be_stored() {
    let app = TestApp::start().await;
    let code = app.create(json!({ "long_url": SECRET, "max_clicks": 3 })).await;
    app.visit(&code).await.leads_to(SECRET);
    for fault in [&app.chaos.link_store_down, &app.chaos.acknowledgements_lost] {
        fault.set(true);
        app.visit(&code).await.keeps_the_secret(503);
        fault.set(false);
    }
    app.visit(&code).await.leads_to(SECRET);
    app.visit(&code).await.is_page(410);
}
