//! `GET /{code}`.

mod any_method;
mod campaign;
mod card;
mod ended;
mod form;
mod preview;
mod private;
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
    page::{self, NO_STORE, NOT_CACHEABLE, Page},
    server::header_lines::HeaderLines,
};

/// The headers with which current and older browsers mark a prefetch.
const PREFETCH_HEADERS: [&str; 4] = ["sec-purpose", "purpose", "x-purpose", "x-moz"];

/// A request for a short link.
pub(crate) struct RedirectRequest<'a, H> {
    /// This is `None` on the default domain.
    pub custom_domain: Option<Arc<DomainSettings>>,
    pub code: &'a str,
    pub query: &'a str,
    pub headers: &'a H,
    pub client: Client,
    /// This is `None` for a request that is neither a visit nor the form of one of our pages.
    pub intent: Option<Intent>,
}

/// The page that a visitor gets in place of a redirect.
pub(crate) enum PageRef {
    Fixed(&'static Page),
    Rendered(Box<Page>),
}

impl From<Page> for PageRef {
    fn from(page: Page) -> Self {
        Self::Rendered(Box::new(page))
    }
}

impl Deref for PageRef {
    type Target = Page;

    fn deref(&self) -> &Page {
        match self {
            Self::Fixed(page) => page,
            Self::Rendered(page) => page,
        }
    }
}

pub(crate) fn intent(method: &Method, headers: &impl HeaderLines) -> Option<Intent> {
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
    request: &RedirectRequest<'_, impl HeaderLines>,
) -> Result<Redirect, PageRef> {
    let (domain, is_private) = match &request.custom_domain {
        None => (Domain::DEFAULT, service.domains.is_default_private()),
        Some(custom_domain) if custom_domain.is_retired => {
            return Err(PageRef::Fixed(&page::RETIRED));
        }
        Some(custom_domain) => (custom_domain.domain.clone(), custom_domain.is_private),
    };
    let (resolver, path, from) = (&service.resolver, request.code, request.client.address);
    let key;
    let (resolution, domain) = match Code::from_path(path) {
        Some(code) if !is_private => {
            key = LinkKey { domain, code };
            (resolver.resolve(&key, path, from).await, &key.domain)
        }
        None if !is_private => {
            (Box::pin(resolver.resolve_go_link(&domain, path, from)).await, &domain)
        }
        _ => (Box::pin(private::resolve(service, request, &domain)).await?, &domain),
    };
    let intent = match &request.intent {
        Some(Intent::Submit(sent)) if form::is_for_destination(sent, &resolution) => None,
        intent => intent.as_ref(),
    };
    let Some(intent) = intent else {
        return Box::pin(any_method::pass_on(service, request, resolution, domain)).await;
    };
    match resolution {
        Resolution::Redirect(mut redirect) if fits_a_header(&redirect.location) => {
            match intent {
                Intent::Follow => request.record(service, &redirect, None),
                Intent::Prefetch => {}
                Intent::Submit(_) => {
                    return Ok(form::through_open_link(service, request, redirect));
                }
            }
            if service.edges.may_cache() && !is_private {
                service.edges.offer(&mut redirect, request.header("host"), request.code);
            }
            Ok(redirect)
        }
        // The future is boxed, so that its size does not slow down plain links.
        Resolution::Controlled(link) => {
            Box::pin(campaign::follow(service, &link, request, intent, false)).await
        }
        Resolution::UsedUp(link) if matches!(intent, Intent::Submit(_)) => {
            Box::pin(campaign::follow(service, &link, request, intent, true)).await
        }
        Resolution::UsedUp(link) => Err(ended::follow(service, &link.used_up(), request)),
        Resolution::Ended(link) => Err(ended::follow(service, &link, request)),
        Resolution::Preview(visit) => Err(preview::of(service, *visit, domain, request.query)),
        other => Err(refusal(service, other, domain)),
    }
}

fn refusal(service: &Service, resolution: Resolution, domain: &Domain) -> PageRef {
    match resolution {
        Resolution::Withheld(cause) => safety_pages::withheld(&cause).into(),
        Resolution::Scanning { retry_after } => {
            page::SCANNING.clone().retry_after(retry_after).into()
        }
        Resolution::Unknown => unknown(service, domain),
        Resolution::Deleted => PageRef::Fixed(&page::GONE),
        _ => PageRef::Fixed(&page::UNAVAILABLE),
    }
}

fn unknown(service: &Service, domain: &Domain) -> PageRef {
    if service.is_transferred() {
        return PageRef::Fixed(&page::UNAVAILABLE);
    }
    match &service.domains.settings(domain).not_found {
        Some(own_page) => page::elsewhere(own_page.as_str()).into(),
        None => PageRef::Fixed(&page::UNKNOWN),
    }
}

impl<H: HeaderLines> RedirectRequest<'_, H> {
    /// Returns the settings of the domain that was asked for.
    pub fn domain(&self, service: &Service) -> Arc<DomainSettings> {
        self.custom_domain.clone().unwrap_or_else(|| service.domains.settings(&Domain::DEFAULT))
    }

    fn header(&self, name: &str) -> &[u8] {
        self.headers.lines(name).next().unwrap_or_default()
    }

    fn record(
        &self,
        service: &Service,
        redirect: &Redirect,
        campaign: Option<Box<CampaignResult>>,
    ) {
        service.clicks.record(Visit {
            link: redirect.link.clone(),
            location: redirect.location.clone(),
            at: redirect.at,
            address: self.client.address,
            country: self.client.country,
            source: source(self.query),
            headers: Headers::new(self.header("user-agent"), self.header("referer")),
            campaign,
        });
    }
}

pub(crate) fn source(query: &str) -> Source {
    if query.split('&').any(is_qr_marker) { Source::Qr } else { Source::Link }
}

pub(crate) fn status(redirect: &Redirect) -> StatusCode {
    StatusCode::from_u16(redirect.status.number()).unwrap_or(StatusCode::FOUND)
}

/// Calls `header` with each header that controls who may fetch and who may cache the redirect.
pub(crate) fn policies(
    service: &Service,
    redirect: &Redirect,
    has_origin: bool,
    mut header: impl FnMut(&'static str, &str),
) {
    // A cached copy may later answer a script.
    if has_origin || redirect.reuse != Reuse::Never {
        header("access-control-allow-origin", "*");
    }
    match redirect.reuse {
        Reuse::Never => header("cache-control", NO_STORE),
        Reuse::ByBrowser { seconds } => {
            header("cache-control", &format!("private, max-age={seconds}"))
        }
        Reuse::ByEdge { seconds } => {
            let tag = service.edges.tag(&redirect.link.key);
            // nginx before 1.23 honours this header only if it comes before `Cache-Control`.
            header("x-accel-expires", &seconds.to_string());
            // Cloudflare may raise `max-age`, so `no-cache` is needed to make browsers revalidate.
            // Fastly ignores `no-cache`, and uses `s-maxage`.
            header("cache-control", &format!("public, no-cache, max-age=0, s-maxage={seconds}"));
            // Cloudflare uses this header for its own cache.
            header("cdn-cache-control", &format!("max-age={seconds}"));
            header("cache-tag", &tag);
            header("surrogate-key", &tag);
        }
    }
}

/// Reuses the request's header map, which hyper then reuses for the next request.
pub(crate) fn response(service: &Service, redirect: &Redirect, mut headers: HeaderMap) -> Response {
    let has_origin = headers.has("origin");
    headers.clear();
    headers.extend(HeaderValue::from_str(&redirect.location).map(|location| (LOCATION, location)));
    policies(service, redirect, has_origin, |name, value| {
        headers.insert(name, value.try_into().unwrap_or(NOT_CACHEABLE));
    });
    let mut response = Response::new(Body::empty());
    *response.status_mut() = status(redirect);
    *response.headers_mut() = headers;
    response
}
