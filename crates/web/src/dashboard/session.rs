//! Extractors for a page's viewer: a signed-in user, or a guest.

use axum::{
    Extension,
    extract::FromRequestParts,
    http::{HeaderMap, HeaderName, Method, header, request::Parts},
    response::{AppendHeaders, IntoResponse, Response},
};
use hopwell_core::{Owners, Role, Token, User};
use hopwell_service::{
    Error, Service,
    accounts::{Caller, NewSession, SignIn, new_token},
};

use super::{
    Frame, Scope, Section, Viewer, cookies::Cookie, form::csrf_token, frame::Alerts,
    urls::QueryParams,
};
use crate::{app::Context, problem::Problem, server::admission::admit_user};

/// A signed-in user. Anybody else is redirected to sign in, and then back to the page.
#[derive(Clone)]
pub(crate) struct SignedIn {
    pub caller: Caller,
    pub viewer: Viewer,
    frame: Frame,
    /// Why the workspace in the address cannot be shown. A page that is about no workspace still works.
    scope_error: Option<Error>,
}

/// Marks a response that redirects to the sign-in page.
#[derive(Clone)]
pub(super) struct SessionEnded;

impl SignedIn {
    pub fn frame(&self, section: Section) -> Frame {
        self.frame.clone().signed_in(self.viewer.clone(), section)
    }

    /// Returns the workspace that the page is about.
    pub fn scope(&self) -> Result<&Scope, Error> {
        self.scope_error.clone().map_or(Ok(&self.viewer.scope), Err)
    }

    /// Returns the same user in another workspace.
    pub async fn within(&self, service: &Service, owners: Owners) -> Result<Self, Error> {
        let mut user = Self { scope_error: None, ..self.clone() };
        if owners != self.viewer.scope.owners {
            user.viewer.scope = Scope::of(service, &self.caller, owners).await?;
        }
        Ok(user)
    }

    /// Returns the same user in the workspace that a form names, or else in the page's own.
    pub async fn within_named(&self, service: &Service, owner: &str) -> Result<Self, Error> {
        let owners = if owner.is_empty() { self.scope()?.owners } else { owner.parse()? };
        self.within(service, owners).await
    }

    /// Returns all users for an administrator, and none for a member.
    pub async fn listable_users(&self, service: &Service) -> Result<Vec<User>, Error> {
        if self.viewer.is_admin {
            service.accounts.users(&self.caller).await
        } else {
            Ok(Vec::new())
        }
    }

    /// Redirects to a path relative to the dashboard's root, such as `/keys`.
    pub fn redirect(&self, path: &str) -> Response {
        self.frame.redirect(path)
    }
}

impl FromRequestParts<Context> for SignedIn {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self, Response> {
        let Ok(frame) = Frame::from_request_parts(parts, context).await;
        let Some(session) = Cookie::SESSION.get(&parts.headers) else {
            return Err(to_sign_in(&frame, parts));
        };
        let (caller, user) = match context.service.accounts.resume(&session).await {
            Ok(resumed) => resumed,
            Err(Error::SignedOut) => return Err(to_sign_in(&frame, parts)),
            Err(error) => return Err(Problem::from(error).into_response()),
        };
        admit_user(parts, &caller).await.map_err(Problem::into_response)?;
        let mut alerts = Alerts {
            is_suspended: user.suspended_at.is_some(),
            lacks_public_url: lacks_public_url(context, &parts.headers),
            paused_webhook: context.service.webhooks.needing_attention(&caller),
            ..Alerts::default()
        };
        if caller.must_be_admin().is_ok() {
            // An error is ignored, because the page is useful without this count.
            let queued = context.service.moderator.review_queue_length(&caller).await;
            alerts.reported_links = queued.unwrap_or_default();
            alerts.untrusted_proxy = context.proxies.untrusted_proxy();
        }
        let viewer = Viewer {
            email: user.email.map(|email| email.as_str().to_owned()).unwrap_or_default(),
            is_admin: user.role == Role::Admin,
            csrf: csrf_token(&session).reveal().to_owned(),
            author_mark: context.service.forms.author_mark(user.id),
            alerts,
            scope: Scope::personal(&caller),
            sees_whole_server: context
                .service
                .accounts
                .has_several_users(&caller)
                .await
                .unwrap_or_default(),
        };
        let owners = match QueryParams::parse(parts.uri.query().unwrap_or_default()).get("owner") {
            Some(named) => named.parse().map_err(Error::from),
            None if parts.method == Method::POST => Ok(viewer.scope.owners),
            None => {
                Ok(Scope::usual(&context.service, &caller, Cookie::WORKSPACE.text(&parts.headers))
                    .await)
            }
        };
        let user = Self { caller, viewer, frame, scope_error: None };
        let scoped = async { user.within(&context.service, owners?).await };
        Ok(scoped.await.unwrap_or_else(|error| Self { scope_error: Some(error), ..user }))
    }
}

/// Checks whether to warn about `public_url`. People who try the server locally get no warning.
fn lacks_public_url(context: &Context, headers: &HeaderMap) -> bool {
    let public_url = context.service.public_url();
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    public_url.is_local()
        && (public_url.is_unspecified()
            || headers.contains_key("x-forwarded-for")
            || host.is_some_and(|host| !public_url.has_host(host)))
}

fn to_sign_in(frame: &Frame, request: &Parts) -> Response {
    let requested_page = (request.uri.path_and_query())
        .and_then(|target| target.as_str().strip_prefix("/-"))
        .filter(|page| request.method != Method::POST && *page != "/");
    let redirect =
        match requested_page.and_then(|page| serde_urlencoded::to_string([("next", page)]).ok()) {
            Some(query) => frame.redirect(&format!("/sign-in?{query}")),
            None => frame.redirect("/sign-in"),
        };
    (Extension(SessionEnded), redirect).into_response()
}

/// Sets the session's cookies, and redirects to a path relative to the dashboard's root.
pub(super) fn begin(context: &Context, session: NewSession, frame: &Frame, path: &str) -> Response {
    (cookies_of(context, session), frame.redirect(path)).into_response()
}

pub(super) fn cookies_of(
    context: &Context,
    session: NewSession,
) -> AppendHeaders<Vec<(HeaderName, String)>> {
    let public_url = context.service.public_url();
    let mut cookies = vec![Cookie::SESSION.set(&session.token, public_url)];
    cookies.extend(session.browser_mark.map(|mark| Cookie::BROWSER_MARK.set(&mark, public_url)));
    AppendHeaders(cookies)
}

/// Begins the session, or first leads to the second factor.
pub(super) fn after_password(
    context: &Context,
    outcome: SignIn,
    frame: &Frame,
    path: &str,
) -> Response {
    match outcome {
        SignIn::Done(session) => begin(context, session, frame, path),
        SignIn::Challenged(token) => {
            let cookie = Cookie::SECOND_STEP.set(&token, context.service.public_url());
            let page = QueryParams::default().with("next", path).at("/two-factor");
            ([cookie], frame.redirect(&page)).into_response()
        }
    }
}

/// A viewer who is not signed in, with the CSRF token for their form.
pub(super) struct Guest {
    pub frame: Frame,
    pub csrf: String,
    /// The response must carry this `Set-Cookie` header.
    pub cookie: [(HeaderName, String); 1],
    pub browser_mark: Option<Token>,
}

impl FromRequestParts<Context> for Guest {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self, Problem> {
        let Ok(frame) = Frame::from_request_parts(parts, context).await;
        // An existing cookie is reused, or a second tab would invalidate the form in the first.
        let token = Cookie::GUEST.get(&parts.headers).map_or_else(new_token, Ok)?;
        Ok(Self {
            frame,
            csrf: csrf_token(&token).reveal().to_owned(),
            cookie: [Cookie::GUEST.set(&token, context.service.public_url())],
            browser_mark: Cookie::BROWSER_MARK.get(&parts.headers),
        })
    }
}
