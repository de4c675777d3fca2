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

#[tokio::test]
async fn a_form_that_is_sent_twice_gets_the_same_answer_and_costs_one_click() {
    for (password, limit) in [(None, 1), (Some("open"), 1), (None, 5)] {
        let app = TestApp::start().await;
        let other = app.second_node().await;
        let code = app
            .create(json!({ "long_url": SECRET, "max_clicks": limit, "password": password }))
            .await;
        let new_form = async || {
            let page = app.visit_with(&code, &[]).await;
            let id = page.between("name=\"form\" value=\"", "\"").unwrap();
            format!("form={id}&password={}", password.unwrap_or_default())
        };
        let (form, colleagues_form) = (new_form().await, new_form().await);
        let send = async |node: &TestApp, form: &str| {
            Answer::to(node.anonymous(Method::POST, &code).body(form.to_owned())).await
        };
        for answer in join_all([&app, &other, &app].map(|node| send(node, &form))).await {
            answer.goes_on_to(SECRET);
        }
        app.clock.advance(30 * SECOND);
        send(&other, &form).await.goes_on_to(SECRET);
        assert_eq!(app.get(&format!("links/{code}")).await.json["clicks_left"], limit - 1);
        app.report_with(&code, 1, 2).await;
        if limit == 1 {
            send(&app, &colleagues_form).await.keeps_the_secret(410);
            send(&app, &format!("{form}x")).await.keeps_the_secret(410);
            app.clock.advance(10 * SECOND);
            send(&app, &form).await.keeps_the_secret(410);
        }
    }
}

#[tokio::test]
async fn a_block_a_pause_or_a_delete_wins_over_a_repeat() {
    let app = TestApp::start().await;
    let code = app.create(json!({ "long_url": SECRET, "max_clicks": 1 })).await;
    app.submit(&code, "", &[]).await.goes_on_to(SECRET);
    app.submit(&code, "", &[]).await.goes_on_to(SECRET);
    app.edit(&code, json!({ "paused": true })).await.expect(200);
    app.submit(&code, "", &[]).await.keeps_the_secret(410);
    app.edit(&code, json!({ "paused": false })).await.expect(200);
    app.post(&format!("links/{code}/block"), json!({})).await.expect(204);
    app.submit(&code, "", &[]).await.keeps_the_secret(451);
    app.delete(&format!("links/{code}")).await.expect(204);
    app.submit(&code, "", &[]).await.keeps_the_secret(410);
}
