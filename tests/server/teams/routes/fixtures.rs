//! Makes the things that a row of the table names, afresh for each use.

use crate::{
    support::*,
    teams::{Person, Team},
};

/// The destinations, tags and key names of the team hold this word.
pub const SECRET: &str = "confidential";

pub struct Fixtures<'a> {
    app: &'a TestApp,
    team: &'a Team,
    /// A workspace in which every user is an editor.
    open_team: &'a str,
    count: usize,
    /// The link of the last request, if it had one.
    link: Option<String>,
}

impl<'a> Fixtures<'a> {
    pub async fn new(app: &'a TestApp, team: &'a Team, open_team: &'a str) -> Self {
        team.manager.post("keys", json!({ "name": SECRET, "owner_id": team.id })).await.expect(201);
        Self { app, team, open_team, count: 0, link: None }
    }

    /// Replaces the placeholders. Those of one request share a name, so `{code}` is on `{host}`,
    /// and `{unused}@example.com` is the address of `{user}`.
    pub async fn fill(&mut self, template: &str) -> String {
        self.count += 1;
        let (name, mut request) = (format!("item{}", self.count), template.to_owned());
        let domain = template.contains("{host}").then(|| format!("{name}.example"));
        let placeholders = "team open_team twin_team password unused host code user \
                            member removed_user key report entry tag hex_tag template image click share \
                            external webhook delivery further";
        for kind in placeholders.split(' ').filter(|kind| template.contains(&format!("{{{kind}}}")))
        {
            request =
                request.replace(&format!("{{{kind}}}"), &self.make(kind, &name, &domain).await);
        }
        let link = format!("links/{name}?domain={}", domain.unwrap_or_default());
        self.link = template.contains("{code}").then_some(link);
        request
    }

    /// Returns what a refused request must leave as it is.
    pub async fn state(&self) -> Vec<Value> {
        let newest_link = format!("links?owner={}&limit=1", self.team.id);
        let mut state = Vec::new();
        for path in ["audit?limit=1", &newest_link].into_iter().chain(self.link.as_deref()) {
            state.push(self.app.get(path).await.expect(200).json);
        }
        state
    }

    async fn make(&self, kind: &str, name: &str, domain: &Option<String>) -> String {
        let (app, team) = (self.app, self.team);
        let link = json!({
            "custom_alias": name, "domain": domain, "owner_id": team.id,
            "long_url": format!("{URL}{SECRET}"), "tags": [SECRET],
        });
        match kind {
            "team" => team.id.clone(),
            "open_team" => self.open_team.into(),
            "password" => PASSWORD.replace(' ', "+"),
            "unused" => name.into(),
            "host" => app.post("domains", json!({ "host": domain })).await.string("host"),
            "code" => team.manager.create(link).await,
            "further" => {
                let (path, alias) = (format!("links/{name}/aliases"), format!("{name}-{SECRET}"));
                team.manager.post(&path, json!({ "alias": alias })).await.expect(201);
                alias
            }
            "tag" | "hex_tag" => {
                let campaign = json!({ "name": name, "url": link["long_url"], "channels": ["x"], "owner_id": team.id });
                team.manager.post("campaigns", campaign).await.expect(201);
                if kind == "tag" {
                    name.into()
                } else {
                    name.bytes().map(|byte| format!("{byte:x}")).collect()
                }
            }
            "click" => {
                team.manager
                    .edit(&team.manager.create(link).await, json!({ "track_conversions": true }))
                    .await;
                let visit = app.visit(name).await;
                let is_counted =
                    async || app.get(&format!("links/{name}")).await.json["clicks"] == 1;
                eventually("the click is counted", is_counted).await;
                visit.header("location").rsplit('=').next().unwrap().into()
            }
            "share" => {
                let share = json!({ "short_code": team.manager.create(link).await });
                team.manager.post("shares", share).await.string("id")
            }
            "external" => {
                let path = format!("external-links/{name}?owner={}", team.id);
                team.manager
                    .put(&path, json!({ "url": link["long_url"] }))
                    .await
                    .string("external_id")
            }
            "webhook" => {
                let path = format!("webhooks?owner={}", team.id);
                for id in app.get(&path).await.each("webhooks", "id") {
                    app.delete(&format!("webhooks/{id}")).await.expect(204);
                }
                let webhook = json!({ "url": link["long_url"], "events": ["conversion.created"] });
                app.post(&path, webhook).await.string("id")
            }
            "delivery" => {
                let id = app
                    .get(&format!("webhooks?owner={}", team.id))
                    .await
                    .each("webhooks", "id")
                    .remove(0);
                app.post(&format!("webhooks/{id}/test"), json!({})).await.string("id")
            }
            "template" => {
                let path = format!("utm-templates/{name}?owner={}", team.id);
                team.manager.put(&path, json!({ "source": SECRET })).await.string("name")
            }
            "image" => {
                team.manager.upload(&format!("?owner={}", team.id), png(4, 4)).await.string("id")
            }
            "twin_team" => {
                let id = team.manager.add_workspace(name).await;
                app.set_member(&id, &team.editor.id, "editor").await.expect(204);
                app.set_member(&id, &team.viewer.id, "viewer").await.expect(204);
                id
            }
            "user" | "member" | "removed_user" => {
                let Person { id, email, .. } = Person::on(app, name).await;
                if kind == "member" {
                    app.set_member(&team.id, &id, "viewer").await.expect(204);
                } else if kind == "removed_user" {
                    app.delete(&format!("users/{id}")).await.expect(204);
                    return email;
                }
                id
            }
            "key" => {
                app.post("keys", json!({ "name": name, "owner_id": team.id })).await.string("id")
            }
            "entry" => app
                .post("blocklist", json!({ "entry": format!("{name}.example") }))
                .await
                .string("id"),
            "report" => {
                let short_url = format!("https://sho.rt/{}", team.manager.create(link).await);
                app.clock.advance(HOUR);
                app.post("reports", json!({ "short_url": short_url, "reason": "Spam" }))
                    .await
                    .expect(202);
                app.get("reports").await.each("reports", "id").remove(0)
            }
            _ => unreachable!(),
        }
    }
}
