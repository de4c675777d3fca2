//! A visit that needs more than a fixed redirect.

use askama::Template;
use axum::http::StatusCode;
use hopwell_core::LinkId;
use hopwell_service::{
    Error, Service,
    clicks::CampaignResult,
    resolve::{Controlled, Redirect},
    visits::{Admission, Intent, VisitRequest},
};

use super::{PageRef, RedirectRequest, card, ended, fits_a_header, safety_pages, unknown};
use crate::{
    Client,
    page::{self, Page},
    server::{header_lines::HeaderLines, https_redirect},
};

/// The page that asks for a password or a confirmation. Its form has no action, so it posts to the
/// same URL, with the visitor's query.
#[derive(Template)]
#[template(path = "gate.html")]
struct Gate<'a> {
    title: &'a str,
    message: &'a str,
    asks_password: bool,
    error: Option<String>,
}

impl Gate<'_> {
    fn new_form_id(&self) -> String {
        LinkId::generate().to_string()
    }
}

pub(super) async fn follow(
    service: &Service,
    link: &Controlled,
    request: &RedirectRequest<'_, impl HeaderLines>,
    intent: &Intent,
    is_used_up: bool,
) -> Result<Redirect, PageRef> {
    if request.client.should_use_https && link.campaign.password.is_some() {
        let domain = &link.redirect.link.key.domain;
        return Err(https_redirect::page(service, domain, request.code, request.query).into());
    }
    let text = |name| String::from_utf8_lossy(request.header(name));
    let (user_agent, accept_language) = (&text("user-agent"), &text("accept-language"));
    let Client { address, limited_as, country, .. } = request.client;
    let visit = VisitRequest {
        address,
        limited_as,
        country,
        user_agent,
        accept_language,
        query: request.query,
        referrer: request.header("referer"),
        source: super::source(request.query),
        intent: if may_have_been_head(link, intent, request.headers) {
            &Intent::Prefetch
        } else {
            intent
        },
    };
    let count_bot = |is_bot| {
        if is_bot && matches!(intent, Intent::Follow) {
            request.record(service, &link.redirect, None);
        }
    };
    let admission = match is_used_up {
        true => service.visits.admit_repeat(link, &visit).await,
        false => service.visits.admit(link, &visit).await,
    };
    let page = match admission {
        Ok(Admission::Through { redirect, variant, is_repeat })
            if fits_a_header(&redirect.location) =>
        {
            if !is_repeat && !matches!(intent, Intent::Prefetch) {
                let is_person = matches!(intent, Intent::Submit(_));
                request.record(
                    service,
                    &redirect,
                    Some(Box::new(CampaignResult { variant, is_person })),
                );
            }
            let Some(warning) = &link.warning else { return Ok(redirect) };
            safety_pages::warning(
                &redirect.link.key,
                &redirect.location,
                warning,
                service.public_url(),
            )
        }
        Ok(Admission::NeedsButton { is_bot }) => {
            count_bot(is_bot);
            button()
        }
        Ok(Admission::NeedsPassword { is_bot }) => {
            count_bot(is_bot);
            password(StatusCode::OK, None)
        }
        Ok(Admission::WrongPassword) => {
            password(StatusCode::FORBIDDEN, Some("That is not the password.".into()))
        }
        Ok(Admission::Card) if let Some(card) = &link.extra.card => {
            count_bot(true);
            card::page(service, link, card, request.query).await
        }
        Ok(Admission::NoSuchPath) => return Err(unknown(service, &link.redirect.link.key.domain)),
        Ok(Admission::Withheld(cause)) => safety_pages::withheld(&cause),
        Ok(Admission::UsedUp) => return Err(ended::follow(service, &link.used_up(), request)),
        Err(error @ Error::TooManyAttempts { retry_after }) => {
            password(StatusCode::TOO_MANY_REQUESTS, Some(error.to_string()))
                .retry_after(retry_after)
        }
        Err(error @ Error::TooManyPasswords) => {
            password(StatusCode::SERVICE_UNAVAILABLE, Some(error.to_string()))
        }
        Ok(Admission::Through { .. } | Admission::Card) | Err(_) => {
            return Err(PageRef::Fixed(&page::UNAVAILABLE));
        }
    };
    Err(page.into())
}

/// Detects a `GET` that a CDN may have made from a `HEAD`, which must not use up a click. A CDN
/// names itself in `CDN-Loop`, and only a browser that opens the link sends `Sec-Fetch-Mode:
/// navigate`.
fn may_have_been_head(link: &Controlled, intent: &Intent, headers: &impl HeaderLines) -> bool {
    matches!(intent, Intent::Follow)
        && link.campaign.max_clicks.is_some()
        && headers.has("cdn-loop")
        && !headers.lines("sec-fetch-mode").any(|mode| mode == b"navigate")
}

fn button() -> Page {
    let (title, asks_password) = ("Open this link?", false);
    let message = "It works only a limited number of times, so previews and scanners stop here.";
    Page::render(StatusCode::OK, &Gate { title, message, asks_password, error: None })
        .taking_brand()
}

fn password(status: StatusCode, error: Option<String>) -> Page {
    let (title, asks_password) = ("This link needs a password", true);
    let message = "Whoever gave you the link has it. It is never the password of an account.";
    Page::render(status, &Gate { title, message, asks_password, error }).taking_brand()
}
