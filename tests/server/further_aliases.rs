//! Several codes for one link.

use crate::support::*;

async fn add(app: &Caller, code: &str, alias: &str) -> Answer {
    app.post(&format!("links/{code}/aliases"), json!({ "alias": alias })).await
}

#[tokio::test]
async fn they_share_the_links_destination_limit_report_and_fate() {
    let app = TestApp::start().await;
    let code = app.create(json!({ "custom_alias": "sprnig", "max_clicks": 4 })).await;
    app.visit("spring").await.is_page(404);
    assert_eq!(add(&app, &code, "Spring").await.expect(201).json["aliases"], json!(["Spring"]));
    add(&app, "spring", "q&a").await.expect(201);
    for path in ["sprnig", "SPRING."] {
        app.visit(path).await.leads_to(URL);
    }
    app.edit("spring", json!({ "url": OTHER_URL })).await.expect(200);
    for path in ["q&a", "spring"] {
        app.visit(path).await.leads_to(OTHER_URL);
    }
    app.visit("sprnig").await.is_page(410);
    eventually("all clicks are in one report", async || {
        app.get("links/spring").await.json["clicks"] == 4
    })
    .await;
    assert_eq!(app.get("links?q=q%26a").await.each("links", "short_code"), ["sprnig"]);

    app.edit(&code, json!({ "max_clicks": null })).await.expect(200);
    app.post("links/spring/block", json!({})).await.expect(204);
    for path in ["sprnig", "q&a"] {
        app.visit(path).await.is_page(451);
    }
    app.delete("links/sprnig/block").await.expect(204);
    for query in ["", "?bin=true"] {
        let refusal = app.delete(&format!("links/spring{query}")).await;
        refusal.is_problem(400, "invalid_request", "is a further alias of the link `sprnig`");
    }
    let app = app.restart(|_| {}).await;
    app.guard_is_active().await;
    app.visit("spring").await.leads_to(OTHER_URL);
    app.delete("links/sprnig").await.expect(204);
    app.visit("spring").await.is_page(410);
    app.try_create(json!({ "custom_alias": "spring" })).await.is_problem(409, "alias_taken", "");
}

#[tokio::test]
async fn a_name_belongs_to_one_link_for_ever() {
    let app = TestApp::start().await;
    let (one, other) =
        (app.create(json!({})).await, app.create(json!({ "custom_alias": "other" })).await);
    for _ in 0..2 {
        assert_eq!(add(&app, &one, "name").await.expect(201).json["aliases"], json!(["name"]));
    }
    for (code, alias) in
        [(&one, "NAME"), (&other, "name"), (&one, "Other"), (&other, "OTHER"), (&one, &one)]
    {
        add(&app, code, alias).await.is_problem(409, "alias_taken", "");
    }
    add(&app, &one, "api").await.is_problem(400, "invalid_alias", "");
    app.visit("name").await.leads_to(URL);
    app.delete(&format!("links/{one}/aliases/Name")).await.expect(204);
    app.visit("name").await.is_page(410);
    app.get("links/name").await.is_problem(410, "gone", "");
    add(&app, &other, "name").await.is_problem(409, "alias_taken", "");
    add(&app, &one, "name").await.expect(201);
    app.visit("name").await.leads_to(URL);
}

#[tokio::test]
async fn they_and_the_other_new_fields_come_back_from_an_export() {
    let app = TestApp::start().await;
    let fields = json!({
        "custom_alias": "docs", "forward_path": true, "path_template": "https://example.com/?q={1}",
        "skip_health_checks": true, "fallback_when_broken": true, "fallback_url": OTHER_URL,
    });
    app.create(fields).await;
    for alias in ["-manual", "a/b", "taken", "removed"] {
        add(&app, "docs", alias).await.expect(201);
    }
    app.delete("links/docs/aliases/removed").await.expect(204);
    let before = app.get("links/docs").await.json;
    for format in ["csv", "jsonl"] {
        let (file, other) = (
            app.download(&format!("export?format={format}&deleted=true")).await,
            TestApp::start().await,
        );
        other.create(json!({ "custom_alias": "taken", "long_url": OTHER_URL })).await;
        for (query, created) in [("?dry_run=true", 1), ("", 1), ("", 0)] {
            let outcome =
                Answer::to(other.api(Method::POST, &format!("import{query}")).body(file.clone()))
                    .await;
            assert_eq!(
                (&outcome.json["created"], &outcome.json["problems"]),
                (&json!(created), &json!([])),
                "{}",
                outcome.text
            );
            assert_eq!(outcome.text.contains("further alias `taken` is taken"), created == 1);
        }
        let after = other.get("links/a%2Fb").await.json;
        assert_eq!(after["aliases"], json!(["-manual", "a/b"]));
        for field in [
            "short_code",
            "forward_path",
            "path_template",
            "skip_health_checks",
            "fallback_when_broken",
        ] {
            assert_eq!(after[field], before[field], "{format} {field}");
        }
        other.visit("-manual/x").await.leads_to("https://example.com/?q=x");
        other.visit("taken").await.leads_to(OTHER_URL);
        other.visit("removed").await.is_page(410);
    }
}
