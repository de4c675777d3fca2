//! The blocklist's entries, and the state of its feeds.

use askama::Template;
use axum::{extract::State, response::Response};
use hopwell_core::{BlocklistEntry, EntryId, Label};
use hopwell_service::{Service, safety::FeedHealth};
use serde::Deserialize;

use super::Desk;
use crate::{
    api::{IdPath, Paging},
    app::Context,
    dashboard::{
        FieldErrors, Form, Frame, NoFields, SignedIn, address::Choices, html, refused, wording,
    },
    problem::Problem,
};

const PATH: &str = "/moderation/blocklist";
const PAGE: usize = 100;

#[derive(Template)]
#[template(path = "dashboard/moderation/blocklist.html")]
struct Blocklist {
    frame: Frame,
    desk: Desk,
    entries: Vec<BlocklistEntry>,
    next: Option<String>,
    feeds: Vec<FeedHealth>,
    fields: Fields,
    errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::dashboard) struct Fields {
    entry: String,
    reason: String,
}

pub(in crate::dashboard) async fn show(
    State(context): State<Context>,
    admin: SignedIn,
    choices: Choices,
) -> Result<Response, Problem> {
    Ok(html(&Blocklist::read(&context.service, &admin, &choices).await?))
}

pub(in crate::dashboard) async fn add(
    State(context): State<Context>,
    admin: SignedIn,
    Form(fields): Form<Fields>,
) -> Result<Response, Problem> {
    let mut errors = FieldErrors::default();
    let pattern = errors.check("entry", fields.entry.parse());
    let mut error = FieldErrors::refusal();
    if let Some((pattern, note)) =
        pattern.zip(errors.check("reason", Label::reason(&fields.reason)))
    {
        match context.service.moderator.add_entry(&admin.caller, pattern, note).await {
            Ok(_) => return Ok(admin.redirect(&format!("{PATH}?done=add_entry"))),
            Err(refusal) => error = refusal,
        }
        errors = FieldErrors::only(FieldErrors::FORM, &error);
    }
    let page = Blocklist::read(&context.service, &admin, &Choices::default()).await?;
    Ok(refused(error, &Blocklist { fields, errors, ..page }))
}

pub(in crate::dashboard) async fn remove(
    State(context): State<Context>,
    admin: SignedIn,
    IdPath(id): IdPath<EntryId>,
    _: Form<NoFields>,
) -> Result<Response, Problem> {
    context.service.moderator.remove_entry(&admin.caller, id).await?;
    Ok(admin.redirect(&format!("{PATH}?done=remove_entry")))
}

impl Blocklist {
    async fn read(service: &Service, admin: &SignedIn, choices: &Choices) -> Result<Self, Problem> {
        let below = choices.get("cursor").map(str::parse).transpose()?;
        let mut entries = service.moderator.entries(&admin.caller, below, PAGE + 1).await?;
        let (frame, desk) = Desk::at(PATH, admin, choices);
        Ok(Self {
            frame,
            desk,
            next: Paging::cut(&mut entries, PAGE, |entry| entry.id),
            entries,
            feeds: service.moderator.feeds(&admin.caller)?,
            fields: Fields::default(),
            errors: FieldErrors::default(),
        })
    }
}

fn entries_of(feed: &FeedHealth) -> String {
    wording::number(feed.entries as u64)
}
