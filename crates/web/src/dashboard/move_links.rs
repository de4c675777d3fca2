//! The page that moves links to another workspace: the chosen ones, or all that match a filter.

use askama::Template;
use axum::extract::RawQuery;
use hopwell_core::{OwnerId, WorkspaceRole};
use hopwell_service::{Error, Service, accounts::Action, links::Total};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, Scope, Section, SignedIn, format,
    home::list::List,
    html,
    urls::{self, Chosen, QueryParams},
};
use crate::{
    app::Context,
    problem::{PageResult, Problem},
};

#[derive(Template)]
#[template(path = "dashboard/move_links.html")]
struct MoveLinks {
    frame: Frame,
    scope: Scope,
    /// The chosen links. If there are none, all links of `list` are meant.
    codes: Vec<String>,
    list: QueryParams,
    /// Such as "3 links".
    subject: String,
    is_empty: bool,
    targets: Vec<(String, String)>,
    errors: FieldErrors,
}

#[derive(Deserialize)]
pub(super) struct Fields {
    list: String,
    to: OwnerId,
}

pub(super) async fn show(
    context: Context,
    user: SignedIn,
    RawQuery(query): RawQuery,
    params: QueryParams,
) -> PageResult {
    let chosen: Chosen = serde_html_form::from_str(&query.unwrap_or_default()).unwrap_or_default();
    let list = if chosen.code.is_empty() { params } else { QueryParams::parse(&chosen.list) };
    page(&context.service, &user, chosen.code, List::params_in(&list)).await
}

/// Asks where the chosen links go. The answer returns to the form of the selection.
pub(super) async fn ask(
    service: &Service,
    user: &SignedIn,
    codes: Vec<String>,
    list: QueryParams,
) -> PageResult {
    match urls::of_selection("/move", &codes, &list) {
        Some(path) => Ok(user.redirect(&path)),
        None => page(service, user, codes, list).await,
    }
}

pub(super) async fn submit(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (service, list) = (&context.service, List::params_in(&QueryParams::parse(&fields.list)));
    let from = list.get("owner").map_or(Ok(user.caller.personal_workspace()), str::parse)?;
    let moved = service
        .links
        .move_matching(&user.caller, from, List::request(service, None, &list)?, fields.to)
        .await?;
    let list = if list.text("view") == "all" { list.without(&["view"]) } else { list };
    let done = list.with("owner", &fields.to.to_string()).with("done", "move");
    Ok(user.redirect(&done.with("count", &moved.to_string()).at("/")))
}

async fn page(
    service: &Service,
    user: &SignedIn,
    codes: Vec<String>,
    list: QueryParams,
) -> PageResult {
    let user = user.within_named(service, list.text("owner")).await?;
    let scope = user.scope()?.clone();
    user.caller.may(Action::Manage, scope.owners.workspace())?;
    let list = list.without(&["owner"]).joined(&scope.params());
    let total = match (codes.len() as u64, scope.owners.workspace()) {
        (0, None) => return Err(Problem::invalid("Choose a workspace to move links from.")),
        (0, Some(from)) => {
            let request = List::request(service, Some(from.into()), &list)?;
            service.links.total(&user.caller, &request, 1).await?
        }
        (links, _) => Total { links, is_exact: true },
    };
    let subject = format::total(&total);
    let targets = targets(service, &user, scope.owners.workspace()).await?;
    let (frame, errors) = (user.frame(Section::Links), FieldErrors::default());
    Ok(html(&MoveLinks {
        frame,
        scope,
        codes,
        list,
        subject,
        is_empty: total.links == 0 && total.is_exact,
        targets,
        errors,
    }))
}

/// Returns the id and name of each workspace, other than `from`, that the user may put links into.
pub(super) async fn targets(
    service: &Service,
    user: &SignedIn,
    from: Option<OwnerId>,
) -> Result<Vec<(String, String)>, Error> {
    let mut views = service.workspaces.list(&user.caller).await?;
    views.retain(|view| {
        Some(view.id) != from && view.role >= WorkspaceRole::Editor && !view.is_closing
    });
    // Links that move to a personal workspace vanish for a whole team, so it is not the first choice.
    views.sort_by_key(|view| view.is_personal);
    Ok(views.into_iter().map(|view| (view.id.to_string(), view.name)).collect())
}
