//! Form extractors, with protection against cross-site request forgery (CSRF).
//!
//! The `csrf` field must be derived from a cookie, which no other site can read. Host names are not
//! compared, because a proxy may change them and the operator may use any.

use askama::Template;
use axum::{
    extract::{FromRequest, Request},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use hopwell_core::Token;
use hopwell_service::Error;
use serde::{Deserialize, de::DeserializeOwned};

use super::{cookies::Cookie, html};
use crate::{
    api::{BufferedBody, MAX_ANONYMOUS_BODY_BYTES, MAX_BODY_BYTES, is_from_another_site},
    app::Context,
    problem::Problem,
};

/// Fits an email address, two passwords and the path of the next page.
const MAX_GUEST_FORM: usize = 16 * 1024;

/// A form from somebody who is signed in. A repeated field goes into a `Vec`.
pub(crate) struct Form<T>(pub T);

/// A form from a [`Guest`](super::session::Guest), such as the sign-in form.
pub(super) struct GuestForm<T>(pub T);

/// A form that anybody may send.
pub(super) struct PublicForm<T>(pub T);

/// The fields of a form that is only a button.
#[derive(Deserialize)]
pub(crate) struct NoFields {}

impl<T: DeserializeOwned> FromRequest<Context> for Form<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, context: &Context) -> Result<Self, Problem> {
        receive::<_, MAX_BODY_BYTES>(request, context, Cookie::SESSION).await.map(Self)
    }
}

impl<T: DeserializeOwned> FromRequest<Context> for GuestForm<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, context: &Context) -> Result<Self, Problem> {
        receive::<_, MAX_GUEST_FORM>(request, context, Cookie::GUEST).await.map(Self)
    }
}

impl<T: DeserializeOwned> FromRequest<Context> for PublicForm<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, context: &Context) -> Result<Self, Problem> {
        let body = BufferedBody::<MAX_ANONYMOUS_BODY_BYTES>::from_request(request, context).await?;
        fields(body.bytes()).map(Self)
    }
}

pub(super) fn csrf_token(cookie: &Token) -> Token {
    Token::derived("csrf", cookie.reveal())
}

async fn receive<T: DeserializeOwned, const LIMIT: usize>(
    request: Request,
    context: &Context,
    tied_to: Cookie,
) -> Result<T, Problem> {
    #[derive(Deserialize)]
    struct Proof {
        csrf: String,
    }
    let headers = request.headers().clone();
    let body = BufferedBody::<LIMIT>::from_request(request, context).await?;
    let proof = serde_html_form::from_bytes::<Proof>(body.bytes()).ok();
    check(&headers, tied_to, proof.map(|proof| proof.csrf).as_deref(), context)?;
    fields(body.bytes())
}

/// Checks the CSRF token of a request from a script, which sends it in a header.
pub(super) fn check_script(headers: &HeaderMap, context: &Context) -> Result<(), Problem> {
    let proof = headers.get("x-csrf-token").and_then(|proof| proof.to_str().ok());
    check(headers, Cookie::SESSION, proof, context)
}

fn check(
    headers: &HeaderMap,
    tied_to: Cookie,
    proof: Option<&str>,
    context: &Context,
) -> Result<(), Problem> {
    let forged = |detail| Problem::new(StatusCode::FORBIDDEN, "forged_form", detail);
    // A sibling subdomain can plant a cookie, but cannot forge `Sec-Fetch-Site`.
    if is_from_another_site(headers) {
        return Err(forged("This form was sent from another site, so nothing was changed.".into()));
    }
    let cookie = tied_to.get(headers).ok_or_else(|| forged(no_cookie(context)))?;
    if proof.and_then(|proof| proof.parse().ok()) != Some(csrf_token(&cookie)) {
        let advice = "This form is out of date, so nothing was changed. Go back, reload the page \
                      and try again.";
        return Err(forged(advice.into()));
    }
    Ok(())
}

fn fields<T: DeserializeOwned>(body: &[u8]) -> Result<T, Problem> {
    serde_html_form::from_bytes(body)
        .map_err(|error| Problem::invalid(format!("Cannot read the form: {error}.")))
}

fn no_cookie(context: &Context) -> String {
    let advice = "The browser sent no cookie with this form. Allow cookies, and reload the page.";
    match context.service.public_url() {
        url if url.is_https() => format!("{advice} They travel only over https, so use {url}/-/."),
        _ => advice.to_owned(),
    }
}

/// Shows a form again, with the status and `Retry-After` of the error that it displays.
pub(crate) fn refused(error: Error, page: &impl Template) -> Response {
    let (mut head, _) = Problem::from(error).into_response().into_parts();
    head.extensions.clear();
    head.headers.remove(header::CONTENT_TYPE);
    (head, html(page)).into_response()
}
