//! `GET /{code}+`: shows where a link leads, without redirecting or counting a click.

use askama::Template;
use axum::http::StatusCode;
use hopwell_core::{Domain, LinkKey, Restriction, ShownHost, campaign::with_query};
use hopwell_service::{
    Service,
    resolve::{Controlled, Ended, Resolution},
};

use super::{PageRef, refusal, safety_pages};
use crate::page::{self, Page};

const ONE_PAGE: &str = "It leads to this page:";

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
        Resolution::Redirect(redirect) => draw(
            service,
            &redirect.link.key,
            ONE_PAGE,
            vec![redirect.location.to_string()],
            None,
            "",
        ),
        Resolution::Controlled(link) => of_controlled(service, &link, query),
        Resolution::UsedUp(link) => of_ended(service, &link.used_up()),
        Resolution::Ended(link) => of_ended(service, &link),
        other => refusal(service, other, domain),
    }
}

fn of_ended(service: &Service, ended: &Ended) -> PageRef {
    let Ended { link: Some(link), fallback: Some(to), warning } = ended else {
        return PageRef::Fixed(&page::GONE);
    };
    let message = "It has ended, and now leads to this page:";
    draw(service, &link.key, message, vec![to.as_str().to_owned()], warning.as_deref(), "")
}

fn of_controlled(service: &Service, link: &Controlled, query: &str) -> PageRef {
    let Controlled { redirect, campaign: of, extra, warning, .. } = link;
    let query = if of.forward_query { query } else { "" };
    let own = of.split.as_slice().is_empty().then_some(&*redirect.location);
    let mut addresses = Vec::new();
    let of_rules = of.rules.as_slice().iter().map(|rule| rule.long_url.as_str());
    let variants = of.split.as_slice().iter().filter(|variant| variant.weight > 0);
    for address in own.into_iter().chain(of_rules).chain(variants.map(|it| it.long_url.as_str())) {
        let address = with_query(address, query, extra.override_query);
        if !of.is_gated() && !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    let fallback = extra.fallback_for_broken().filter(|_| !of.is_gated());
    addresses.extend(fallback.map(|to| with_query(to.as_str(), query, extra.override_query)));
    let template = extra.path_template.as_ref().filter(|_| !of.is_gated());
    addresses.extend(template.map(|it| it.as_str().to_owned()));
    let message = match addresses.len() {
        _ if of.password.is_some() => "It needs a password, so its destination is not shown.",
        0 => "It works only a limited number of times, so its destination is not shown.",
        1 => ONE_PAGE,
        _ => "It leads to one of these pages, depending on the visitor:",
    };
    draw(service, &redirect.link.key, message, addresses, warning.as_deref(), query)
}

fn draw(
    service: &Service,
    key: &LinkKey,
    message: &str,
    addresses: Vec<String>,
    warning: Option<&Restriction>,
    query: &str,
) -> PageRef {
    let preview = Preview {
        title: "About this link",
        message,
        destinations: addresses.into_iter().map(|url| (ShownHost::of(&url), url)).collect(),
        warning: warning.map(safety_pages::warning_text),
        short_url: with_query(&service.public_url().short_url(key), query, false),
        abuse_report_url: safety_pages::abuse_report_url(key, service.public_url()),
    };
    let page = Page::render(StatusCode::OK, &preview);
    if warning.is_some() { page } else { page.taking_brand() }.into()
}
