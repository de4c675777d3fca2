//! The API's reference page.

use crate::support::*;

fn unescaped(html: &str) -> String {
    html.replace("&#34;", "\"").replace("&#39;", "'")
}

#[tokio::test]
async fn it_has_every_operation_with_an_example_that_works() {
    let app = TestApp::with(|setup| {
        setup.config.public_url = "https://sho.rt/s".parse().unwrap();
        setup.back_up_when_asked();
        setup.config.mailer = Some(std::sync::Arc::new(Outbox::default()));
    })
    .await;
    app.admin_session().await;
    let page = Session::guest(&app).get("api").await;
    page.shows(200, "href=\"/s/api/v1/openapi.json\"");
    let document = app.get("openapi.json").await.json;
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let id = operation["operationId"].as_str().unwrap();
            let article = page.between(&format!("id=\"{id}\">"), "</article>").unwrap();
            for parameter in operation["parameters"].as_array().into_iter().flatten() {
                let name = parameter["name"].as_str().unwrap();
                assert!(article.contains(&format!("<dt><code>{name}</code>")), "{id}: {name}");
            }

            let command =
                unescaped(article.split_once("data-copy=\"").unwrap().1.split('"').next().unwrap());
            let (user, member) = app.add_user(&format!("{id}@example.com"), "member").await;
            let code = app.create(json!({})).await;
            let id = match path.split('/').nth(3).unwrap() {
                "domains" => app
                    .post("domains", json!({ "host": format!("{id}.example") }))
                    .await
                    .string("host"),
                "keys" => member.get("keys").await.each("keys", "id").remove(0),
                "blocklist" => {
                    app.post("blocklist", json!({ "entry": "a.example" })).await.string("id")
                }
                "reports" => {
                    let report =
                        json!({ "short_url": format!("sho.rt/s/{code}"), "reason": "Spam" });
                    app.post("reports", report).await.expect(202);
                    app.get("reports").await.each("reports", "id").remove(0)
                }
                "conversions" => {
                    app.edit(&code, json!({ "track_conversions": true })).await;
                    app.visit(&code).await.header("location").rsplit('=').next().unwrap().into()
                }
                "shares" => app.post("shares", json!({ "short_code": code })).await.string("id"),
                "images" => app.upload("", png(4, 4)).await.string("id"),
                "tags" | "utm-templates" => {
                    app.create(json!({ "tags": [id] })).await;
                    app.put(&format!("utm-templates/{id}"), json!({ "source": "a" }))
                        .await
                        .string("name")
                }
                "workspaces" => {
                    let workspace = app.add_workspace(id).await;
                    app.set_member(&workspace, &user, "viewer").await.expect(204);
                    workspace
                }
                _ => user.clone(),
            };
            let target = (command.split('"').nth(1).unwrap())
                .replace("https://sho.rt/s/api/v1/", "")
                .replace("$CODE", &code)
                .replace("$HOST", &id)
                .replace("$TAG", &id)
                .replace("$NAME", &id)
                .replace("$USER_ID", &user)
                .replace("$ID", &id);
            let file = command.ends_with("--data-binary @links.csv").then_some(URL);
            let body = command
                .split('\'')
                .nth(3)
                .or(file)
                .unwrap_or_default()
                .replace("WORKSPACE_ID", &user)
                .replace("TOKEN", &id)
                .replace("CODE", &code);
            let body = if command.ends_with("@picture.png") { png(4, 4) } else { body.into() };
            let request = app.api(method.to_uppercase().parse().unwrap(), &target).body(body);
            let answer = Answer::to(request).await;
            assert!((200..300).contains(&answer.status), "{command}: {}", answer.text);
        }
    }
}

#[tokio::test]
async fn it_puts_schemas_into_words() {
    let app = TestApp::start().await;
    let page = app.admin_session().await.get("api").await;
    for (schema, words) in [
        ("Batch", "array of <a href=\"#schema-CreateLink\">CreateLink</a>, at most 1000 items"),
        ("Change", "object of <a href=\"#schema-FieldChange\">"),
        ("Link", "<code>short_url</code>"),
        ("Link", "string (date-time) or null"),
        ("NewUser", "Role</a> or null</p><p>By default <code>member</code>."),
        ("Role", "<code>\"member\"</code> or <code>\"admin\"</code>"),
    ] {
        let article = page.between(&format!("id=\"schema-{schema}\">"), "</article>").unwrap();
        assert!(unescaped(article).contains(words), "no {words} in {article}");
    }
}

#[tokio::test]
async fn an_unknown_parameter_is_answered_with_all_that_the_route_takes() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    let document = app.get("openapi.json").await.json;
    let mut checked = 0;
    for (path, methods) in document["paths"].as_object().unwrap() {
        let parameters = methods["get"]["parameters"].as_array().into_iter().flatten();
        let route = path.trim_start_matches("/api/v1/").replace("{code}", &code);
        let answer = app.get(&format!("{route}?nonsense=1")).await;
        for parameter in parameters.filter(|it| it["in"] == "query" && answer.status == 400) {
            answer.is_problem(400, "invalid_request", parameter["name"].as_str().unwrap());
            checked += 1;
        }
    }
    assert!(checked > 40, "{checked}");
}
