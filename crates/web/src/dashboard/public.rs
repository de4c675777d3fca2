//! The pages for people without an account: shortening a link, reporting one, and shared reports.
//!
//! Their forms need no cookie and no CSRF token. A link that a signed-in user makes here is theirs.

use askama::Template;
use axum::{
    Router,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use hopwell_service::{Denial, Error, Service, accounts::Author};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, SignedIn,
    form::PublicForm,
    home::{self, NewLinkForm},
    html,
    link_form::{self, LinkFields},
    refused,
    session::SessionEnded,
    shared_report,
    shown_link::ShownLink,
    urls::QueryParams,
};
use crate::{api::AnonymousClient, app::Context, problem::PageResult};

#[derive(Template)]
#[template(path = "dashboard/public.html")]
struct Shorten {
    frame: Frame,
    form: NewLinkForm,
    allows_aliases: bool,
    errors: FieldErrors,
    made: Option<ShownLink>,
}

#[derive(Template)]
#[template(path = "dashboard/report_abuse.html")]
struct ReportAbuse {
    frame: Frame,
    fields: AbuseReportFields,
    errors: FieldErrors,
    is_sent: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AbuseReportFields {
    short_url: String,
    reason: String,
}

pub(crate) fn router(context: &Context) -> Router<Context> {
    let routes = Router::new()
        .route("/", get(front_page))
        .route("/-/shorten", post(shorten).get(front_page))
        .route("/-/shared/{token}", get(shared_report::show).post(shared_report::unlock))
        .route("/-/shared/{token}/clicks.csv", get(shared_report::csv))
        .route("/-/report", get(abuse_report_form).post(report));
    super::as_pages(routes, context)
}

async fn front_page(context: Context, frame: Frame) -> Response {
    match context.service.allows_anonymous() {
        true => html(&Shorten::blank(&context.service, frame)),
        false => (StatusCode::FOUND, [(header::LOCATION, frame.root + "/")]).into_response(),
    }
}

async fn shorten(
    context: Context,
    frame: Frame,
    AnonymousClient(address): AnonymousClient,
    user: Result<SignedIn, Response>,
    headers: HeaderMap,
    PublicForm(mut form): PublicForm<NewLinkForm>,
) -> PageResult {
    // The session cookie is not sent to `/`, so a signed-in visitor is first recognised here.
    match user {
        Ok(user) if is_from_this_origin(&headers) => {
            return home::create(context, user, Form(form)).await;
        }
        Ok(user) => return home::offer(&context, &user, form).await,
        Err(refusal) if refusal.extensions().get::<SessionEnded>().is_none() => return Ok(refusal),
        Err(_) => {}
    }
    let service = &context.service;
    if !service.allows_anonymous() {
        return Err(Denial::Anonymous.into());
    }
    // Other fields are dropped, because the public page has nowhere to show their errors.
    form.fields = LinkFields { long_url: form.fields.long_url, ..LinkFields::default() };
    let mut page = Shorten::blank(service, frame);
    let mut error = FieldErrors::refusal();
    if let Some(new) = form.checked(service, &page.frame.zone, &mut page.errors) {
        match service.links.create(&Author::Anonymous(address), new, form.once()).await {
            Ok(view) => {
                page.made = Some(ShownLink::new(view.link, service.public_url()));
                return Ok((StatusCode::CREATED, html(&page)).into_response());
            }
            Err(refusal) => error = refusal,
        }
        page.errors = link_form::beside_its_field(&error);
    }
    page.form = form.again_after(&error);
    Ok(refused(error, &page))
}

/// Falls back on `Origin`, because this form has no CSRF token and browsers send no
/// `Sec-Fetch-Site` over plain http.
fn is_from_this_origin(headers: &HeaderMap) -> bool {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let is_our_host = |origin: &str| origin.split_once("://").map(|(_, host)| host) == text("host");
    text("sec-fetch-site") == Some("same-origin") || text("origin").is_none_or(is_our_host)
}

async fn abuse_report_form(frame: Frame, params: QueryParams) -> Response {
    let fields =
        AbuseReportFields { short_url: params.text("short_url").into(), reason: "".into() };
    let is_sent = params.get("done").is_some();
    html(&ReportAbuse { frame, fields, errors: FieldErrors::default(), is_sent })
}

async fn report(
    context: Context,
    frame: Frame,
    AnonymousClient(address): AnonymousClient,
    PublicForm(fields): PublicForm<AbuseReportFields>,
) -> Response {
    let sent =
        context.service.moderator.report_abuse(address, &fields.short_url, &fields.reason).await;
    let Err(error) = sent else { return frame.redirect("/report?done=report") };
    let field = match error {
        Error::NotOurLink(_) => "short_url",
        Error::Value(_) => "reason",
        _ => FieldErrors::FORM,
    };
    let errors = FieldErrors::only(field, &error);
    refused(error, &ReportAbuse { frame, fields, errors, is_sent: false })
}

impl Shorten {
    fn blank(service: &Service, frame: Frame) -> Self {
        Self {
            frame,
            form: NewLinkForm::blank(),
            allows_aliases: service.allows_anonymous_aliases(),
            errors: FieldErrors::default(),
            made: None,
        }
    }
}
