//! `GET /{code}+`: where a link leads, without going there. It counts as no click.

use askama::Template;
use axum::http::StatusCode;
use hopwell_core::{Campaign, Domain, Restriction, ShownHost, campaign::with_query};
use hopwell_service::{
    Service,
    resolve::{Redirect, Resolution},
};

use super::{Shown, refusal, safety_pages};
use crate::page::Page;

#[derive(Template)]
#[template(path = "preview.html")]
struct Preview<'a> {
    title: &'a str,
    message: &'a str,
    destinations: Vec<(ShownHost, String)>,
    doubt: Option<&'a str>,
    short_url: String,
    report_form: String,
}

/// Where a visit would be refused, so is the preview, and with the same page.
pub(super) fn of(service: &Service, visit: Resolution, domain: &Domain, query: &str) -> Shown {
    match visit {
        Resolution::Redirect(redirect) => {
            draw(service, &redirect, &Campaign::default(), None, query)
        }
        Resolution::Controlled(link) => {
            draw(service, &link.redirect, &link.campaign, link.doubt.as_deref(), query)
        }
        other => refusal(service, other, domain),
    }
}

fn draw(
    service: &Service,
    link: &Redirect,
    of: &Campaign,
    doubt: Option<&Restriction>,
    query: &str,
) -> Shown {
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
        doubt: doubt.map(safety_pages::doubt),
        short_url: with_query(&service.public_url().short_url(&link.link.key), query),
        report_form: safety_pages::report_form(&link.link.key, service.public_url()),
    };
    Page::drawn(StatusCode::OK, &page).into()
}
