//! An administrator's page for one user.

use askama::Template;
use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use hopwell_core::{Role, User, UserId};
use hopwell_service::{Error, LinksOfRemoved, safety::Score};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, NoFields, Section, SignedIn,
    format::name_of,
    html, invitation_link, moderation, refused,
    urls::QueryParams,
    users::{ROLES, ROLES_EXPLAINED, option_of},
    welcome::INVITATION_DAYS,
};
use crate::{
    api::{IdPath, RoleJson},
    app::Context,
    problem::{PageResult, Problem},
};

#[derive(Template)]
#[template(path = "dashboard/user.html")]
struct UserPage {
    frame: Frame,
    user: User,
    is_viewer: bool,
    score: Option<Score>,
    done: Option<&'static str>,
    new_link: Option<String>,
    errors: FieldErrors,
}

#[derive(Deserialize)]
pub(super) struct RoleFields {
    role: RoleJson,
}

#[derive(Deserialize)]
pub(super) struct RemovalFields {
    links: LinksField,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum LinksField {
    Keep,
    /// Keeps the links blocked. It is offered for a suspended user.
    Blocked,
    Delete,
}

pub(super) async fn show(
    context: Context,
    admin: SignedIn,
    IdPath(id): IdPath<UserId>,
    params: QueryParams,
) -> PageResult {
    let done = moderation::action::outcome(&params);
    Ok(html(&UserPage { done, ..UserPage::of(&context, &admin, id).await? }))
}

pub(super) async fn invite(
    context: Context,
    admin: SignedIn,
    IdPath(id): IdPath<UserId>,
    _: Form<NoFields>,
) -> PageResult {
    with_new_link(&context, &admin, id).await
}

/// Responds with the page and not a redirect, because the invitation link cannot be read again.
pub(super) async fn with_new_link(context: &Context, admin: &SignedIn, id: UserId) -> PageResult {
    let page = UserPage::of(context, admin, id).await?;
    let token = context.service.accounts.invite(&admin.caller, id).await?;
    let new_link = Some(invitation_link(context.service.public_url(), &token));
    Ok((StatusCode::CREATED, html(&UserPage { new_link, ..page })).into_response())
}

pub(super) async fn set_role(
    context: Context,
    admin: SignedIn,
    IdPath(id): IdPath<UserId>,
    Form(fields): Form<RoleFields>,
) -> PageResult {
    let (page, role) = (UserPage::of(&context, &admin, id).await?, fields.role.role());
    Ok(match context.service.accounts.set_role(&admin.caller, id, role).await {
        Ok(()) if page.is_viewer && role == Role::Member => admin.redirect("/"),
        Ok(()) => admin.redirect("/users"),
        Err(error) => page.refusing("role", error),
    })
}

pub(super) async fn remove(
    context: Context,
    admin: SignedIn,
    IdPath(id): IdPath<UserId>,
    Form(fields): Form<RemovalFields>,
) -> PageResult {
    let (page, service) = (UserPage::of(&context, &admin, id).await?, &context.service);
    let their_links = match fields.links {
        LinksField::Keep => LinksOfRemoved::ReleaseAndPassOn,
        LinksField::Blocked => LinksOfRemoved::PassOn,
        LinksField::Delete => LinksOfRemoved::Delete,
    };
    Ok(match service.remove_user(&admin.caller, id, their_links).await {
        Ok(()) => admin.redirect("/users"),
        Err(error) => page.refusing(FieldErrors::FORM, error),
    })
}

impl UserPage {
    async fn of(context: &Context, admin: &SignedIn, id: UserId) -> Result<Self, Problem> {
        Ok(Self {
            frame: admin.frame(Section::Users),
            user: context.service.accounts.user(&admin.caller, id).await?,
            is_viewer: id == admin.caller.user_id(),
            score: context.service.moderator.score(&admin.caller, id).await?,
            done: None,
            new_link: None,
            errors: FieldErrors::default(),
        })
    }

    fn refusing(self, field: &'static str, error: Error) -> Response {
        let errors = FieldErrors::only(field, &error);
        refused(error, &Self { errors, ..self })
    }
}
