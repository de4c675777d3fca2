//! The API's reference page.

use crate::support::*;

#[tokio::test]
async fn it_has_every_operation_with_an_example_that_works() {
    let (app, examples) = Example::all().await;
    let (page, document) = (Session::guest(&app).get("api").await, app.get("openapi.json").await);
    page.shows(200, "href=\"/s/api/v1/openapi.json\"");
    for Example { id, method, path, target, json, file, .. } in examples {
        let article = page.between(&format!("id=\"{id}\">"), "</article>").unwrap();
        let operation = &document.json["paths"][path][method.to_lowercase()];
        for parameter in operation["parameters"].as_array().into_iter().flatten() {
            let name = parameter["name"].as_str().unwrap();
            assert!(article.contains(&format!("<dt><code>{name}</code>")), "{id}: {name}");
        }
        let body = file.or(json.is_object().then(|| json.to_string().into())).unwrap_or_default();
        let answer = Answer::to(app.api(method.parse().unwrap(), &target).body(body)).await;
        assert!((200..300).contains(&answer.status), "{id}: {}", answer.text);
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
