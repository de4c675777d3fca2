//! The middleware for every dashboard form. It makes resending a form safe, and saves a draft if
//! the session has ended.
//!
//! The macros `csrf` and `id` in `form.html` add the hidden fields that it needs. Handlers need to
//! do nothing.

mod repeat;

use axum::{
    body::Body,
    extract::{FromRequest, Request},
    http::{Method, StatusCode, Uri, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use hopwell_service::accounts::new_token;
use serde::Deserialize;

use super::{Frame, cookies::Cookie, draft, form::csrf_token, session::SessionEnded};
use crate::{
    api::{self, BufferedBody, MAX_BODY_BYTES, is_from_another_site},
    app::Context,
    problem::PageResult,
};

/// The fields that the macros in `form.html` add.
#[derive(Default, Deserialize)]
#[serde(default)]
struct HiddenFields {
    form_id: String,
    form_author: String,
    csrf: String,
    /// Only the form on a draft's page has this field.
    form_draft: String,
}

pub(super) const HIDDEN_FIELDS: [&str; 4] = ["form_id", "form_author", "csrf", "form_draft"];

/// Returns a new id each time a form is rendered.
pub(super) fn new_form_id() -> String {
    new_token().map(|token| token.reveal().to_owned()).unwrap_or_default()
}

pub(super) async fn receive(
    context: Context,
    frame: Frame,
    request: Request,
    next: Next,
) -> PageResult {
    if !is_our_form(&request) {
        return Ok(next.run(request).await);
    }
    let (head, body) = request.into_parts();
    let whole = Request::from_parts(head.clone(), body);
    let received = BufferedBody::<MAX_BODY_BYTES>::from_request(whole, &context).await?;
    let form = received.bytes();
    let hidden: HiddenFields = serde_html_form::from_bytes(form).unwrap_or_default();
    let request = Request::from_parts(head.clone(), Body::from(form.to_vec()));
    let response = match hidden.form_id.is_empty() {
        true => next.run(request).await,
        false => repeat::carry_out_once(&context, &frame, &head, form, next.run(request)).await,
    };

    let author = context.service.forms.author(&hidden.form_author);
    if let Some((author, token)) = author.zip(hidden.form_draft.parse().ok())
        && !repeat::is_refusal(&response)
    {
        context.service.forms.discard_draft(author, &token).await;
    }
    let is_signed_out = response.status() == StatusCode::UNAUTHORIZED
        || response.extensions().get::<SessionEnded>().is_some();
    // The author has signed in again since the form was drawn, such as in another tab.
    let is_of_earlier_session = response.status() == StatusCode::FORBIDDEN
        && (Cookie::SESSION.get(&head.headers))
            .is_some_and(|session| hidden.csrf.parse().ok() != Some(csrf_token(&session)));
    let path = head.uri.path().strip_prefix("/-").unwrap_or("/");
    let Some(author) = author.filter(|_| is_signed_out || is_of_earlier_session) else {
        return Ok(response);
    };
    Ok(match draft::keep(&context, author, path, form).await {
        Some(page) if is_signed_out => super::sign_in::after_ended_session(&frame, &page),
        Some(page) => frame.redirect(&page),
        None if is_signed_out && path != "/sign-out" => {
            super::sign_in::after_ended_session(&frame, path)
        }
        None => response,
    })
}

/// Excludes uploads by the import script, which sends its token in a header, and cross-site forms,
/// which the extractors refuse later.
fn is_our_form(request: &Request) -> bool {
    let headers = request.headers();
    request.method() == Method::POST
        && (headers.get(header::CONTENT_TYPE))
            .is_some_and(|kind| kind.as_bytes().starts_with(b"application/x-www-form-urlencoded"))
        && !headers.contains_key("x-csrf-token")
        && !is_from_another_site(headers)
}

/// Redirects a `GET` of a form's target URL to the page that has the form.
pub(super) async fn reopened(frame: Frame, method: Method, uri: Uri) -> Response {
    if !matches!(method, Method::GET | Method::HEAD) {
        return api::wrong_method(method).await.into_response();
    }
    let parent = |path: &str| path.rsplit_once('/').map_or("", |(parent, _)| parent).to_owned();
    let path = uri.path().strip_prefix("/-").unwrap_or_default();
    // A removed item has no page any more, so the redirect goes one level higher.
    let is_removal = path.ends_with("/remove") || path.ends_with("/revoke");
    let page = if is_removal { parent(&parent(path)) } else { parent(path) };
    frame.redirect(if page.is_empty() { "/" } else { &page })
}
