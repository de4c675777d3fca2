//! The first decision about a request: a short link, which bypasses the router, or a route of ours.

use std::{sync::Arc, time::Instant};

use axum::{
    Router,
    body::Body,
    http::{HeaderValue, Method, Request, Uri, header},
    middleware,
    response::Response,
};
use hopwell_core::is_our_route;
use hopwell_service::{Service, resolve::Redirect};
use hyper::body::Incoming;
use prometheus_client::registry::Registry;
use tokio::sync::Semaphore;
use tower_service::Service as _;
use utoipa::openapi::OpenApi;

use crate::{
    Limits, Proxies, api,
    client::Peer,
    dashboard,
    header_lines::HeaderLines,
    metrics::{HttpMetrics, measure},
    operations, page,
    redirect::{self, Shown},
};

pub struct App {
    service: Arc<Service>,
    router: Router,
    pub(crate) limits: Limits,
    pub(crate) proxies: Proxies,
    pub(crate) metrics: Arc<HttpMetrics>,
}

/// What the router's handlers share.
pub(crate) struct Shared {
    pub service: Arc<Service>,
    pub registry: Registry,
    pub limits: Limits,
    /// A permit for each byte of the request bodies in memory.
    pub body_memory: Arc<Semaphore>,
    pub openapi: OpenApi,
}

pub(crate) type Context = Arc<Shared>;

impl App {
    pub fn new(
        service: Arc<Service>,
        mut registry: Registry,
        limits: Limits,
        proxies: Proxies,
    ) -> Arc<Self> {
        let metrics = Arc::new(HttpMetrics::register(&mut registry));
        let body_memory = Arc::new(Semaphore::new(api::BODY_MEMORY));
        let (api, openapi) = api::router(service.public_url());
        let root = format!("{}/-", service.public_url().prefix());
        let router = api
            .merge(dashboard::router(root.clone()))
            .merge(dashboard::public::router(root))
            .merge(operations::router())
            .fallback(api::no_such_route)
            .method_not_allowed_fallback(api::wrong_method)
            .layer(middleware::map_response(uncached_by_default))
            .layer(middleware::from_fn_with_state(metrics.clone(), measure))
            .with_state(Arc::new(Shared {
                service: service.clone(),
                registry,
                limits,
                body_memory,
                openapi,
            }));
        Arc::new(Self { service, router, limits, proxies, metrics })
    }

    pub(crate) async fn answer(&self, request: Request<Incoming>, peer: Peer) -> Response {
        let (public_url, path) = (self.service.public_url(), request.uri().path());
        if let Some(code) = self.code_in(path) {
            let (method, query) = (request.method(), request.uri().query());
            return match self.visit(method, code, query, request.headers(), peer).await {
                Ok(redirect) => redirect::response(&redirect, request.into_parts().0.headers),
                Err(page) => page.response(),
            };
        }
        match public_url.relative(path) {
            Some(_) => Box::pin(self.route(request, peer, public_url.prefix().len())).await,
            // Probes and local tools need not know the prefix. Links do: under a proxy that
            // strips it, an alias that starts with it would be taken for another link.
            None if is_our_route(path.trim_start_matches('/')) => {
                Box::pin(self.route(request, peer, 0)).await
            }
            None => page::outside_prefix(public_url).response(),
        }
    }

    /// What follows the prefix, if the path is that of a short link.
    pub(crate) fn code_in<'a>(&self, path: &'a str) -> Option<&'a str> {
        self.service.public_url().relative(path).filter(|code| !is_our_route(code))
    }

    pub(crate) async fn visit(
        &self,
        method: &Method,
        code: &str,
        query: Option<&str>,
        headers: &impl HeaderLines,
        peer: Peer,
    ) -> Result<Redirect, Shown> {
        let (started, client) = (Instant::now(), self.proxies.client(peer, headers));
        let outcome = redirect::follow(&self.service, method, code, query, headers, client).await;
        let status = outcome.as_ref().map_or_else(|page| page.status, redirect::status);
        self.metrics.observe("redirect".into(), status, started);
        outcome
    }

    async fn route(
        &self,
        mut request: Request<Incoming>,
        peer: Peer,
        prefix_length: usize,
    ) -> Response {
        let client = self.proxies.client(peer, request.headers());
        request.extensions_mut().insert(client);
        if prefix_length > 0 {
            let target = request.uri().path_and_query().map_or("", |target| target.as_str());
            let rest = target[prefix_length..].trim_start_matches('/');
            *request.uri_mut() = Uri::try_from(format!("/{rest}")).unwrap_or_default();
        }
        let Ok(response) = self.router.clone().call(request.map(Body::new)).await;
        response
    }
}

async fn uncached_by_default(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.entry(header::CACHE_CONTROL).or_insert(page::NOT_CACHEABLE);
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
