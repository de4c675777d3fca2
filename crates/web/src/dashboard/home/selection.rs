//! Acting on the links that are ticked.

use askama::Template;
use axum::{extract::State, response::Response};
use hopwell_core::InvalidValue;
use hopwell_service::{Error, Service, links::BulkAction};
use serde::Deserialize;

use super::{Home, List};
use crate::{
    app::Context,
    dashboard::{
        Form, Frame, Section, SignedIn,
        address::{self, Choices},
        html, link_form, refused, wording,
    },
    problem::Problem,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::dashboard) struct Selection {
    pub(super) code: Vec<String>,
    pub(super) tags: String,
    action: String,
    /// The query of the list to go back to.
    list: String,
    confirmed: bool,
}

#[derive(Template)]
#[template(path = "dashboard/confirm_delete.html")]
struct ConfirmDelete {
    frame: Frame,
    codes: Vec<String>,
    list: Choices,
}

pub(in crate::dashboard) async fn apply(
    State(context): State<Context>,
    user: SignedIn,
    Form(selection): Form<Selection>,
) -> Result<Response, Problem> {
    let list = List::choices_in(&Choices::parse(&selection.list));
    match selection.action() {
        Ok(BulkAction::Delete) if !selection.confirmed => {
            let frame = user.frame(Section::Links);
            Ok(html(&ConfirmDelete { frame, codes: selection.code, list }))
        }
        Ok(action) => carry_out(&context.service, &user, selection, &action, &list).await,
        Err(error) => {
            let home = Home::new(&context.service, &user, &list).await?;
            let failures = vec![error.to_string()];
            Ok(refused(error.into(), &Home { selection, failures, ..home }))
        }
    }
}

async fn carry_out(
    service: &Service,
    user: &SignedIn,
    selection: Selection,
    action: &BulkAction,
    list: &Choices,
) -> Result<Response, Problem> {
    let keys = selection.code.iter().map(|reference| address::referenced(reference));
    let keys = keys.collect::<Result<Vec<_>, _>>()?;
    let outcomes = service.links.apply_to_all(&user.caller, &keys, action).await?;
    let (code, errors): (Vec<_>, Vec<_>) = (selection.code.into_iter().zip(outcomes))
        .filter_map(|(code, outcome)| match outcome {
            // A second press of the button finds its work done.
            Err(Error::Gone(_)) if *action == BulkAction::Delete => None,
            outcome => Some((code, outcome.err()?)),
        })
        .unzip();
    let count = keys.len() - errors.len();
    let done = list.with("done", &selection.action).with("count", &count.to_string());
    let Some(first) = errors.first() else { return Ok(user.redirect(&done.at("/"))) };
    let home = Home {
        done: outcome(&done).filter(|_| count > 0),
        failures: code
            .iter()
            .zip(&errors)
            .map(|(code, error)| format!("{}: {error}", code.trim_start_matches('/')))
            .collect(),
        selection: Selection { code, ..selection },
        ..Home::new(service, user, list).await?
    };
    Ok(refused(first.clone(), &home))
}

/// What the list says after an action.
pub(super) fn outcome(choices: &Choices) -> Option<String> {
    let links = wording::counted(choices.get("count")?.parse().ok()?, "link");
    Some(match choices.get("done")? {
        "pause" => format!("Paused {links}."),
        "resume" => format!("Resumed {links}."),
        "tag" => format!("Tagged {links}."),
        "untag" => format!("Removed the tag from {links}."),
        "delete" => format!("Deleted {links}."),
        _ => return None,
    })
}

impl Selection {
    fn action(&self) -> Result<BulkAction, InvalidValue> {
        let tags = link_form::split_tags(&self.tags);
        match self.action.as_str() {
            _ if self.code.is_empty() => Err(InvalidValue::new("Tick at least one link first.")),
            "tag" | "untag" if tags.is_empty() => Err(InvalidValue::new("Type the tag first.")),
            "tag" => Ok(BulkAction::AddTags(tags)),
            "untag" => Ok(BulkAction::RemoveTags(tags)),
            "pause" => Ok(BulkAction::Pause),
            "resume" => Ok(BulkAction::Resume),
            "delete" => Ok(BulkAction::Delete),
            _ => Err(InvalidValue::new("Choose what to do with the links.")),
        }
    }

    pub(super) fn has(&self, reference: &str) -> bool {
        self.code.iter().any(|ticked| ticked == reference)
    }
}
