//! Signing in and out.

use askama::Template;
use axum::{
    extract::RawQuery,
    response::{IntoResponse, Response},
};
use hopwell_core::Password;
use hopwell_service::accounts::Attempt;
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, NoFields, SignedIn,
    cookies::Cookie,
    form::GuestForm,
    html, refused,
    session::{self, Guest},
    urls::QueryParams,
};
use crate::{Client, app::Context, problem::PageResult};

#[derive(Template)]
#[template(path = "dashboard/sign_in.html")]
struct SignIn {
    frame: Frame,
    csrf: String,
    awaits_set_up: bool,
    email: String,
    next: String,
    /// Whether the visitor sent a form after their session had ended.
    ended: bool,
    errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    email: String,
    password: String,
    next: String,
    ended: bool,
}

pub(super) async fn show(
    context: Context,
    RawQuery(query): RawQuery,
    signed_in: Result<SignedIn, Response>,
    guest: Guest,
) -> PageResult {
    let Fields { next, ended, .. } =
        serde_html_form::from_str(&query.unwrap_or_default()).unwrap_or_default();
    if signed_in.is_ok() {
        return Ok(guest.frame.redirect(safe_next_path(&next)));
    }
    let page = SignIn {
        frame: guest.frame,
        csrf: guest.csrf,
        awaits_set_up: context.service.accounts.awaits_set_up().await?,
        email: String::new(),
        next,
        ended,
        errors: FieldErrors::default(),
    };
    Ok((guest.cookie, html(&page)).into_response())
}

pub(super) async fn submit(
    context: Context,
    client: Client,
    Guest { frame, csrf, browser_mark, .. }: Guest,
    GuestForm(Fields { email, password, next, .. }): GuestForm<Fields>,
) -> Response {
    let attempt = Attempt {
        email: email.parse().ok(),
        password: Password::new(&password),
        from: client.limited_as,
        browser_mark,
    };
    match context.service.accounts.sign_in(attempt).await {
        Ok(session) => session::begin(&context, session, &frame, safe_next_path(&next)),
        Err(error) => {
            let errors = FieldErrors::only("password", &error);
            let (awaits_set_up, ended) = (false, false);
            refused(error, &SignIn { frame, csrf, awaits_set_up, email, next, ended, errors })
        }
    }
}

pub(super) async fn sign_out(context: Context, user: SignedIn, _: Form<NoFields>) -> PageResult {
    context.service.accounts.sign_out(&user.caller).await?;
    let cookie = Cookie::SESSION.clear(context.service.public_url());
    Ok(([cookie], user.redirect("/sign-in")).into_response())
}

/// Redirects to sign in after a form failed. `next` is the form's draft, or else its own path.
pub(super) fn after_ended_session(frame: &Frame, next: &str) -> Response {
    frame.redirect(&QueryParams::default().with("ended", "true").with("next", next).at("/sign-in"))
}

/// Returns `next` if it stays under the dashboard's root, or else `/`. This prevents an open
/// redirect: short links lie above the root, and browsers read `\` as `/` and `%2e` as a dot.
pub(super) fn safe_next_path(next: &str) -> &str {
    let path = next.split(['?', '#']).next().unwrap_or_default();
    let climbs = |segment: &str| segment.to_ascii_lowercase().replace("%2e", ".") == "..";
    let is_ours = next.starts_with('/')
        && next.bytes().all(|byte| byte.is_ascii_graphic())
        && !path.split(['/', '\\']).any(climbs);
    if is_ours { next } else { "/" }
}
