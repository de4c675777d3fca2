//! A visit to a link that has campaign controls or a warning.

use askama::Template;
use axum::http::StatusCode;
use hopwell_core::LinkId;
use hopwell_service::{
    Error, Service,
    clicks::CampaignResult,
    resolve::{Controlled, Redirect},
    visits::{Admission, Intent, VisitRequest},
};

use super::{RedirectRequest, Shown, fits_a_header, form, safety_pages};
use crate::{
    Client,
    page::{self, Page},
    server::header_lines::HeaderLines,
};

/// Its form has no action, so it comes back to the same address, with the visitor's query.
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
    asked: &RedirectRequest<'_, impl HeaderLines>,
    manner: &Intent,
    is_used_up: bool,
) -> Result<Redirect, Shown> {
    if matches!(manner, Intent::Submit(sent) if !form::is_ours(sent)) && !link.campaign.is_gated() {
        return Err(Shown::Fixed(&page::WRONG_METHOD));
    }
    let text = |name| String::from_utf8_lossy(asked.header(name));
    let (user_agent, accept_language) = (&text("user-agent"), &text("accept-language"));
    let Client { address, limited_as, country } = asked.client;
    let approach = VisitRequest {
        address,
        limited_as,
        country,
        user_agent,
        accept_language,
        query: asked.query,
        manner: if may_have_been_head(link, manner, asked.headers) {
            &Intent::Prefetch
        } else {
            manner
        },
    };
    let count_bot = |is_bot| {
        if is_bot && matches!(manner, Intent::Follow) {
            asked.record(service, &link.redirect, None);
        }
    };
    let admission = match is_used_up {
        true => service.visits.admit_repeat(link, &approach).await,
        false => service.visits.admit(link, &approach).await,
    };
    let page = match admission {
        Ok(Admission::Through { redirect, variant, is_repeat })
            if fits_a_header(&redirect.location) =>
        {
            if !is_repeat && !matches!(manner, Intent::Prefetch) {
                let is_person = matches!(manner, Intent::Submit(_));
                asked.record(
                    service,
                    &redirect,
                    Some(Box::new(CampaignResult { variant, is_person })),
                );
            }
            let Some(doubt) = &link.doubt else { return Ok(redirect) };
            safety_pages::warning(&redirect, doubt, service.public_url())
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
        Ok(Admission::UsedUp) => return Err(Shown::Fixed(&page::GONE)),
        Err(error @ Error::TooManyAttempts { retry_after }) => {
            password(StatusCode::TOO_MANY_REQUESTS, Some(error.to_string()))
                .retry_after(retry_after)
        }
        Err(error @ Error::TooManyPasswords) => {
            password(StatusCode::SERVICE_UNAVAILABLE, Some(error.to_string()))
        }
        Ok(Admission::Through { .. }) | Err(_) => return Err(Shown::Fixed(&page::UNAVAILABLE)),
    };
    Err(page.into())
}

/// A CDN fetches a `HEAD` as a `GET`, which must not use up a click. It names itself in `CDN-Loop`,
/// and only a browser that opens the link says `Sec-Fetch-Mode: navigate`.
fn may_have_been_head(link: &Controlled, manner: &Intent, headers: &impl HeaderLines) -> bool {
    matches!(manner, Intent::Follow)
        && link.campaign.max_clicks.is_some()
        && headers.has("cdn-loop")
        && !headers.lines("sec-fetch-mode").any(|mode| mode == b"navigate")
}

fn button() -> Page {
    let (title, asks_password) = ("Open this link?", false);
    let message = "It works only a limited number of times, so previews and scanners stop here.";
    Page::drawn(StatusCode::OK, &Gate { title, message, asks_password, error: None })
}

fn password(status: StatusCode, error: Option<String>) -> Page {
    let (title, asks_password) = ("This link needs a password", true);
    let message = "Whoever gave you the link has it. It is never the password of an account.";
    Page::drawn(status, &Gate { title, message, asks_password, error })
}
