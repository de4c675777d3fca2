//! The example of each operation on the API's reference page, with the things that it names.

use std::{collections::BTreeMap, sync::Arc};

use super::*;

#[derive(serde::Serialize)]
pub struct Example {
    pub id: String,
    pub method: String,
    /// The path in the OpenAPI document, and the value of each parameter in it.
    pub path: String,
    pub parameters: BTreeMap<String, String>,
    /// The path of the example's command under `/api/v1/`, with its variables filled in.
    pub target: String,
    pub json: Value,
    pub file: Option<Vec<u8>>,
}

pub fn unescaped(html: &str) -> String {
    html.replace("&#34;", "\"").replace("&#39;", "'")
}

impl Example {
    /// Returns a server on which every example works once, in order.
    pub async fn all() -> (TestApp, Vec<Self>) {
        let app = TestApp::with(|setup| {
            setup.config.public_url = "https://sho.rt/s".parse().unwrap();
            setup.back_up_when_asked();
            setup.watch_destinations();
            setup.config.mailer = Some(Arc::new(Outbox::default()));
        })
        .await;
        app.admin_session().await;
        let (page, document) =
            (Session::guest(&app).get("api").await, app.get("openapi.json").await);
        let mut examples = Vec::new();
        for (path, item) in document.json["paths"].as_object().unwrap() {
            for (method, operation) in item.as_object().unwrap() {
                let id = operation["operationId"].as_str().unwrap();
                let article = page.between(&format!("id=\"{id}\">"), "</article>").unwrap();
                let command = article.split_once("data-copy=\"").unwrap().1.split('"').next();
                examples
                    .push(Self::new(&app, id, method, path, &unescaped(command.unwrap())).await);
            }
        }
        (app, examples)
    }

    async fn new(app: &TestApp, id: &str, method: &str, path: &str, command: &str) -> Self {
        let (user, member) = app.add_user(&format!("{id}@example.com"), "member").await;
        let (code, mut delivery) = (app.create(json!({})).await, String::new());
        let thing = match path.split('/').nth(3).unwrap() {
            "domains" => {
                app.post("domains", json!({ "host": format!("{id}.example") })).await.string("host")
            }
            "keys" => member.get("keys").await.each("keys", "id").remove(0),
            "blocklist" => app
                .post("blocklist", json!({ "entry": format!("{id}.example") }))
                .await
                .string("id"),
            "reports" => {
                let report = json!({ "short_url": format!("sho.rt/s/{code}"), "reason": "Spam" });
                app.post("reports", report).await.expect(202);
                app.get("reports").await.each("reports", "id").remove(0)
            }
            "conversions" => {
                app.edit(&code, json!({ "track_conversions": true })).await;
                app.visit(&code).await.header("location").rsplit('=').next().unwrap().into()
            }
            "external-links" => app
                .put(&format!("external-links/{id}"), json!({ "url": URL }))
                .await
                .string("external_id"),
            "links" if path.ends_with("{alias}") => {
                app.post(&format!("links/{code}/aliases"), json!({ "alias": id }))
                    .await
                    .expect(201);
                id.into()
            }
            "shares" => app.post("shares", json!({ "short_code": code })).await.string("id"),
            "images" => app.upload("", png(4, 4)).await.string("id"),
            "tags" | "utm-templates" => {
                app.create(json!({ "tags": [id] })).await;
                app.put(&format!("utm-templates/{id}"), json!({ "source": "a" }))
                    .await
                    .string("name")
            }
            "webhooks" => {
                let webhook = member.add_webhook(URL, &["link.deleted"]).await.string("id");
                delivery =
                    member.post(&format!("webhooks/{webhook}/test"), json!({})).await.string("id");
                webhook
            }
            "workspaces" => {
                let workspace = app.add_workspace(id).await;
                app.set_member(&workspace, &user, "viewer").await.expect(204);
                workspace
            }
            _ => user.clone(),
        };
        let names =
            path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let parameters = BTreeMap::from_iter(names.map(|name| {
            let value = match name {
                "code" => &code,
                "user_id" => &user,
                "delivery_id" => &delivery,
                _ => &thing,
            };
            (name.to_owned(), value.clone())
        }));
        let url = command.split('"').nth(1).unwrap().replace("https://sho.rt/s/api/v1/", "");
        let fill = |url: String, (name, value): (&String, &String)| {
            url.replace(&format!("${}", name.to_uppercase()), value)
        };
        let json = command.split('\'').nth(3).unwrap_or("null");
        let json =
            json.replace("WORKSPACE_ID", &user).replace("TOKEN", &thing).replace("CODE", &code);
        Self {
            id: id.into(),
            method: method.to_uppercase(),
            path: path.into(),
            target: parameters.iter().fold(url, fill),
            parameters,
            json: serde_json::from_str(&json).unwrap(),
            file: command.split_once("--data-binary @").map(|(_, name)| match name {
                "picture.png" => png(4, 4),
                "links.csv" => URL.into(),
                _ => "\n".into(),
            }),
        }
    }
}
