//! The list of users, and inviting one.

use askama::Template;
use hopwell_core::{Role, UserId};
use hopwell_service::{Error, accounts::UserWithInvitation};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, Section, SignedIn, format::name_of, html, refused,
    user::with_new_link,
};
use crate::{
    api::RoleJson,
    app::Context,
    problem::{PageResult, Problem},
};

pub(super) const ROLES: [(&str, &str); 2] = [("member", "Member"), ("admin", "Administrator")];
pub(super) const ROLES_EXPLAINED: &str =
    "A member sees only their own links. An administrator sees everybody’s, and manages users.";

#[derive(Template)]
#[template(path = "dashboard/users.html")]
struct Users {
    frame: Frame,
    viewer: UserId,
    users: Vec<UserWithInvitation>,
    fields: Fields,
    errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    email: String,
    role: RoleJson,
}

pub(super) async fn show(context: Context, user: SignedIn) -> PageResult {
    Ok(html(&Users::seen_by(&context, &user).await?))
}

pub(super) async fn invite(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let accounts = &context.service.accounts;
    let add =
        async { accounts.add_user(&user.caller, fields.email.parse()?, fields.role.role()).await };
    match add.await {
        Ok(added) => with_new_link(&context, &user, added.id).await,
        Err(error @ (Error::Value(_) | Error::EmailTaken)) => {
            let errors = FieldErrors::only("email", &error);
            Ok(refused(error, &Users { fields, errors, ..Users::seen_by(&context, &user).await? }))
        }
        Err(error) => Err(error.into()),
    }
}

impl Users {
    async fn seen_by(context: &Context, user: &SignedIn) -> Result<Self, Problem> {
        Ok(Self {
            frame: user.frame(Section::Users),
            viewer: user.caller.user_id(),
            users: context.service.accounts.users_with_invitations(&user.caller).await?,
            fields: Fields::default(),
            errors: FieldErrors::default(),
        })
    }
}

/// Returns the value and label of a role's `<option>`.
pub(super) fn option_of(role: &Role) -> (&'static str, &'static str) {
    ROLES[usize::from(*role == Role::Admin)]
}
