//! Actions on one row's link, on the ticked links, or on all that match the list's filters.

use hopwell_core::{InvalidValue, time};
use hopwell_service::{
    Service,
    links::{BulkAction, BulkOutcome, ListRequest},
};
use jiff::Timestamp;
use serde::Deserialize;

use super::{Home, List, deletion};
use crate::{
    app::Context,
    dashboard::{
        Form, SignedIn, compare,
        field_errors::plain,
        format, link_form, move_links, refused,
        urls::{self, QueryParams},
    },
    problem::{PageResult, Problem},
};

const MAX_FAILURES_SHOWN: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::dashboard) struct Selection {
    pub(super) code: Vec<String>,
    /// The action is for all links that match the list, on every page.
    pub(super) all: bool,
    pub(super) tags: String,
    action: String,
    /// The button in a row's menu: an action, a space, and the link. It overrules the ticks.
    row: String,
    /// The query of the list to go back to.
    list: String,
    confirmed: bool,
    /// The workspace to move the links to.
    to: String,
    /// The time of the deletion to undo.
    undo: Option<Timestamp>,
}

pub(in crate::dashboard) async fn apply(
    context: Context,
    user: SignedIn,
    Form(mut selection): Form<Selection>,
) -> PageResult {
    if let Some((action, link)) = selection.row.split_once(' ') {
        (selection.action, selection.code, selection.all) =
            (action.into(), vec![link.into()], false);
    }
    let (service, list) = (&context.service, List::params_in(&QueryParams::parse(&selection.list)));
    match selection.action.as_str() {
        "compare" => return Ok(user.redirect(&compare::path_for(&selection.code, &list))),
        "move" if selection.all => return Ok(user.redirect(&list.without(&["cursor"]).at("/move"))),
        "move" if selection.to.is_empty() && !selection.code.is_empty() => {
            return move_links::ask(service, &user, selection.code, list).await;
        }
        _ => {}
    }
    let action = match selection.action(service.now()) {
        Ok(BulkAction::Delete) if !selection.confirmed => {
            return Ok(deletion::ask(&user, selection, list));
        }
        Ok(action) => action,
        Err(error) => {
            let (home, failures) =
                (Home::new(service, &user, &list).await?, vec![error.to_string()]);
            return Ok(refused(error.into(), &Home { selection, failures, ..home }));
        }
    };
    let result = carry_out(service, &user, &selection, &action, &list).await?;
    let list = if selection.all { list.without(&["cursor"]) } else { list };
    let mut done = list.with("done", &selection.action).with("count", &result.changed.to_string());
    if result.unchanged > 0 {
        done = done.with("unchanged", &result.unchanged.to_string());
    }
    if let (BulkAction::Bin(at), 1..) = (action, result.changed) {
        done = done.with("undo", &at.to_string());
    }
    let Some((_, first)) = result.failures.first() else { return Ok(user.redirect(&done.at("/"))) };
    let shown = &result.failures[..result.failures.len().min(MAX_FAILURES_SHOWN)];
    let mut failures = Vec::from_iter(
        shown.iter().map(|(key, error)| format!("{}: {}", key.name(), plain(error))),
    );
    let more = result.skipped + (result.failures.len() - shown.len()) as u64;
    failures.extend(
        (more > 0).then(|| format!("Not changed either: {}.", format::counted(more, "more link"))),
    );
    let home = Home {
        done: outcome(&done).filter(|_| result.changed + result.unchanged > 0),
        undo: done.get("undo").map(str::to_owned),
        failures,
        selection: Selection {
            code: shown.iter().map(|(key, _)| urls::reference(key)).collect(),
            ..selection
        },
        ..Home::new(service, &user, &list).await?
    };
    Ok(refused(first.clone(), &home))
}

async fn carry_out(
    service: &Service,
    user: &SignedIn,
    selection: &Selection,
    action: &BulkAction,
    list: &QueryParams,
) -> Result<BulkOutcome, Problem> {
    let (links, caller) = (&service.links, &user.caller);
    let owners = list.get("owner").map(str::parse).transpose()?;
    if let Some(at) = selection.undo {
        return Ok(links
            .undo_bin(caller, ListRequest { owners, ..ListRequest::default() }, at)
            .await?);
    }
    if !selection.all {
        let keys = selection.code.iter().map(|reference| urls::referenced(reference));
        return Ok(links.apply_to_all(caller, keys.collect::<Result<_, _>>()?, action).await?);
    }
    let request = List::request(service, owners, list)?;
    // Links that nobody has seen listed are erased only from the bin.
    let request = if *action == BulkAction::Delete { request.in_bin() } else { request };
    Ok(links.apply_to_matching(caller, request, action).await?)
}

/// Returns the message that the list shows after an action.
pub(super) fn outcome(params: &QueryParams) -> Option<String> {
    let links = |name| Some(format::counted(params.get(name)?.parse().ok()?, "link"));
    let (before, after, reason) = match params.get("done")? {
        "pause" => ("Paused", "", "had been paused already"),
        "resume" => ("Resumed", "", "had not been paused"),
        "tag" => ("Tagged", "", "had the tag already"),
        "untag" => ("Removed the tag from", "", "did not have it"),
        "archive" => ("Archived", "", "had been archived already"),
        "unarchive" => ("Took", " out of the archive", "had not been archived"),
        "move" => ("Moved", "", "had been there already"),
        "delete" => ("Moved", " to the bin", "had been deleted already"),
        "restore" => ("Restored", "", "had not been in the bin"),
        "erase" => ("Deleted", " for good", "had been deleted already"),
        _ => return None,
    };
    let rest = links("unchanged").map(|links| format!(" {links} {reason}.")).unwrap_or_default();
    Some(format!("{before} {}{after}.{rest}", links("count")?))
}

impl Selection {
    fn action(&self, now: Timestamp) -> Result<BulkAction, InvalidValue> {
        let tags = link_form::split_tags(&self.tags);
        match self.action.as_str() {
            _ if self.code.is_empty() && !self.all && self.undo.is_none() => {
                Err(InvalidValue::new("Tick at least one link first."))
            }
            "tag" | "untag" if tags.is_empty() => Err(InvalidValue::new("Type the tag first.")),
            "tag" => Ok(BulkAction::AddTags(tags)),
            "untag" => Ok(BulkAction::RemoveTags(tags)),
            "pause" => Ok(BulkAction::Pause),
            "resume" => Ok(BulkAction::Resume),
            "archive" => Ok(BulkAction::Archive),
            "unarchive" => Ok(BulkAction::Unarchive),
            "move" => Ok(BulkAction::MoveTo(self.to.parse()?)),
            "delete" => Ok(BulkAction::Bin(time::whole_microseconds(now))),
            "restore" => Ok(BulkAction::Restore),
            "erase" => Ok(BulkAction::Delete),
            _ => Err(InvalidValue::new("Choose what to do with the links.")),
        }
    }

    pub(super) fn has(&self, reference: &str) -> bool {
        self.code.iter().any(|ticked| ticked == reference)
    }
}
