//! Replays the first response when a form is sent again.

use axum::{
    body::{Body, HttpBody, to_bytes},
    http::{HeaderMap, HeaderName, StatusCode, header, request::Parts},
    response::{AppendHeaders, IntoResponse, Response},
};
use hopwell_core::Token;
use hopwell_service::{
    accounts::new_token,
    forms::{FormSecret, MAX_CONTENT_BYTES, Receipt, Sender},
};
use serde::{Deserialize, Serialize};

use crate::{
    Client,
    app::Context,
    dashboard::{Frame, cookies::Cookie, error_page::ErrorPage, html, session::SessionEnded},
};

#[derive(Serialize, Deserialize)]
struct StoredResponse {
    status: u16,
    headers: Vec<(String, String)>,
    page: String,
    /// The session cookie that the response set, and the one that the form came with. A second
    /// click can come with either.
    sessions: [Option<String>; 2],
    was_signed_in: bool,
    /// The same two values of [`Cookie::LAST_FORM`].
    last_forms: [Option<String>; 2],
}

pub(super) async fn carry_out_once(
    context: &Context,
    frame: &Frame,
    request: &Parts,
    form: &[u8],
    handler: impl Future<Output = Response>,
) -> Response {
    let Some(client) = request.extensions.get::<Client>() else { return handler.await };
    let (forms, session) = (&context.service.forms, Cookie::SESSION.get(&request.headers));
    let user = match &session {
        Some(session) => context.service.accounts.resume(session).await.ok(),
        None => None,
    };
    let user = user.map(|(caller, _)| caller.user_id());
    // This cookie ties the form to one browser, also where nobody is signed in.
    let browser = Cookie::GUEST.get(&request.headers);
    let browser = browser.as_ref().map_or("", Token::reveal);
    let secret = FormSecret::of(&[browser.as_bytes(), request.uri.to_string().as_bytes(), form]);
    let text = |token: Token| token.reveal().to_owned();
    let (session, last_form) =
        (session.map(text), Cookie::LAST_FORM.get(&request.headers).map(text));

    let sender = user.map_or(Sender::Anonymous(client.limited_as), Sender::User);
    match forms.receive(&secret, sender).await {
        Receipt::Unrecorded => handler.await,
        Receipt::First => {
            let mut response = handler.await;
            if is_refusal(&response) {
                forms.abandon(&secret).await;
                return response;
            }
            if let Some(token) = user.and_then(|_| new_token().ok()) {
                let cookie = Cookie::LAST_FORM.set(&token, context.service.public_url());
                response = (AppendHeaders([cookie]), response).into_response();
            }
            let (response, answer) =
                StoredResponse::copy_of(response, session, user.is_some(), last_form).await;
            forms.finish(&secret, answer.and_then(|it| serde_json::to_vec(&it).ok())).await;
            response
        }
        Receipt::Answered(stored) => {
            let answer =
                stored.and_then(|bytes| serde_json::from_slice::<StoredResponse>(&bytes).ok());
            let answer = answer.filter(|answer| answer.is_for(&session, user.is_some()));
            let answer = answer.filter(|answer| answer.is_still_true(&last_form));
            answer.map_or_else(|| sent_before(frame, request), StoredResponse::into_response)
        }
        Receipt::Unanswered => unanswered(frame, request),
    }
}

pub(super) fn is_refusal(response: &Response) -> bool {
    response.status().as_u16() >= 400 || response.extensions().get::<SessionEnded>().is_some()
}

impl StoredResponse {
    /// Copies a response for storing. A large or streamed response gets no copy.
    async fn copy_of(
        response: Response,
        session: Option<String>,
        was_signed_in: bool,
        last_form: Option<String>,
    ) -> (Response, Option<Self>) {
        if response.body().size_hint().exact().is_none_or(|n| n > MAX_CONTENT_BYTES as u64) {
            return (response, None);
        }
        let (head, body) = response.into_parts();
        let body = to_bytes(body, MAX_CONTENT_BYTES).await.unwrap_or_default();
        let answer = str::from_utf8(&body).ok().map(|page| Self {
            status: head.status.as_u16(),
            headers: texts(&head.headers),
            page: page.to_owned(),
            sessions: [Cookie::SESSION.left_by(&head.headers).unwrap_or(session.clone()), session],
            was_signed_in,
            last_forms: [Cookie::LAST_FORM.left_by(&head.headers).flatten(), last_form],
        });
        (Response::from_parts(head, Body::from(body)), answer)
    }

    /// Checks that the same session is asking, because a browser keeps a form's fields after its
    /// user signs out. A stored page also needs the session to be alive, because it may show an API
    /// key.
    fn is_for(&self, session: &Option<String>, is_signed_in: bool) -> bool {
        self.sessions.contains(session)
            && (self.page.is_empty() || is_signed_in || !self.was_signed_in)
    }

    /// Checks that no later form was sent. A stored redirect leads to a notice such as "Paused",
    /// which a later form may have undone.
    fn is_still_true(&self, last_form: &Option<String>) -> bool {
        !self.page.is_empty() || self.last_forms.contains(last_form)
    }

    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::OK);
        (status, AppendHeaders(self.headers), Body::from(self.page)).into_response()
    }
}

fn texts(headers: &HeaderMap) -> Vec<(String, String)> {
    let is_kept = |name: &HeaderName| name != header::CONTENT_LENGTH;
    (headers.iter().filter(|(name, _)| is_kept(name)))
        .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())))
        .collect()
}

fn sent_before(frame: &Frame, request: &Parts) -> Response {
    let detail = "It was carried out the first time, so nothing more was done now. To do it \
                  again, use the form on a fresh page.";
    html(&ErrorPage::new(frame.clone(), "This form was sent before", detail).back_to(request))
}

fn unanswered(frame: &Frame, request: &Parts) -> Response {
    let detail = "The server has not finished with it, or stopped while working on it. It was not \
                  started again. Check whether it has taken effect before you repeat it.";
    let page = ErrorPage::new(frame.clone(), "This form was sent before", detail).back_to(request);
    (StatusCode::ACCEPTED, html(&page)).into_response()
}
