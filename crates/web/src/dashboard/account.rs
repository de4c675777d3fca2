//! The page where users change how they sign in, and find their workspaces and their data.

use askama::Template;
use axum::extract::RawQuery;
use hopwell_core::{Password, PublicUrl, SingleSignOn, User};
use hopwell_service::{
    Error,
    accounts::{SignIn, SignInConfig},
    safety::{Score, Trust},
};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, Section, SignedIn, format::counted, html, refused, session,
    single_sign_on, welcome::password_hint,
};
use crate::{Client, app::Context, problem::PageResult};

#[derive(Template)]
#[template(path = "dashboard/account.html")]
struct Account {
    frame: Frame,
    user: User,
    config: SignInConfig,
    notice: Option<&'static str>,
    /// Set only if the abuse score restricts the user, or the user is suspended.
    score: Option<Score>,
    /// `None` without a second factor.
    recovery_codes_left: Option<usize>,
    bookmarklet: String,
    email: String,
    email_errors: FieldErrors,
    password_errors: FieldErrors,
    second_factor_errors: FieldErrors,
    connection_errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    email: String,
    current_password: String,
    new_password: String,
    turns_off: bool,
}

impl Account {
    async fn of(context: &Context, viewer: &SignedIn) -> Result<Self, Error> {
        let (accounts, caller) = (&context.service.accounts, &viewer.caller);
        let user = accounts.own_user(caller).await?;
        let score = context.service.moderator.score(caller, user.id).await?;
        let (email_errors, password_errors, second_factor_errors, connection_errors) =
            Default::default();
        Ok(Self {
            frame: viewer.frame(Section::Account),
            config: accounts.config().clone(),
            notice: None,
            score: score
                .filter(|score| score.trust() != Trust::Full || user.suspended_at.is_some()),
            recovery_codes_left: accounts.recovery_codes_left(caller).await?,
            email: viewer.viewer.email.clone(),
            user,
            bookmarklet: bookmarklet(context.service.public_url()),
            email_errors,
            password_errors,
            second_factor_errors,
            connection_errors,
        })
    }

    fn uses_password(&self) -> bool {
        self.user.has_password && self.config.allows_passwords
    }

    fn is_connected(&self) -> bool {
        self.user.single_sign_on == SingleSignOn::Connected
    }

    fn codes_left(&self) -> Option<String> {
        self.recovery_codes_left.map(|left| counted(left as u64, "recovery code"))
    }
}

pub(super) async fn show(
    context: Context,
    user: SignedIn,
    RawQuery(query): RawQuery,
) -> PageResult {
    let page = Account::of(&context, &user).await?;
    let notice = match query.as_deref() {
        Some("changed=email") => Some("Your email address is changed."),
        Some("changed=password") => {
            Some("Your password is changed, and you are signed out everywhere else.")
        }
        Some("changed=two-factor") => {
            Some("Two-factor authentication is off, and you are signed out everywhere else.")
        }
        Some("changed=enrolment") if page.user.has_second_factor => Some(
            "Two-factor authentication is on. If you have not saved your recovery codes, set it up again \
             to get new ones.",
        ),
        Some("changed=single-sign-on") => Some("You can now sign in with single sign-on."),
        _ => None,
    };
    Ok(html(&Account { notice, ..page }))
}

pub(super) async fn change_email(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (accounts, present) = (&context.service.accounts, Password::new(&fields.current_password));
    let change =
        async { accounts.change_email(&user.caller, &present, &fields.email.parse()?).await };
    let Err(error) = change.await else { return Ok(user.redirect("/account?changed=email")) };
    let email_errors = beside_its_field(&error, "email");
    Ok(refused(
        error,
        &Account { email: fields.email, email_errors, ..Account::of(&context, &user).await? },
    ))
}

pub(super) async fn change_password(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (accounts, present) = (&context.service.accounts, Password::new(&fields.current_password));
    let change = async {
        accounts.change_password(&user.caller, &present, &fields.new_password.parse()?).await
    };
    Ok(match change.await {
        Ok(outcome) => session::after_password(
            &context,
            outcome,
            &user.frame(Section::Account),
            "/account?changed=password",
        ),
        Err(error) => {
            let password_errors = beside_its_field(&error, "new_password");
            refused(error, &Account { password_errors, ..Account::of(&context, &user).await? })
        }
    })
}

pub(super) async fn change_second_factor(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (accounts, present) = (&context.service.accounts, Password::new(&fields.current_password));
    let changed = if fields.turns_off {
        let removed = accounts.remove_own_second_factor(&user.caller, &present).await;
        removed.map(|()| user.redirect("/account?changed=two-factor"))
    } else {
        let begun = accounts.begin_enrolment(&user.caller, &present).await.map(SignIn::Challenged);
        begun.map(|begun| {
            session::after_password(&context, begun, &user.frame(Section::Account), "/account")
        })
    };
    let Err(error) = changed else { return Ok(changed?) };
    let second_factor_errors = beside_its_field(&error, FieldErrors::FORM);
    Ok(refused(error, &Account { second_factor_errors, ..Account::of(&context, &user).await? }))
}

pub(super) async fn connect(
    context: Context,
    client: Client,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let start = async {
        let present = Password::new(&fields.current_password);
        let token = context.service.accounts.begin_connecting(&user.caller, &present).await?;
        let (frame, next) = (user.frame(Section::Account), "/account?changed=single-sign-on");
        single_sign_on::start_after_form(&context, client, frame, token, next).await
    };
    let error = match start.await {
        Ok(page) => return Ok(page),
        Err(error) => error,
    };
    let connection_errors = beside_its_field(&error, FieldErrors::FORM);
    Ok(refused(error, &Account { connection_errors, ..Account::of(&context, &user).await? }))
}

fn beside_its_field(error: &Error, changed: &'static str) -> FieldErrors {
    match error {
        Error::WrongPassword => FieldErrors::only("current_password", "This password is wrong."),
        Error::TooManyAttempts { .. } => FieldErrors::only("current_password", error),
        Error::Value(_) | Error::EmailTaken => FieldErrors::only(changed, error),
        _ => FieldErrors::only(FieldErrors::FORM, error),
    }
}

/// It only fills in the form, so that no other site can make a link in the user's name.
fn bookmarklet(public_url: &PublicUrl) -> String {
    format!(
        "javascript:void(open('{public_url}/-/?'+new URLSearchParams(\
         {{shorten:location.href,title:document.title.slice(0,200)}}),'_blank','noopener'))"
    )
}
