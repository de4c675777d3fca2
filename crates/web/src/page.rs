//! The small pages that a visitor gets in place of a redirect.

use std::{io::Write, sync::LazyLock, time::Duration};

use askama::Template;
use axum::{
    body::Body,
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::Response,
};
use bytes::Bytes;
use hopwell_core::{Brand, DomainSettings, PublicUrl};

use crate::{
    cors,
    problem::{OUTAGE_RETRY_SECONDS, is_temporary},
};

pub(crate) const NO_STORE: &str = "private, no-store, max-age=0";
pub(crate) const NOT_CACHEABLE: HeaderValue = HeaderValue::from_static(NO_STORE);

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";
/// Only a page with a logo may load images, or browsers would ask for an icon that does not exist.
const POLICY_WITH_LOGO: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src 'self'; frame-ancestors 'none'";

macro_rules! pages {
    ($($name:ident: $status:ident, $title:literal, $message:literal;)*) => {$(
        pub(crate) static $name: LazyLock<Page> =
            LazyLock::new(|| Page::new(StatusCode::$status, $title, $message));
    )*};
}

pages! {
    UNKNOWN: NOT_FOUND, "Link not found",
        "There is no link at this address, or it is not open at present. Check it for a typing \
         mistake: capital letters can matter.";
    GONE: GONE, "This link is no longer available",
        "It has expired or been used up, or its owner has removed it.";
    RETIRED: GONE, "This link is no longer available", "Its domain is no longer in use.";
    UNAVAILABLE: SERVICE_UNAVAILABLE, "Please try again in a moment",
        "The server cannot look this link up just now. The fault is not in the address.";
    BUSY: SERVICE_UNAVAILABLE, "Please try again in a moment",
        "The server has as many open connections as it allows.";
    OUT_OF_BUFFERS: SERVICE_UNAVAILABLE, "Please try again in a moment",
        "Unfinished requests and unread answers have filled the server's memory for connections.";
    TOO_MANY_CONNECTIONS: TOO_MANY_REQUESTS, "Please try again in a moment",
        "Your address has as many open connections as the server allows one address.";
    SCANNING: TOO_MANY_REQUESTS, "Please try again in a few minutes",
        "Your network has asked for many links that do not exist, so for a while only much-used \
         links are opened for it.";
    NO_CERTIFICATE: SERVICE_UNAVAILABLE, "This page is not ready yet",
        "It needs HTTPS, and the server has no certificate for this name yet. If you run the \
         server, its log and the command “hopwell doctor” say why.";
    WRONG_METHOD: METHOD_NOT_ALLOWED, "Method not allowed",
        "This short link answers to GET and HEAD. Only a link with the status 307 or 308 passes \
         other methods on.";
    MALFORMED: BAD_REQUEST, "Bad request",
        "The request is not valid HTTP/1.1, or its address has a character that must be escaped.";
    BAD_HOST: BAD_REQUEST, "Bad request", "The request must have exactly one valid Host header.";
    HEAD_TOO_LARGE: REQUEST_HEADER_FIELDS_TOO_LARGE, "The request is too large",
        "Its address and headers may take 64 KiB, in up to 100 headers. Clearing this site's \
         cookies may help.";
    TOO_SLOW: REQUEST_TIMEOUT, "The request took too long",
        "Its headers did not arrive in time. Please try again.";
}

pub(crate) fn outside_prefix(public_url: &PublicUrl) -> Page {
    let message = format!(
        "This server's links start with {public_url}/. A proxy in front of it must pass the \
         whole path on."
    );
    Page::new(StatusCode::NOT_FOUND, "Link not found", &message)
}

/// Redirects a visitor to a fallback, or to one of a domain's own pages. Nobody may cache it.
pub(crate) fn elsewhere(location: &str) -> Page {
    let mut page = Page::new(StatusCode::FOUND, "Please go on", location);
    page.headers.extend(HeaderValue::from_str(location).map(|value| (header::LOCATION, value)));
    page
}

/// Redirects with the same method and body. Nobody may cache it, so HTTPS can be turned off again.
pub(crate) fn moved(location: &str) -> Page {
    Page { status: StatusCode::PERMANENT_REDIRECT, ..elsewhere(location) }
}

#[derive(Clone)]
pub(crate) struct Page {
    pub status: StatusCode,
    headers: HeaderMap,
    html: Bytes,
    /// Whether the page shows its domain's brand.
    takes_brand: bool,
}

#[derive(Template)]
#[template(path = "brand.html")]
struct BrandHeader<'a> {
    brand: &'a Brand,
    prefix: &'a str,
}

#[derive(Template)]
#[template(path = "page.html")]
struct Html<'a> {
    title: &'a str,
    message: &'a str,
}

impl Page {
    pub fn new(status: StatusCode, title: &str, message: &str) -> Self {
        let mut page = Self::render(status, &Html { title, message }).taking_brand();
        // Without this header, `fetch` could not follow a fallback or tell a 404 from an outage.
        page.headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, cors::ANY);
        page
    }

    pub fn render(status: StatusCode, html: &impl ToString) -> Self {
        let mut headers = HeaderMap::from_iter([
            (header::CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8")),
            (header::CACHE_CONTROL, NOT_CACHEABLE),
            (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY)),
        ]);
        if is_temporary(status) {
            headers.insert(header::RETRY_AFTER, OUTAGE_RETRY_SECONDS.into());
        } else if status == StatusCode::METHOD_NOT_ALLOWED {
            headers.insert(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
        }
        Self { status, headers, html: html.to_string().into(), takes_brand: false }
    }

    /// A warning or a block takes no brand, which would seem to vouch for the link.
    pub fn taking_brand(self) -> Self {
        Self { takes_brand: true, ..self }
    }

    /// Returns the page with the domain's name, logo and colour, if it has any and the page takes them.
    pub fn branded(&self, domain: &DomainSettings, public_url: &PublicUrl) -> Option<Self> {
        if !self.takes_brand || domain.brand == Brand::default() {
            return None;
        }
        let prefix = if domain.domain.host().is_some() { "" } else { public_url.prefix() };
        let header = BrandHeader { brand: &domain.brand, prefix };
        // Users' text is escaped, so this tag is the template's own.
        let html =
            str::from_utf8(&self.html).ok()?.replacen("<main>", &format!("{header}<main>"), 1);
        let mut page = Self { html: html.into(), ..self.clone() };
        if domain.brand.logo.is_some() {
            page.headers.insert(
                header::CONTENT_SECURITY_POLICY,
                HeaderValue::from_static(POLICY_WITH_LOGO),
            );
        }
        Some(page)
    }

    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.headers.insert(header::RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).into());
        self
    }

    pub fn response(&self) -> Response {
        let mut response = Response::new(Body::from(self.html.clone()));
        *response.status_mut() = self.status;
        *response.headers_mut() = self.headers.clone();
        response
    }

    /// Serialises a response that closes the connection, for when hyper is not serving it.
    pub fn closing_response(&self) -> Vec<u8> {
        let mut answer = Vec::new();
        self.write(&mut answer, ("connection", b"close"), true);
        answer
    }

    pub fn write(&self, answer: &mut Vec<u8>, extra_header: (&str, &[u8]), with_body: bool) {
        write_status(answer, self.status);
        write_header(answer, extra_header);
        for (name, value) in &self.headers {
            write_header(answer, (name.as_str(), value.as_bytes()));
        }
        let _ = write!(answer, "\r\ncontent-length: {}\r\n\r\n", self.html.len());
        if with_body {
            answer.extend_from_slice(&self.html);
        }
    }
}

/// Writes the status line. Like [`write_header`], it leaves the line's CRLF to the next write.
pub(crate) fn write_status(answer: &mut Vec<u8>, status: StatusCode) {
    for part in ["HTTP/1.1 ", status.as_str(), " ", status.canonical_reason().unwrap_or_default()] {
        answer.extend_from_slice(part.as_bytes());
    }
}

#[inline]
pub(crate) fn write_header(answer: &mut Vec<u8>, (name, value): (&str, &[u8])) {
    answer.extend_from_slice(b"\r\n");
    answer.extend_from_slice(name.as_bytes());
    answer.extend_from_slice(b": ");
    answer.extend_from_slice(value);
}
