//! The page behind a one-time link: set-up, an invitation, or a forgotten password.

use std::fmt::Display;

use askama::Template;
use axum::{
    extract::{Path, rejection::PathRejection},
    http::StatusCode,
    response::IntoResponse,
};
use hopwell_core::{NewPassword, Token, User};
use hopwell_service::{Error, accounts::INVITATION_LIFETIME};
use serde::Deserialize;

use super::{
    FieldErrors, Frame,
    form::GuestForm,
    html, refused,
    session::{self, Guest},
};
use crate::{
    app::Context,
    problem::{PageResult, Problem},
};

pub(super) const INVITATION_DAYS: u64 = INVITATION_LIFETIME.as_secs() / 86_400;

#[derive(Template)]
#[template(path = "dashboard/welcome.html")]
struct Welcome {
    frame: Frame,
    csrf: String,
    token: Token,
    user: User,
    email: String,
    errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    email: String,
    password: String,
}

/// Returns the URL of an invitation, on a server whose short links start with `base`.
pub fn invitation_link(base: impl Display, token: &Token) -> String {
    format!("{base}/-/welcome/{}", token.reveal())
}

pub(super) fn password_hint() -> String {
    let fewest = NewPassword::MIN_CHARACTERS;
    format!("At least {fewest} characters. A few unrelated words make a good one.")
}

pub(super) async fn show(
    context: Context,
    token: Result<Path<String>, PathRejection>,
    guest: Guest,
) -> PageResult {
    let cookie = guest.cookie.clone();
    let page = Welcome::new(&context, token, guest, String::new()).await?;
    Ok((cookie, html(&page)).into_response())
}

pub(super) async fn submit(
    context: Context,
    token: Result<Path<String>, PathRejection>,
    guest: Guest,
    GuestForm(fields): GuestForm<Fields>,
) -> PageResult {
    let mut page = Welcome::new(&context, token, guest, fields.email).await?;
    let email = page.errors.check("email", page.email.parse());
    let password = page.errors.check("password", fields.password.parse());
    let (Some(email), Some(password)) = (email, password) else {
        return Ok((StatusCode::BAD_REQUEST, html(&page)).into_response());
    };
    match context.service.accounts.accept_invitation(&page.token, email, &password).await {
        Ok(session) => Ok(session::begin(&context, session, &page.frame, "/")),
        Err(Error::NotFound(_)) => Err(invitation_not_found()),
        Err(error) => {
            let field = if error == Error::EmailTaken { "email" } else { FieldErrors::FORM };
            page.errors = FieldErrors::only(field, &error);
            Ok(refused(error, &page))
        }
    }
}

impl Welcome {
    async fn new(
        context: &Context,
        token: Result<Path<String>, PathRejection>,
        Guest { frame, csrf, .. }: Guest,
        typed_email: String,
    ) -> Result<Self, Problem> {
        let token =
            token.ok().and_then(|token| token.parse().ok()).ok_or_else(invitation_not_found)?;
        let user = match context.service.accounts.invited(&token).await {
            Err(Error::NotFound(_)) => return Err(invitation_not_found()),
            user => user?,
        };
        let email = user.email.as_ref().map_or(typed_email, |email| email.as_str().to_owned());
        Ok(Self { frame, csrf, token, user, email, errors: FieldErrors::default() })
    }

    fn heading(&self) -> &str {
        match &self.user {
            User { email: None, .. } => "Set up Hopwell",
            User { has_password: true, .. } => "Choose a new password",
            _ => "Welcome to Hopwell",
        }
    }
}

fn invitation_not_found() -> Problem {
    let detail = format!(
        "This link has been used, has been replaced by a newer one, or is more than \
         {INVITATION_DAYS} days old. An administrator can make you another. If you are setting the \
         server up, use the link that it printed at its last start."
    );
    Problem::new(StatusCode::NOT_FOUND, "not_found", detail)
}
