//! Tries every route of the API and the dashboard as every kind of caller.

mod fixtures;

use std::collections::BTreeSet;

use fixtures::{Fixtures, SECRET};
use hopwell_testkit::ProviderMock;

use super::*;

const TABLE: &str = include_str!("routes/table.txt");
const ROUTERS: [&str; 5] = [
    include_str!("../../../crates/web/src/domain_files.rs"),
    include_str!("../../../crates/web/src/api.rs"),
    include_str!("../../../crates/web/src/dashboard.rs"),
    include_str!("../../../crates/web/src/dashboard/public.rs"),
    include_str!("../../../crates/web/src/server/operations.rs"),
];

/// Each group's callers. All other callers must be refused.
fn members_of(group: &str) -> &'static str {
    match group {
        "anybody" => "nobody other_key stranger removed viewer editor bound_key manager admin",
        "any_key" => "other_key stranger removed viewer editor bound_key manager admin",
        "user" => "stranger removed viewer editor manager admin",
        "viewer" => "viewer editor bound_key manager admin",
        "editor" => "editor bound_key manager admin",
        "manager" => "bound_key manager admin",
        "unbound" => "manager admin",
        "admin" => "admin",
        _ => panic!("there is no group {group}"),
    }
}

struct Row {
    group: &'static str,
    method: Method,
    /// The path, and after a space the body.
    request: &'static str,
}

fn rows() -> impl Iterator<Item = Row> {
    TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (group, rest) = line.split_once(' ').unwrap();
        let (method, request) = rest.trim_start().split_once(' ').unwrap();
        Row { group, method: method.parse().unwrap(), request: request.trim_start() }
    })
}

struct Actor {
    name: &'static str,
    api: Caller,
    /// A key has no way into the dashboard, so it is tried there without a session.
    session: Option<Session>,
}

impl Actor {
    fn has_glimpsed(&self, answer: &Answer) -> bool {
        !self.is_in("viewer") && answer.text.contains(SECRET)
    }

    fn is_in(&self, group: &str) -> bool {
        members_of(group).split(' ').any(|name| name == self.name)
    }

    async fn send(&self, method: &Method, request: &str) -> Answer {
        let (path, body) = request[1..].split_once(' ').unwrap_or((&request[1..], ""));
        let bytes = if body == "PICTURE" { png(4, 4) } else { body.into() };
        let mut request = self.api.anonymous(method.clone(), path).body(bytes);
        let is_form = !path.starts_with("api/") && !body.starts_with('{') && body != "PICTURE";
        if is_form {
            request = request.header("content-type", "application/x-www-form-urlencoded");
        }
        match &self.session {
            Some(session) if !path.starts_with("api/") => {
                let csrf = session.csrf.lock().unwrap().clone();
                if is_form && method == Method::POST {
                    request = request.body(format!("{body}&csrf={csrf}"));
                }
                let request = request.header("cookie", session.cookie_header());
                let answer = session.send(request.header("x-csrf-token", csrf)).await;
                if answer.headers.contains_key("set-cookie") {
                    // A new session has a new CSRF token.
                    session.get("account").await;
                }
                answer
            }
            _ if self.api.key.is_empty() => Answer::to(request).await,
            _ => Answer::to(request.bearer_auth(&self.api.key)).await,
        }
    }
}

fn is_refusal(answer: &Answer) -> bool {
    let is_sent_to_sign_in = answer.header("location").contains("/-/sign-in")
        && !answer.headers.contains_key("set-cookie");
    matches!(answer.status, 401 | 403 | 404)
        || is_sent_to_sign_in
        || answer.json["results"][0]["status"] == 403
}

async fn actors(app: &TestApp, team: &Team, open_team: &str) -> Vec<Actor> {
    let (stranger, removed) = (Person::on(app, "stranger").await, Person::on(app, "removed").await);
    app.set_member(&team.id, &removed.id, "manager").await.expect(204);
    removed.create(json!({ "owner_id": team.id })).await;
    let mut actors = Vec::new();
    let mut add = |name, api, session| actors.push(Actor { name, api, session });
    add("nobody", app.with_key(""), None);
    // These are an administrator's, so that only the binding holds them back.
    add("other_key", app.issue_key(json!({ "owner_id": open_team })).await, None);
    add("bound_key", app.issue_key(json!({ "owner_id": team.id })).await, None);
    let Team { viewer, editor, manager, .. } = team;
    for (name, person) in [
        ("stranger", &stranger),
        ("removed", &removed),
        ("viewer", viewer),
        ("editor", editor),
        ("manager", manager),
    ] {
        app.set_member(open_team, &person.id, "editor").await.expect(204);
        add(name, person.api.clone(), Some(app.session_of(&person.email).await));
    }
    add("admin", Caller::clone(app), Some(app.admin_session().await));
    team.remove(&removed).await;
    actors
}

async fn check_rows(is_wanted: fn(&Row) -> bool) {
    let provider = ProviderMock::start().await;
    // Backups need SQLite, so they get files of their own, whatever the server runs on.
    let backed_up = tempfile::tempdir().unwrap();
    hopwell_sqlite::open(backed_up.path()).unwrap();
    let app = TestApp::with(|setup| {
        setup.data_dir = backed_up.path().into();
        single_sign_on::using(&provider, &[])(setup);
        setup.back_up_when_asked();
        setup.config.mailer = Some(std::sync::Arc::new(Outbox::default()));
    })
    .await;
    let (team, open_team) = (Team::on(&app).await, app.add_workspace("Open").await);
    let actors = actors(&app, &team, &open_team).await;
    let mut fixtures = Fixtures::new(&app, &team, &open_team).await;
    let mut faults = Vec::new();
    for row in rows().filter(is_wanted) {
        let is_allowed = |actor: &&Actor| {
            let has_a_way_in = row.request.starts_with("/api/") || actor.session.is_some();
            actor.is_in(row.group) && (has_a_way_in || row.group == "anybody")
        };
        let (allowed, refused): (Vec<_>, Vec<_>) = actors.iter().partition(is_allowed);
        let mut note = |actor: &Actor, fault: &str, answer: &Answer| {
            faults.push(format!(
                "{} {}: {} {fault} ({})",
                row.method, row.request, actor.name, answer.status
            ));
        };
        let mut request = fixtures.fill(row.request).await;
        let before = fixtures.state().await;
        for actor in &refused {
            let answer = actor.send(&row.method, &request).await;
            if !is_refusal(&answer) || actor.has_glimpsed(&answer) {
                note(actor, "is not refused", &answer);
            }
        }
        assert_eq!(
            fixtures.state().await,
            before,
            "a refused {} {request} had an effect",
            row.method
        );
        // The very request that was refused now succeeds, so it was refused for the right reason.
        for (index, actor) in allowed.into_iter().enumerate() {
            if index > 0 && row.method != Method::GET {
                request = fixtures.fill(row.request).await;
            }
            let answer = actor.send(&row.method, &request).await;
            if actor.has_glimpsed(&answer) {
                note(actor, "sees the team's data", &answer);
            }
            let has_failed = match row.group {
                "anybody" => answer.status >= 500,
                // This server has no watchdog, which only those who are let through get to hear.
                _ if answer.status == 409 && answer.text.contains("fetch_destinations") => false,
                _ => answer.status >= 400 || is_refusal(&answer),
            };
            if has_failed {
                note(actor, "fails", &answer);
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_api_serves_exactly_those_in_the_table() {
    check_rows(|row| row.request.starts_with("/api/")).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_dashboard_serves_exactly_those_in_the_table() {
    check_rows(|row| !row.request.starts_with("/api/")).await;
}

#[tokio::test]
async fn every_route_has_a_row() {
    let route = |method: &str, path: &str| {
        let segments = path.split(['?', ' ']).next().unwrap().split('/');
        let segments = segments.map(|segment| if segment.starts_with('{') { "*" } else { segment });
        format!("{} {}", method.to_uppercase(), Vec::from_iter(segments).join("/"))
    };
    let (document, mut routes) =
        (TestApp::start().await.get("openapi.json").await, BTreeSet::new());
    for (path, operations) in document.json["paths"].as_object().unwrap() {
        routes.extend(operations.as_object().unwrap().keys().map(|method| route(method, path)));
    }
    // The router cannot list its routes, so they are read from its source.
    for call in ROUTERS.iter().flat_map(|source| source.split(".route(").skip(1)) {
        let [_, path, handlers] = Vec::from_iter(call.splitn(3, '"'))[..] else { panic!("{call}") };
        let handlers = handlers.split(';').next().unwrap();
        let methods = ["get", "post", "put", "patch", "delete"].into_iter();
        let mut methods =
            Vec::from_iter(methods.filter(|method| handlers.contains(&format!("{method}("))));
        methods.extend(methods.is_empty().then_some("get"));
        routes.extend(methods.into_iter().map(|method| route(method, path)));
    }
    let listed = BTreeSet::from_iter(rows().map(|row| route(row.method.as_str(), row.request)));
    let unmatched = Vec::from_iter(routes.symmetric_difference(&listed));
    assert!(unmatched.is_empty(), "these are in only the router or only the table: {unmatched:#?}");
}
