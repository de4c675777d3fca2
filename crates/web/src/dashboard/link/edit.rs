//! Saving a link's edit form, and choosing its destination from its history or its A/B test.

use axum::response::Response;
use hopwell_core::{Destination, Link, LinkKey, Patch, campaign::Split};
use hopwell_service::{Error, Service, links::Precondition};
use jiff::tz::TimeZone;
use serde::Deserialize;

use super::LinkPage;
use crate::{
    api::LinkPath,
    app::Context,
    dashboard::{
        FieldErrors, Form, Section, SignedIn,
        link_form::{self, LinkFields},
        refused,
        urls::{self, QueryParams},
    },
    problem::{PageResult, Problem},
};

const OUTDATED: &str = "This link was changed while you had it open, so nothing was saved. The \
    form now has your changes on top of the newer version. Check the history, and save again.";

#[derive(Deserialize)]
pub(in crate::dashboard) struct EditForm {
    /// This is a string, because serde passes only strings to a struct with a flattened field.
    pub(super) version: String,
    /// The fields as they were rendered, in JSON. Comparing with them shows what the user changed.
    pub(super) drawn: String,
    #[serde(flatten)]
    pub(super) fields: LinkFields,
}

#[derive(Deserialize)]
pub(in crate::dashboard) struct Repoint {
    version: String,
    long_url: String,
}

pub(in crate::dashboard) async fn save(
    context: Context,
    user: SignedIn,
    LinkPath(key): LinkPath,
    Form(mut form): Form<EditForm>,
) -> PageResult {
    form.fields.apply_utm();
    let drawn = serde_json::from_str(&form.drawn).map_err(unreadable)?;
    apply(&context.service, &user, &key, &form.version, form.fields, drawn).await
}

pub(in crate::dashboard) async fn restore(
    context: Context,
    user: SignedIn,
    LinkPath(key): LinkPath,
    Form(Repoint { version, long_url }): Form<Repoint>,
) -> PageResult {
    let typed = LinkFields { long_url, ..LinkFields::default() };
    apply(&context.service, &user, &key, &version, typed, LinkFields::default()).await
}

/// Makes a variant the link's only destination.
pub(in crate::dashboard) async fn end_split(
    context: Context,
    user: SignedIn,
    LinkPath(key): LinkPath,
    Form(Repoint { version, long_url }): Form<Repoint>,
) -> PageResult {
    let (destination, split) = (Some(Destination::of_link(&long_url)?), Some(Split::default()));
    let precondition = Precondition::OneOf(vec![version.parse().map_err(unreadable)?]);
    let patch = Patch { destination, split, ..Patch::default() };
    let link = context.service.links.edit(&user.caller, &key, &patch, &precondition).await?.link;
    Ok(user.redirect(&format!("{}?done=winner", urls::of_link(&link.key))))
}

async fn apply(
    service: &Service,
    user: &SignedIn,
    key: &LinkKey,
    version: &str,
    typed: LinkFields,
    drawn: LinkFields,
) -> PageResult {
    let version: u32 = version.parse().map_err(unreadable)?;
    let mut errors = FieldErrors::default();
    let patch = typed.changes_from(&drawn, &user.frame(Section::Links).zone, &mut errors);
    let mut error = FieldErrors::refusal();
    if errors.is_empty() {
        let edit = async {
            let precondition = service.links.unless_retitled(&user.caller, key, version).await?;
            service.links.edit(&user.caller, key, &patch, &precondition).await
        };
        match edit.await {
            Ok(view) => return Ok(saved(service, user, &view.link, &patch)),
            Err(refusal) => error = refusal,
        }
        errors = link_form::beside_its_field(&error);
    }

    let mut page = LinkPage::read(service, user, key, &QueryParams::default()).await?;
    let link = &page.shown.link;
    // A conflict counts as success if somebody else has made exactly the same change.
    let sets_password = matches!(patch.password, Some(Some(_)));
    if error == Error::Outdated
        && !sets_password
        && patch.clone().applied_to(link.settings.clone()) == link.settings
    {
        return Ok(saved(service, user, link, &patch));
    }
    if error == Error::Outdated {
        errors = FieldErrors::default();
    }
    // The form comes back with the newest version, so the conflict must be reported now.
    if link.version != version {
        errors.check(FieldErrors::FORM, Err::<(), _>(OUTDATED));
    }
    page.form.fields = typed.carried_over(drawn, page.form.fields);
    page.errors = errors;
    Ok(refused(error, &page))
}

fn saved(service: &Service, user: &SignedIn, link: &Link, patch: &Patch) -> Response {
    let notices = service.notices_after(patch, &link.settings);
    let mut fields: Vec<_> = notices.iter().map(|notice| notice.field).collect();
    fields.dedup();
    let done = QueryParams::default().with("done", "save");
    let done = if fields.is_empty() { done } else { done.with("saved", &fields.join(",")) };
    user.redirect(&done.at(&urls::of_link(&link.key)))
}

fn unreadable<E>(_: E) -> Problem {
    Problem::invalid("The form is incomplete. Go back, reload the page and try again.")
}

impl EditForm {
    pub(super) fn of(link: &Link, zone: &TimeZone) -> Self {
        let fields = LinkFields::of(&link.settings, zone);
        let drawn = serde_json::to_string(&fields).unwrap_or_default();
        Self { version: link.version.to_string(), drawn, fields }
    }
}
