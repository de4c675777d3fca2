//! `GET /{code}`.

use std::ops::Deref;

use axum::{
    body::Body,
    http::{
        HeaderMap, HeaderName, HeaderValue, Method, StatusCode,
        header::{CACHE_CONTROL, LOCATION, REFERER, USER_AGENT},
    },
    response::Response,
};
use hopwell_core::{Code, LinkKey};
use hopwell_service::{
    Service,
    clicks::{Headers, Source, Visit},
    resolve::{Redirect, Resolution},
};

use crate::{
    Client, guarded_page,
    header_lines::HeaderLines,
    page::{self, NOT_CACHEABLE, Page},
};

/// How browsers, present and past, mark a request that no person has made yet.
static PREFETCH_HEADERS: [HeaderName; 4] = [
    HeaderName::from_static("sec-purpose"),
    HeaderName::from_static("purpose"),
    HeaderName::from_static("x-purpose"),
    HeaderName::from_static("x-moz"),
];

/// What a visitor gets in place of a redirect.
pub(crate) enum Shown {
    Fixed(&'static Page),
    Drawn(Box<Page>),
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

pub(crate) async fn follow(
    service: &Service,
    method: &Method,
    code: &str,
    query: Option<&str>,
    headers: &impl HeaderLines,
    client: Client,
) -> Result<Redirect, Shown> {
    if method != Method::GET && method != Method::HEAD {
        return Err(Shown::Fixed(&page::WRONG_METHOD));
    }
    let Some(code) = Code::from_path(code) else { return Err(Shown::Fixed(&page::UNKNOWN)) };
    let (key, drawn) = (LinkKey::on_default_domain(code), |page| Shown::Drawn(Box::new(page)));
    let (redirect, doubt) = match service.resolver.resolve(&key, client.address).await {
        Resolution::Redirect(redirect) if fits_a_header(&redirect.location) => (redirect, None),
        Resolution::Suspect(redirect, cause) => (redirect, Some(cause)),
        Resolution::Withheld(cause) => return Err(drawn(guarded_page::withheld(&cause))),
        Resolution::Scanning { retry_after } => return Err(drawn(page::scanning(retry_after))),
        Resolution::Unknown => return Err(Shown::Fixed(&page::UNKNOWN)),
        Resolution::Gone => return Err(Shown::Fixed(&page::GONE)),
        Resolution::Redirect(_) | Resolution::Unavailable => {
            return Err(Shown::Fixed(&page::UNAVAILABLE));
        }
    };
    if method == Method::GET && !PREFETCH_HEADERS.iter().any(|name| headers.has(name)) {
        let header = |name: &HeaderName| headers.lines(name).next().unwrap_or_default();
        service.clicks.record(Visit {
            link: redirect.link.clone(),
            at: redirect.at,
            address: client.address,
            country: client.country,
            source: source(query.unwrap_or_default()),
            headers: Headers::new(header(&USER_AGENT), header(&REFERER)),
        });
    }
    match doubt {
        None => Ok(redirect),
        Some(cause) => Err(drawn(guarded_page::warning(&redirect, &cause, service.public_url()))),
    }
}

/// Only a damaged row has one that does not. A fold, unlike `all`, takes many bytes at a step.
fn fits_a_header(location: &str) -> bool {
    location.bytes().fold(true, |fits, byte| fits & !byte.is_ascii_control())
}

/// Our QR codes end in `?qr`, which scanners and apps may add to or give a value.
fn source(query: &str) -> Source {
    let is_marked = query.split('&').any(|pair| pair.split('=').next() == Some("qr"));
    if is_marked { Source::Qr } else { Source::Link }
}

pub(crate) fn status(redirect: &Redirect) -> StatusCode {
    StatusCode::from_u16(redirect.status.number()).unwrap_or(StatusCode::FOUND)
}

pub(crate) fn cache_control(redirect: &Redirect) -> HeaderValue {
    let reusable = redirect.reusable_for.map(|time| format!("private, max-age={}", time.as_secs()));
    reusable.and_then(|value| value.try_into().ok()).unwrap_or(NOT_CACHEABLE)
}

/// Reuses the request's header map, which hyper then reuses for the next request.
pub(crate) fn response(redirect: &Redirect, mut headers: HeaderMap) -> Response {
    headers.clear();
    headers.extend(HeaderValue::from_str(&redirect.location).map(|location| (LOCATION, location)));
    headers.insert(CACHE_CONTROL, cache_control(redirect));
    let mut response = Response::new(Body::empty());
    *response.status_mut() = status(redirect);
    *response.headers_mut() = headers;
    response
}
