//! `GET /{code}+`: shows where a link leads, without redirecting or counting a click.

use askama::Template;
use axum::http::StatusCode;
use hopwell_core::{Campaign, Domain, Restriction, ShownHost, campaign::with_query};
use hopwell_service::{
    Service,
    resolve::{Redirect, Resolution},
};

use super::{PageRef, refusal, safety_pages};
use crate::page::Page;

#[derive(Template)]
#[template(path = "preview.html")]
struct Preview<'a> {
    title: &'a str,
    message: &'a str,
    destinations: Vec<(ShownHost, String)>,
    warning: Option<&'a str>,
    short_url: String,
    abuse_report_url: String,
}

/// Renders the preview. If a visit would be refused, the preview gets the same error page.
pub(super) fn of(service: &Service, visit: Resolution, domain: &Domain, query: &str) -> PageRef {
    match visit {
        Resolution::Redirect(redirect) => {
            draw(service, &redirect, &Campaign::default(), None, query)
        }
        Resolution::Controlled(link) => {
            draw(service, &link.redirect, &link.campaign, link.warning.as_deref(), query)
        }
        other => refusal(service, other, domain),
    }
}

fn draw(
    service: &Service,
    link: &Redirect,
    of: &Campaign,
    warning: Option<&Restriction>,
    query: &str,
) -> PageRef {
    let query = if of.forward_query { query } else { "" };
    let own = of.split.as_slice().is_empty().then_some(&*link.location);
    let mut addresses = Vec::new();
    let of_rules = of.rules.as_slice().iter().map(|rule| rule.long_url.as_str());
    let variants = of.split.as_slice().iter().filter(|variant| variant.weight > 0);
    for address in own.into_iter().chain(of_rules).chain(variants.map(|it| it.long_url.as_str())) {
        let address = with_query(address, query);
        if !of.is_gated() && !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    let message = match addresses.len() {
        _ if of.password.is_some() => "It needs a password, so its destination is not shown.",
        0 => "It works only a limited number of times, so its destination is not shown.",
        1 => "It leads to this page:",
        _ => "It leads to one of these pages, depending on the visitor:",
    };
    let page = Preview {
        title: "About this link",
        message,
        destinations: addresses.into_iter().map(|url| (ShownHost::of(&url), url)).collect(),
        warning: warning.map(safety_pages::warning_text),
        short_url: with_query(&service.public_url().short_url(&link.link.key), query),
        abuse_report_url: safety_pages::abuse_report_url(&link.link.key, service.public_url()),
    };
    Page::render(StatusCode::OK, &page).into()
}
