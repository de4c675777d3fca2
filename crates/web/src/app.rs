//! Dispatches each request: a short link bypasses the router, and everything else goes through it.

use std::{convert::Infallible, ops::Deref, path::PathBuf, sync::Arc, time::Instant};

use axum::{
    Router,
    body::{Body, HttpBody as _},
    extract::{FromRequestParts, MatchedPath, State},
    http::{HeaderValue, Method, Request, StatusCode, Uri, Version, header, request::Parts},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use hopwell_core::{Domain, DomainSettings, is_our_route};
use hopwell_service::{Service, resolve::Redirect};
use prometheus_client::registry::Registry;
use tower_service::Service as _;
use utoipa::openapi::OpenApi;

use crate::{
    Client, Limits, Proxies, api, compat, cors, dashboard, domain_files,
    page::{self, Page},
    problem::Problem,
    redirect::{self, PageRef, RedirectRequest},
    server::{
        admission::{self, Budgets, Slot},
        client::Peer,
        header_lines::HeaderLines,
        host, https_redirect,
        metrics::HttpMetrics,
        operations,
    },
};

pub struct App {
    pub(crate) service: Arc<Service>,
    router: Router,
    pub(crate) limits: Limits,
    pub(crate) proxies: Proxies,
    pub(crate) metrics: Arc<HttpMetrics>,
}

/// The state that the router's handlers share.
pub(crate) struct Shared {
    pub service: Arc<Service>,
    pub registry: Registry,
    pub limits: Limits,
    pub proxies: Proxies,
    pub uploads: api::Uploads,
    pub openapi: OpenApi,
}

/// The router's state. A handler takes it as an extractor.
#[derive(Clone)]
pub(crate) struct Context(Arc<Shared>);

impl Deref for Context {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl FromRequestParts<Self> for Context {
    type Rejection = Infallible;

    async fn from_request_parts(_: &mut Parts, context: &Self) -> Result<Self, Infallible> {
        Ok(context.clone())
    }
}

impl App {
    pub fn new(
        service: Arc<Service>,
        mut registry: Registry,
        limits: Limits,
        proxies: Proxies,
        upload_dir: PathBuf,
    ) -> Arc<Self> {
        let metrics = Arc::new(HttpMetrics::register(&mut registry));
        let budgets = Arc::new(Budgets::new(&service.shed().request_queue));
        let (api, openapi) = api::router(service.public_url());
        let context = Context(Arc::new(Shared {
            service: service.clone(),
            registry,
            limits,
            proxies: proxies.clone(),
            uploads: api::Uploads::new(upload_dir),
            openapi,
        }));
        let router = api
            .merge(dashboard::router(&context))
            .merge(dashboard::public::router(&context))
            .merge(compat::router())
            .merge(operations::router())
            .merge(domain_files::router())
            .fallback(api::no_such_route)
            .method_not_allowed_fallback(api::wrong_method)
            .layer(middleware::from_fn_with_state((budgets, metrics.clone()), around_every_route))
            .with_state(context);
        Arc::new(Self { service, router, limits, proxies, metrics })
    }

    /// Answers one request. The future from `client_left` completes if the client disconnects.
    pub(crate) async fn answer<F: Future<Output = ()>>(
        &self,
        mut request: Request<Body>,
        peer: Peer,
        slot: &Arc<Slot>,
        client_left: impl FnOnce() -> F,
    ) -> Response {
        if !host::validate(&mut request) {
            return page::BAD_HOST.response();
        }
        let (public_url, path) = (self.service.public_url(), request.uri().path());
        let custom_domain = self.custom_domain(request.headers());
        let (head, body) = match self.relative(custom_domain.as_deref(), path) {
            Some(rest) if !is_our_route(rest) => request.into_parts(),
            Some("") if self.is_private(custom_domain.as_deref()) => request.into_parts(),
            Some("") if let Some(page) = self.front_page(custom_domain.as_deref()) => {
                return page.response();
            }
            Some(rest) => {
                let (rest, domain) = (rest.to_owned(), custom_domain.as_deref());
                return Box::pin(self.route(request, &rest, domain, peer, slot, client_left()))
                    .await;
            }
            // Health checks and local tools may leave out the path prefix. Short links may not:
            // behind a proxy that strips the prefix, an alias that starts with it would be taken
            // for another link.
            None if is_our_route(path.trim_start_matches('/')) => {
                let rest = path.strip_prefix('/').unwrap_or(path).to_owned();
                return Box::pin(self.route(request, &rest, None, peer, slot, client_left())).await;
            }
            None => return page::outside_prefix(public_url).response(),
        };
        if cors::is_preflight(&head.method, &head.headers) {
            return cors::answer_preflight(&head.headers);
        }
        let client = self.proxies.client(peer, &head.headers);
        let _attribution = (head.method == Method::POST).then(|| slot.attribute_to(client.address));
        let has_body = !body.is_end_stream();
        let intent = match head.method {
            Method::POST => Box::pin(redirect::submitted(body, self.limits.client_timeout)).await,
            _ => redirect::intent(&head.method, &head.headers),
        };
        let request = RedirectRequest {
            code: self.relative(custom_domain.as_deref(), head.uri.path()).unwrap_or_default(),
            custom_domain,
            query: head.uri.query().unwrap_or_default(),
            headers: &head.headers,
            client,
            intent,
        };
        let leaves_body_unread = has_body && request.intent.is_none();
        let mut response = match self.visit(&request).await.0 {
            Ok(redirect) => redirect::response(&self.service, &redirect, head.headers),
            Err(page) => page.response(),
        };
        // hyper may then close the connection, and the client must not send its next request there.
        if leaves_body_unread && head.version < Version::HTTP_2 {
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    /// Returns the settings of the domain in `Host`, or `None` for the default domain.
    pub(crate) fn custom_domain(&self, headers: &impl HeaderLines) -> Option<Arc<DomainSettings>> {
        self.service.domains.at(|| headers.lines("host").next())
    }

    /// Returns the part of `path` after the base of the domain's short links.
    pub(crate) fn relative<'a>(
        &self,
        custom_domain: Option<&DomainSettings>,
        path: &'a str,
    ) -> Option<&'a str> {
        match custom_domain {
            Some(_) => path.strip_prefix('/'),
            None => self.service.public_url().relative(path),
        }
    }

    fn is_private(&self, custom_domain: Option<&DomainSettings>) -> bool {
        custom_domain.map_or(self.service.domains.is_default_private(), |it| it.is_private)
    }

    /// Returns the page for a domain's `/`, or `None` if the router serves it.
    fn front_page(&self, custom_domain: Option<&DomainSettings>) -> Option<Page> {
        let default = self.service.domains.settings(&Domain::DEFAULT);
        match custom_domain.unwrap_or(&default) {
            DomainSettings { is_retired: true, .. } => Some(page::RETIRED.clone()),
            DomainSettings { home: Some(home), .. } => Some(page::elsewhere(home.as_str())),
            _ => {
                custom_domain.map(|_| page::elsewhere(&format!("{}/-/", self.service.public_url())))
            }
        }
    }

    /// Follows a short link. Also returns when it finished, to save a read of the clock.
    pub(crate) async fn visit(
        &self,
        request: &RedirectRequest<'_, impl HeaderLines>,
    ) -> (Result<Redirect, PageRef>, Instant) {
        let started = Instant::now();
        let outcome = redirect::follow(&self.service, request).await.map_err(|page| {
            page.branded(&request.domain(&self.service), self.service.public_url())
                .map_or(page, PageRef::from)
        });
        let status = outcome.as_ref().map_or_else(|page| page.status, redirect::status);
        let ended = Instant::now();
        self.metrics.observe("redirect".into(), status, ended - started);
        (outcome, ended)
    }

    /// `path` is the part after the prefix and its slash.
    async fn route(
        &self,
        mut request: Request<Body>,
        path: &str,
        custom_domain: Option<&DomainSettings>,
        peer: Peer,
        slot: &Arc<Slot>,
        client_left: impl Future<Output = ()>,
    ) -> Response {
        let (client, query) = (self.proxies.client(peer, request.headers()), request.uri().query());
        if client.should_use_https && !https_redirect::is_exempt(path, peer, request.headers()) {
            let domain = custom_domain.map_or(&Domain::DEFAULT, |settings| &settings.domain);
            return https_redirect::page(&self.service, domain, path, query.unwrap_or_default())
                .response();
        }
        let is_open = cors::is_open(path, request.method(), request.headers());
        if is_open && cors::is_preflight(request.method(), request.headers()) {
            return cors::answer_preflight(request.headers());
        }
        if request.uri().path().strip_prefix('/') != Some(path) {
            let query = query.map(|query| format!("?{query}")).unwrap_or_default();
            *request.uri_mut() = Uri::try_from(format!("/{path}{query}")).unwrap_or_default();
        }
        request.extensions_mut().insert(client);
        request.extensions_mut().insert(peer);
        request.extensions_mut().insert(slot.clone());
        // Only reads are cancelled. A client may send a write and not wait for the response.
        let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
        let answer = self.router.clone().call(request);
        tokio::select! {
            biased;
            Ok(mut response) = answer => {
                if is_open {
                    cors::allow_reading(&mut response);
                }
                response
            }
            () = client_left, if is_read => {
                self.service.shed().client_left.inc();
                let detail = "The client closed the connection before the answer was ready.";
                Problem::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", detail).into_response()
            }
        }
    }
}

/// Does admission, metrics and default headers in one layer, because axum clones and boxes each
/// layer for every request.
async fn around_every_route(
    State((budgets, metrics)): State<(Arc<Budgets>, Arc<HttpMetrics>)>,
    client: Client,
    request: Request<Body>,
    next: Next,
) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str);
    let route = route.to_owned();
    let mut response = admission::admit(budgets, client, request, next).await;
    let (status, elapsed) = (response.status(), started.elapsed());
    tracing::debug!(%method, route, status = status.as_u16(), ?elapsed, "answered");
    metrics.observe(route.into(), status, elapsed);
    let headers = response.headers_mut();
    headers.entry(header::CACHE_CONTROL).or_insert(page::NOT_CACHEABLE);
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
