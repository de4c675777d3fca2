//! The page where users change their own email address and password.

use askama::Template;
use axum::{extract::RawQuery, response::Response};
use hopwell_core::{Password, User};
use hopwell_service::{
    Error,
    safety::{Score, Trust},
};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, Section, SignedIn, html, refused, session, welcome::password_hint,
};
use crate::{app::Context, problem::PageResult};

#[derive(Template)]
#[template(path = "dashboard/account.html")]
struct Account {
    frame: Frame,
    notice: Option<&'static str>,
    /// Set only if the abuse score restricts the user, or the user is suspended.
    score: Option<(Score, User)>,
    email: String,
    email_errors: FieldErrors,
    password_errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    email: String,
    current_password: String,
    new_password: String,
}

impl Account {
    fn of(user: &SignedIn) -> Self {
        let (email_errors, password_errors) = Default::default();
        let (frame, email) = (user.frame(Section::Account), user.viewer.email.clone());
        Self { frame, notice: None, score: None, email, email_errors, password_errors }
    }
}

pub(super) async fn show(
    context: Context,
    user: SignedIn,
    RawQuery(query): RawQuery,
) -> PageResult {
    let notice = match query.as_deref() {
        Some("changed=email") => Some("Your email address is changed."),
        Some("changed=password") => {
            Some("Your password is changed, and you are signed out everywhere else.")
        }
        _ => None,
    };
    let own = context.service.accounts.own_user(&user.caller).await?;
    let score = context.service.moderator.score(&user.caller, own.id).await?;
    let score = score.filter(|score| score.trust() != Trust::Full || own.suspended_at.is_some());
    Ok(html(&Account { notice, score: score.zip(Some(own)), ..Account::of(&user) }))
}

pub(super) async fn change_email(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> Response {
    let (accounts, present) = (&context.service.accounts, Password::new(&fields.current_password));
    let change =
        async { accounts.change_email(&user.caller, &present, &fields.email.parse()?).await };
    match change.await {
        Ok(()) => user.redirect("/account?changed=email"),
        Err(error) => {
            let email_errors = beside_its_field(&error, "email");
            refused(error, &Account { email: fields.email, email_errors, ..Account::of(&user) })
        }
    }
}

pub(super) async fn change_password(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> Response {
    let (accounts, present) = (&context.service.accounts, Password::new(&fields.current_password));
    let change = async {
        accounts.change_password(&user.caller, &present, &fields.new_password.parse()?).await
    };
    let page = Account::of(&user);
    match change.await {
        Ok(session) => session::begin(&context, session, &page.frame, "/account?changed=password"),
        Err(error) => {
            let password_errors = beside_its_field(&error, "new_password");
            refused(error, &Account { password_errors, ..page })
        }
    }
}

fn beside_its_field(error: &Error, changed: &'static str) -> FieldErrors {
    match error {
        Error::WrongPassword => FieldErrors::only("current_password", "This password is wrong."),
        Error::TooManyAttempts { .. } => FieldErrors::only("current_password", error),
        Error::Value(_) | Error::EmailTaken => FieldErrors::only(changed, error),
        _ => FieldErrors::only(FieldErrors::FORM, error),
    }
}
