use super::*;

async fn shop() -> TestApp {
    let app = TestApp::start().await;
    for (alias, tag) in [("mail", "Spring"), ("post", "Social")] {
        let long_url = format!("{URL}?utm_source=In-{alias}#top");
        app.create(json!({ "custom_alias": alias, "long_url": long_url, "tags": [tag, "All"], "track_conversions": true })).await;
    }
    app
}

#[tokio::test]
async fn only_a_person_gets_a_token_and_nobody_may_cache_it() {
    let app = shop().await;
    app.edit("mail", json!({ "redirect_status": 301, "forward_query": true })).await.expect(200);
    let visit = app.visit("mail?hw_click=theirs&a=1").await;
    let own = token_in(visit.header("location"));
    visit.leads_to(&format!("{URL}?utm_source=In-mail&a=1&hw_click={own}#top"));
    assert_eq!(
        (visit.status, visit.header("cache-control")),
        (302, "private, no-store, max-age=0")
    );
    assert_ne!(token(&app, "mail", "").await, own);

    for request in [
        app.anonymous(Method::GET, "mail"),
        app.anonymous(Method::HEAD, "mail").header("user-agent", BROWSER),
    ] {
        let answer = Answer::to(request).await;
        answer.leads_to(&format!("{URL}?utm_source=In-mail#top"));
        assert!(answer.header("cache-control").contains("no-store"));
    }
    // A token that was handed out stays good when tracking is turned off, and after a restart.
    app.edit("mail", json!({ "track_conversions": null })).await.expect(200);
    assert!(!app.visit("mail").await.header("location").contains("hw_click"));
    let app = app.restart(|_| {}).await;
    sale(&app, &own, "1", 5, "EUR").await.expect(201);
}

#[tokio::test]
async fn a_repeat_counts_once_and_currencies_stay_apart() {
    let app = shop().await;
    let (scan, click) =
        (token(&app, "mail?qr", "").await, token(&app, "post", "https://t.co/").await);
    arrive(&app, "mail", "").await;
    arrive(&app, "mail", "").await;
    app.clock.advance(DAY);
    let mut first = sale(&app, &scan, "order-1", 1999, "eur").await.expect(201).json;
    assert_eq!(
        (&first["currency"], &first["clicked_at"]),
        (&json!("EUR"), &json!("2030-01-01T00:00:00Z"))
    );
    first["is_repeat"] = true.into();
    assert_eq!(sale(&app, &click, "order-1", 7, "USD").await.expect(200).json, first);
    sale(&app, &scan, "order-2", 1, "EUR").await.expect(201);
    sale(&app, &click, "order-3", 500, "JPY").await.expect(201);
    for status in [201, 200] {
        app.post("conversions", json!({ "click": scan, "event": "signup" })).await.expect(status);
    }
    app.metric_reaches(STORED, 4).await;

    let report = app.get("stats").await.json;
    let total = |event, count, value, currency: Option<&str>| json!({ "event": event, "count": count, "value": value, "currency": currency });
    let (euros, yen, signup) = (
        total("sale", 2, 2000, Some("EUR")),
        total("sale", 1, 500, Some("JPY")),
        total("signup", 1, 0, None),
    );
    assert_eq!(
        (&report["conversions"], &report["conversion_rate"]),
        (&json!([euros, yen, signup]), &json!(0.5))
    );
    let third = 1.0 / 3.0;
    for (by, expected) in [
        ("link", vec![format!("https://sho.rt/mail {third}"), "https://sho.rt/post 1.0".into()]),
        ("tag", vec!["All 0.5".into(), format!("Spring {third}"), "Social 1.0".into()]),
        ("source", vec!["qr 1.0".into(), format!("link {third}")]),
        ("utm_source", vec![format!("In-mail {third}"), "In-post 1.0".into()]),
        ("referrer_site", vec![format!("direct {third}"), "X 1.0".into()]),
    ] {
        assert_eq!(rows(&report["conversions_by"][by], "rate"), expected, "{by}");
    }
    for (path, expected) in [
        ("links/post/stats", json!([yen])),
        ("stats?tag=spring", json!([euros, signup])),
        ("stats?utm_source=in-POST", json!([yen])),
        ("stats?referrer_site=X", json!([yen])),
        ("stats?source=qr&event=signup", json!([signup])),
        ("stats?event=%00", json!([])),
        ("stats?from=2030-01-02", json!([])),
        ("stats?browser=Firefox", Value::Null),
    ] {
        assert_eq!(app.get(path).await.expect(200).json["conversions"], expected, "{path}");
    }
    let csv = app.get("stats?format=csv").await.text;
    assert!(csv.contains("conversions,sale (EUR),2\nrevenue,sale (EUR),2000\n"), "{csv}");
    let page = app.admin_session().await.get("analytics").await;
    ["20.00 EUR", "500 JPY", "50.0%"].iter().for_each(|text| page.shows(200, text));
}

#[tokio::test]
async fn a_forged_foreign_or_expired_token_is_refused_and_so_is_a_bad_value() {
    let (app, elsewhere) = (shop().await, shop().await);
    let click = token(&app, "mail", "").await;
    for forged in
        ["", "x", &click[1..], &click.to_lowercase(), &token(&elsewhere, "mail", "").await]
    {
        sale(&app, forged, "1", 1, "EUR").await.is_problem(400, "invalid_request", "not a token");
    }
    let (_, stranger) = app.add_user("other@example.com", "member").await;
    sale(&stranger, &click, "1", 1, "EUR").await.expect(403);
    sale(&app.issue_key(json!({ "read_only": true })).await, &click, "1", 1, "EUR")
        .await
        .expect(403);
    for (fields, cause) in [
        (json!({ "value": 19.99, "currency": "EUR" }), "1999 for 19.99"),
        (json!({ "value": -1, "currency": "EUR" }), "whole number"),
        (json!({ "value": u64::MAX, "currency": "EUR" }), "at most"),
        (json!({ "value": 1 }), "needs a `currency`"),
        (json!({ "currency": "EUR" }), "needs a `value`"),
        (json!({ "value": 1, "currency": "€" }), "ISO 4217"),
        (json!({ "event": " " }), "needs a name"),
        (json!({ "id": "" }), "`id`"),
    ] {
        let mut body = json!({ "click": click, "event": "sale" });
        body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        app.post("conversions", body).await.is_problem(400, "invalid_request", cause);
    }
    app.clock.advance(90 * DAY);
    app.post("conversions", json!({ "click": click, "event": "sale", "id": 42 })).await.expect(201);
    sale(&app, &click, "42", 1, "EUR").await.expect(200);
    app.clock.advance(HOUR);
    sale(&app, &click, "43", 1, "EUR").await.is_problem(400, "invalid_request", "expired");
}

#[tokio::test]
async fn conversions_move_with_their_link_and_end_with_it() {
    let app = shop().await;
    let (team, click) = (app.add_workspace("Team").await, token(&app, "mail", "").await);
    sale(&app, &click, "1", 5, "EUR").await.expect(201);
    let sales = async |query: &str| {
        app.get(&format!("stats?{query}")).await.json["conversions"][0]["count"].as_u64()
    };

    app.edit("mail", json!({ "owner_id": team })).await.expect(200);
    assert_eq!(sales("").await, None);
    let in_team = format!("owner={team}");
    eventually("they have moved", async || sales(&in_team).await == Some(1)).await;
    sale(&app, &click, "1", 5, "EUR").await.expect(200);

    app.delete("links/mail?bin=true").await.expect(204);
    sale(&app, &click, "2", 5, "EUR").await.expect(201);
    assert_eq!(sales(&in_team).await, None);
    app.post("links/mail/restore", json!({})).await.expect(200);
    assert_eq!(sales("owner=all").await, Some(2));

    app.delete("links/mail").await.expect(204);
    sale(&app, &click, "3", 5, "EUR").await.expect(410);
    let directory = app.chaos.ports().directory;
    let is_erased = async || {
        directory.converting_links(hopwell_core::Owners::All, 0, None, 9).await == Ok(Vec::new())
    };
    eventually("they are erased", is_erased).await;
}
