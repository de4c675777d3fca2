//! `GET /{code}`.

mod controlled;
mod form;
mod preview;
pub(crate) mod safety_pages;

use std::{ops::Deref, sync::Arc};

use axum::{
    body::Body,
    http::{HeaderMap, HeaderValue, Method, StatusCode, header::LOCATION},
    response::Response,
};
pub(crate) use form::submitted;
use hopwell_core::{Code, Domain, DomainSettings, LinkKey, campaign::is_qr_marker, fits_a_header};
use hopwell_service::{
    Service,
    clicks::{CampaignResult, Headers, Source, Visit},
    resolve::{Redirect, Resolution, Reuse},
    visits::Intent,
};

use crate::{
    Client,
    page::{self, NEVER_KEPT, NOT_CACHEABLE, Page},
    server::header_lines::HeaderLines,
};

/// How browsers, present and past, mark a request that no person has made yet.
const PREFETCH_HEADERS: [&str; 4] = ["sec-purpose", "purpose", "x-purpose", "x-moz"];

/// A request for a short link.
pub(crate) struct RedirectRequest<'a, H> {
    /// `None` on the default domain.
    pub site: Option<Arc<DomainSettings>>,
    pub code: &'a str,
    pub query: &'a str,
    pub headers: &'a H,
    pub client: Client,
    /// `None` for a method that no link answers to.
    pub manner: Option<Intent>,
}

/// What a visitor gets in place of a redirect.
pub(crate) enum Shown {
    Fixed(&'static Page),
    Drawn(Box<Page>),
}

impl From<Page> for Shown {
    fn from(page: Page) -> Self {
        Self::Drawn(Box::new(page))
    }
}

impl Deref for Shown {
    type Target = Page;

    fn deref(&self) -> &Page {
        match self {
            Self::Fixed(page) => page,
            Self::Drawn(page) => page,
        }
    }
}

pub(crate) fn manner(method: &Method, headers: &impl HeaderLines) -> Option<Intent> {
    match *method {
        Method::GET if !PREFETCH_HEADERS.iter().any(|name| headers.has(name)) => {
            Some(Intent::Follow)
        }
        Method::GET | Method::HEAD => Some(Intent::Prefetch),
        _ => None,
    }
}

pub(crate) async fn follow(
    service: &Service,
    asked: &RedirectRequest<'_, impl HeaderLines>,
) -> Result<Redirect, Shown> {
    let Some(manner) = &asked.manner else { return Err(Shown::Fixed(&page::WRONG_METHOD)) };
    let domain = match &asked.site {
        None => Domain::DEFAULT,
        Some(site) if site.is_retired => return Err(Shown::Fixed(&page::RETIRED)),
        Some(site) => site.domain.clone(),
    };
    let Some(code) = Code::from_path(asked.code) else { return Err(unknown(service, &domain)) };
    let key = LinkKey { domain, code };
    match service.resolver.resolve(&key, asked.client.address).await {
        Resolution::Redirect(mut redirect) if fits_a_header(&redirect.location) => {
            match manner {
                Intent::Follow => asked.record(service, &redirect, None),
                Intent::Prefetch => {}
                Intent::Submit(form) => {
                    return form::through_open_link(service, asked, form, redirect);
                }
            }
            if service.edges.may_cache() {
                service.edges.offer(&mut redirect, asked.header("host"), asked.code);
            }
            Ok(redirect)
        }
        // Boxed, so that a plain link does not pay for the size of this future.
        Resolution::Controlled(link) => {
            Box::pin(controlled::follow(service, &link, asked, manner, false)).await
        }
        Resolution::UsedUp(link) if matches!(manner, Intent::Submit(_)) => {
            Box::pin(controlled::follow(service, &link, asked, manner, true)).await
        }
        Resolution::Preview(visit) => Err(preview::of(service, *visit, &key.domain, asked.query)),
        other => Err(refusal(service, other, &key.domain)),
    }
}

fn refusal(service: &Service, resolution: Resolution, domain: &Domain) -> Shown {
    match resolution {
        Resolution::Withheld(cause) => safety_pages::withheld(&cause).into(),
        Resolution::Scanning { retry_after } => {
            page::SCANNING.clone().retry_after(retry_after).into()
        }
        Resolution::Unknown => unknown(service, domain),
        Resolution::Gone | Resolution::UsedUp(_) => Shown::Fixed(&page::GONE),
        _ => Shown::Fixed(&page::UNAVAILABLE),
    }
}

fn unknown(service: &Service, domain: &Domain) -> Shown {
    if service.has_moved() {
        return Shown::Fixed(&page::UNAVAILABLE);
    }
    match &service.domains.site(domain).not_found {
        Some(own_page) => page::elsewhere(own_page.as_str()).into(),
        None => Shown::Fixed(&page::UNKNOWN),
    }
}

impl<H: HeaderLines> RedirectRequest<'_, H> {
    fn header(&self, name: &str) -> &[u8] {
        self.headers.lines(name).next().unwrap_or_default()
    }

    fn record(&self, service: &Service, redirect: &Redirect, passage: Option<Box<CampaignResult>>) {
        service.clicks.record(Visit {
            link: redirect.link.clone(),
            at: redirect.at,
            address: self.client.address,
            country: self.client.country,
            source: source(self.query),
            headers: Headers::new(self.header("user-agent"), self.header("referer")),
            passage,
        });
    }
}

pub(crate) fn source(query: &str) -> Source {
    if query.split('&').any(is_qr_marker) { Source::Qr } else { Source::Link }
}

pub(crate) fn status(redirect: &Redirect) -> StatusCode {
    StatusCode::from_u16(redirect.status.number()).unwrap_or(StatusCode::FOUND)
}

/// Gives each header that says who may keep the redirect.
pub(crate) fn caching(
    service: &Service,
    redirect: &Redirect,
    mut header: impl FnMut(&'static str, &str),
) {
    match redirect.reuse {
        Reuse::Never => header("cache-control", NEVER_KEPT),
        Reuse::ByBrowser { seconds } => {
            header("cache-control", &format!("private, max-age={seconds}"))
        }
        Reuse::ByEdge { seconds } => {
            let tag = service.edges.tag(&redirect.link.key);
            // This is for nginx, which before 1.23 heeds it only ahead of `Cache-Control`.
            header("x-accel-expires", &seconds.to_string());
            // Cloudflare may raise `max-age`, so it takes `no-cache` to keep browsers asking.
            // Fastly ignores that word, and goes by `s-maxage`.
            header("cache-control", &format!("public, no-cache, max-age=0, s-maxage={seconds}"));
            // Cloudflare goes by this one.
            header("cdn-cache-control", &format!("max-age={seconds}"));
            header("cache-tag", &tag);
            header("surrogate-key", &tag);
        }
    }
}

/// Reuses the request's header map, which hyper then reuses for the next request.
pub(crate) fn response(service: &Service, redirect: &Redirect, mut headers: HeaderMap) -> Response {
    headers.clear();
    headers.extend(HeaderValue::from_str(&redirect.location).map(|location| (LOCATION, location)));
    caching(service, redirect, |name, value| {
        headers.insert(name, value.try_into().unwrap_or(NOT_CACHEABLE));
    });
    let mut response = Response::new(Body::empty());
    *response.status_mut() = status(redirect);
    *response.headers_mut() = headers;
    response
}
